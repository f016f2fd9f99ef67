//! Holding what an engine printed against the model's value, by that value's type.

use t27_lang::{Ending, Name, Program, TestRun, Type, Value};

use crate::printed::{Printed, numbers_of};

/// One side of an `assert_eq` that fails on the model.
#[derive(Clone, Debug)]
pub(crate) struct Expected {
    value: Value,
    ty: Type,
    /// That of a variant, in its own enum.
    number: Option<i128>,
}

impl Expected {
    /// Both sides, if the test ends in an `assert_eq` that fails.
    pub(crate) fn of(run: &TestRun, program: &Program) -> Option<[Self; 2]> {
        let Ending::Unequal { left, right, .. } = &run.ending else { return None };
        let ty = run.compared.as_ref()?;
        let number = |value: &Value| match (value, ty.payload()) {
            (Value::Variant(variant), Type::Enum(owner)) => {
                numbers_of(program, variant.as_str()).find(|(of, _)| *of == owner).map(|it| it.1)
            }
            _ => None,
        };
        Some([left, right].map(|value| Self {
            value: value.clone(),
            ty: ty.clone(),
            number: number(value),
        }))
    }

    /// Whether `printed` is a way to write this value, or `None` if that cannot be told. With
    /// `float_bits`, an integer stands for the float that has those bits.
    #[warn(
        clippy::wildcard_enum_match_arm,
        reason = "each kind of value has its own ways to be printed"
    )]
    pub(crate) fn is_printed_as(&self, printed: &Printed, float_bits: bool) -> Option<bool> {
        let text = printed.as_str();
        let is_optional = matches!(self.ty, Type::Optional(_));
        let is_null = is_optional && matches!(text, "null" | "None");
        let payload = text.strip_prefix("Some(").and_then(|rest| rest.strip_suffix(')'));
        let bare = payload.filter(|_| is_optional).unwrap_or(text);
        let is_float = |value: f64| {
            let read = match *self.ty.payload() == Type::F32 {
                true => (bare.parse().ok().filter(|_| float_bits).map(f32::from_bits))
                    .or_else(|| bare.parse().ok())
                    .map(f64::from),
                false => (bare.parse().ok().filter(|_| float_bits).map(f64::from_bits))
                    .or_else(|| bare.parse().ok()),
            };
            // A NaN has many forms, and no rule says which.
            read.is_some_and(|read| {
                read.to_bits() == value.to_bits() || read.is_nan() && value.is_nan()
            })
        };
        Some(match &self.value {
            Value::Null => is_null,
            _ if is_null => false,
            Value::Bool(value) => {
                bare == value.to_string() || integer(bare) == Some((*value).into())
            }
            Value::Int(value) if self.ty.is_float() => is_float(*value as f64),
            Value::Int(value) => integer(bare) == Some(*value),
            Value::Float(value) => is_float(*value),
            Value::Variant(name) => match integer(bare) {
                Some(number) => Some(number) == self.number,
                None => self.is_path_of(bare, name),
            },
            // Each engine has its own way to write an array or a struct, and none is specified.
            Value::Array(_) | Value::Struct(_) | Value::Void => {
                return (bare == self.value.to_string()).then_some(true);
            }
            Value::Huge(value) => bare.parse() == Ok(*value),
            Value::Undefined | Value::Pointer(_) | Value::Slice(_) => return None,
            _ => unreachable!(),
        })
    }

    /// `b`, `.b`, `E.b` or `E::b`, where `E` is the value's own enum.
    fn is_path_of(&self, text: &str, variant: &Name) -> bool {
        let mut names = text.rsplit(['.', ':']).filter(|name| !name.is_empty());
        names.next() == Some(variant.as_str())
            && names.next().is_none_or(|owner| owner == self.ty.payload().to_string())
    }
}

/// Never by way of a float, which would take two large integers for one.
fn integer(text: &str) -> Option<i128> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

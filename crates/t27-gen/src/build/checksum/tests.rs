//! That a wrong value anywhere in a variable of any type shows in the checksum.

use std::sync::Arc;

use t27_lang::ast::{Enum, Expr, ExprKind, Field, Item, StmtKind, Struct};
use t27_lang::stepwise::Machine;
use t27_lang::{Constructs, Fuel, IntType, Rule, Type, Value};

use crate::build::function::Prototype;
use crate::build::{Builder, Sample};
use crate::filter::Filter;
use crate::{Choices, Profile};

/// A value of type `ty`, and every value that differs from it in one bit of one leaf.
fn value_and_neighbours(builder: &Builder<'_, '_>, ty: &Type) -> (Value, Vec<Value>) {
    let of_parts = |types: Vec<&Type>, join: &dyn Fn(Vec<Value>) -> Value| {
        let parts: Vec<_> = types.into_iter().map(|ty| value_and_neighbours(builder, ty)).collect();
        let values: Vec<Value> = parts.iter().map(|(value, _)| value.clone()).collect();
        let mut neighbours = Vec::new();
        for (index, (_, others)) in parts.into_iter().enumerate() {
            for other in others {
                let mut changed = values.clone();
                changed[index] = other;
                neighbours.push(join(changed));
            }
        }
        (join(values), neighbours)
    };
    match ty {
        Type::Bool => (Value::Bool(true), vec![Value::Bool(false)]),
        Type::Int(int) => {
            let flipped = (0..int.bits()).map(|bit| match (int, bit) {
                (IntType::U128, 127) => Value::Huge(2 ^ (1 << bit)),
                _ => Value::Int(int.wrap(2 ^ (1 << bit))),
            });
            (Value::Int(2), flipped.collect())
        }
        Type::F64 => {
            let flipped = (0..64).map(|bit| f64::from_bits(2.5_f64.to_bits() ^ (1 << bit)));
            (Value::Float(2.5), flipped.map(Value::Float).collect())
        }
        Type::Enum(name) => {
            let mut variants: Vec<_> =
                builder.variants(name).into_iter().map(Value::Variant).collect();
            (variants.remove(0), variants)
        }
        Type::Array(element, length) => {
            of_parts(vec![element; *length], &|values| Value::Array(Arc::new(values)))
        }
        Type::Struct(name) => {
            let fields = builder.struct_fields(name);
            of_parts(fields.iter().map(|field| &field.ty).collect(), &|values| {
                Value::Struct(Arc::new(
                    fields.iter().map(|field| field.name.clone()).zip(values).collect(),
                ))
            })
        }
        Type::Optional(payload) => {
            let (value, mut neighbours) = value_and_neighbours(builder, payload);
            neighbours.push(Value::Null);
            (value, neighbours)
        }
        Type::Void | Type::UntypedInt | Type::UntypedFloat | Type::Null => {
            unreachable!("no variable has the type `{ty}`")
        }
        Type::F32 => {
            let flipped = (0..32).map(|bit| f32::from_bits(2.5_f32.to_bits() ^ (1 << bit)));
            (Value::Float(2.5), flipped.map(|it| Value::Float(it.into())).collect())
        }
        Type::Tuple(parts) => {
            of_parts(parts.iter().collect(), &|values| Value::Array(Arc::new(values)))
        }
        Type::Slice(..) if ty.is_string() => {
            let others = [&b"bb"[..], b"ac", b"a", b"abc"];
            (Value::string(b"ab"), others.map(Value::string).into())
        }
        Type::Pointer(..) | Type::Slice(..) | Type::Alias(_) | Type::NamedArray(..) => {
            unreachable!("`{ty}` has no value of its own")
        }
        _ => unreachable!(),
    }
}

/// Each of `types` as an element, a payload, a part and a field, with a name that shows that.
fn wrapped(builder: &mut Builder<'_, '_>, types: &[(String, Type)]) -> Vec<(String, Type)> {
    let mut all = Vec::new();
    for (name, ty) in types {
        all.push((format!("[2]{name}"), Type::array(ty.clone(), 2)));
        if !matches!(ty, Type::Optional(_)) {
            all.push((format!("?{name}"), Type::optional(ty.clone())));
        }
        all.push((format!("(bool, {name})"), Type::Tuple([Type::Bool, ty.clone()].into())));
        let fields = vec![Field::new("x".into(), Type::Bool), Field::new("y".into(), ty.clone())];
        let declared = Struct::new(format!("S{}", builder.items.len()).into(), fields);
        builder.checker.declare_struct(&declared).unwrap();
        all.push((format!("struct of {name}"), Type::Struct(declared.name.clone())));
        builder.items.push(Item::Struct(declared));
    }
    all
}

/// Whether a function that folds its parameter of type `ty` tells a value from each neighbour.
fn tells_apart(builder: &mut Builder<'_, '_>, ty: &Type) -> bool {
    let (value, neighbours) = value_and_neighbours(builder, ty);
    let argument = Sample { expr: Expr::name("p".into()), value: value.clone() };
    let parameters = vec![(Field::new("p".into(), ty.clone()), argument)];
    let (name, prototype) =
        (builder.function_name(), Prototype { parameters, result: IntType::U64.into() });
    let built = builder.function(name, prototype, |builder, _| {
        builder.start_checksum()?;
        builder.mark_pending(Expr::name("p".into()));
        builder.fold_all();
        builder.push(StmtKind::Return(builder.sum()))
    });
    assert!(built.is_some(), "{ty}");
    let body = &builder.functions.0.last().unwrap().body;
    let run = |argument: Value| {
        let mut state = builder.state.clone();
        state.locals = vec![argument];
        Machine::new(&builder.functions, Fuel::DEFAULT).run(body, &mut state)
    };
    let checksum = run(value);
    assert!(checksum.is_ok() && !neighbours.is_empty(), "{ty}");
    neighbours.into_iter().all(|neighbour| run(neighbour) != checksum)
}

#[test]
fn changing_any_leaf_of_any_type_changes_the_checksum() {
    let (profile, choices) = (Profile::default(), Choices::of_case(0, 0));
    let mut filter = Filter::new(&profile.lanes()[0]);
    let mut builder = Builder::new(&choices, 0, &mut filter);
    let declared = Enum::new("E".into(), IntType::U8, ["q", "r", "s"].map(Into::into).into());
    builder.checker.declare_enum(&declared).unwrap();
    builder.items.push(Item::Enum(declared));

    let others = [Type::Bool, Type::F32, Type::F64, Type::Enum("E".into()), Type::string()];
    let rare = [IntType::U3, IntType::I63, IntType::I128, IntType::U128];
    let scalars = IntType::ALL.iter().chain(&rare).map(|int| Type::Int(*int)).chain(others);
    let scalars: Vec<_> = scalars.map(|ty| (ty.to_string(), ty)).collect();
    let once = wrapped(&mut builder, &scalars);
    let twice = wrapped(&mut builder, &once);
    let all = [scalars, once, twice].concat();

    // A new type brings a construct, and so fails here until it is among the types above.
    let tried: Constructs = all.iter().map(|(_, ty)| Constructs::of_type(ty)).collect();
    for construct in t27_lang::Constructs::all().iter().filter(|it| it.rule() == Rule::Types) {
        assert!(tried.contains(construct), "no type here has `{construct}`");
    }
    let missed = all.iter().filter(|(_, ty)| !tells_apart(&mut builder, ty));
    assert_eq!(missed.map(|(name, _)| name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_pointer_and_a_slice_show_what_they_point_to() {
    let (profile, choices) = (Profile::default(), Choices::of_case(0, 0));
    let checksum = |reference: &dyn Fn(Expr) -> Expr, last| {
        let mut filter = Filter::new(&profile.lanes()[0]);
        let mut builder = Builder::new(&choices, 0, &mut filter);
        builder.start_checksum().unwrap();
        let array = ExprKind::Array(Some(IntType::U8.into()), vec![Expr::int(1), Expr::int(last)]);
        let array = Expr::name(builder.declare("a", true, None, array.into()).unwrap());
        let name = builder.declare("p", false, None, reference(array)).unwrap();
        builder.mark_pending(Expr::name(name));
        builder.fold_all();
        builder.validate(builder.sum().unwrap()).unwrap().value
    };
    let slice = |array: Expr| array.sliced(Expr::int(0), None);
    assert_ne!(checksum(&Expr::address, 2), checksum(&Expr::address, 3));
    assert_ne!(checksum(&slice, 2), checksum(&slice, 3));
}

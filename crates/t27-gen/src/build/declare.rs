//! The types, globals and names of a case.
//!
//! They are drawn before any statement, from the constructs that the swarm has kept. A case has
//! only a few types, each with a weight, so that its variables often have the same type and can
//! meet in one expression. Structs, arrays and optionals are built from the types drawn before
//! them.

use t27_lang::ast::{BinaryOp, Enum, Expr, Field, Global, Item, Struct};
use t27_lang::{Construct, Constructs, IntType, Name, Type};

use super::{Access, Builder, Variable};
use crate::probability::PROBABILITY;
use crate::trigger::RESERVED;

/// Scalars in one value, at most. Each of them costs a term of the checksum.
const MAX_SCALARS: usize = 6;

impl Builder<'_, '_> {
    pub(super) fn fields_of(&self, name: &Name) -> Vec<Field> {
        self.struct_fields(name).to_vec()
    }

    pub(super) fn struct_fields(&self, name: &Name) -> &[Field] {
        match self.items.iter().find(|item| item.name() == name) {
            Some(Item::Struct(declared)) => &declared.fields,
            _ => &[],
        }
    }

    pub(super) fn variants(&self, name: &Name) -> Vec<Name> {
        match self.items.iter().find(|item| item.name() == name) {
            Some(Item::Enum(declared)) => declared.variants.clone(),
            _ => Vec::new(),
        }
    }

    fn scalars(&self, ty: &Type) -> usize {
        match ty {
            Type::Struct(name) => {
                self.struct_fields(name).iter().map(|f| self.scalars(&f.ty)).sum()
            }
            Type::Array(element, length) => length * self.scalars(element),
            Type::Optional(payload) => self.scalars(payload),
            Type::Void
            | Type::Bool
            | Type::Int(_)
            | Type::F64
            | Type::UntypedInt
            | Type::UntypedFloat
            | Type::Null
            | Type::Enum(_) => 1,
            Type::F32
            | Type::Pointer(..)
            | Type::Slice(..)
            | Type::Tuple(_)
            | Type::Alias(_)
            | Type::NamedArray(..) => unreachable!("the generator makes none yet"),
            _ => unreachable!(),
        }
    }

    /// `prefix` and a number; in some cases now and then a name that tempts a compiler to mix it
    /// up.
    pub(super) fn name(&mut self, prefix: &str, number: usize) -> Name {
        if self.random.chance(self.swarm.odd_name) {
            let odd = match self.random.chance(PROBABILITY.odd_name_is_field) {
                true => self.random.pick(&self.fields).cloned(),
                false => self.random.pick(RESERVED).map(|word| Name::from(*word)),
            };
            if let Some(odd) = odd {
                return odd;
            }
        }
        format!("{prefix}{number}").into()
    }

    pub(super) fn local_name(&mut self, prefix: &str) -> Name {
        self.frame.names += 1;
        self.name(prefix, self.frame.names - 1)
    }

    /// One of the case's types that passes `test`.
    pub(super) fn type_where(&mut self, test: impl Fn(&Type) -> bool) -> Option<Type> {
        let weights = self.types.iter().map(|(ty, weight)| (ty, weight * u32::from(test(ty))));
        self.random.weighted(weights.collect::<Vec<_>>().into_iter()).cloned()
    }

    pub(super) fn any_type(&mut self) -> Type {
        self.type_where(|_| true).unwrap_or(IntType::U64.into())
    }

    pub(super) fn int_type(&mut self) -> IntType {
        self.int_type_where(|_| true).unwrap_or(IntType::U64)
    }

    pub(super) fn int_type_where(&mut self, test: impl Fn(IntType) -> bool) -> Option<IntType> {
        self.type_where(|ty| ty.as_int().is_some_and(&test))?.as_int()
    }

    fn add_type(&mut self, ty: Type, weight: u32) {
        let wanted = Constructs::of_type(&ty).iter().all(|construct| self.swarm.has(construct));
        if wanted && self.scalars(&ty) <= MAX_SCALARS {
            self.types.push((ty, weight));
        }
    }

    pub(super) fn declare_types(&mut self) {
        let mut ints = IntType::ALL.to_vec();
        ints.retain(|int| self.swarm.has((*int).into()));
        self.random.shuffle(&mut ints);
        ints.truncate(self.random.count(2, 5));
        for int in &ints {
            self.add_type((*int).into(), 60 / ints.len() as u32);
        }
        if self.random.chance(PROBABILITY.bool_type) {
            self.add_type(Type::Bool, 7);
        }
        if self.random.chance(PROBABILITY.float_type) {
            self.add_type(Type::F64, 14);
        }
        if self.random.chance(PROBABILITY.enum_type) {
            self.declare_enum();
        }
        // Each type may build on those before it.
        for _ in 0..self.random.count(1, 4) {
            let inner = self.any_type();
            match self.random.below(8) {
                0..=2 => drop(self.declare_struct()),
                3..=5 => self.add_array_type(inner),
                _ if matches!(inner, Type::Optional(_)) => {}
                _ => self.add_type(Type::optional(inner), 9),
            }
        }
    }

    fn add_array_type(&mut self, element: Type) {
        let nested =
            self.swarm.has(Construct::NestedArray) && self.random.chance(PROBABILITY.nested_array);
        let array = Type::array(element, self.random.one_of([1, 2, 2, 3, 3, 4]));
        self.add_type(if nested { Type::array(array, 2) } else { array }, 11);
    }

    fn declare_enum(&mut self) -> Option<()> {
        let variants = (0..self.random.one_of([1, 2, 2, 3, 3, 3, 4, 4]))
            .map(|index| self.name("e", index))
            .collect();
        let tag = self.random.one_of([IntType::U8, IntType::U8, IntType::I8, IntType::U32]);
        let declared = Enum::new("E0".into(), tag, variants);
        let item = Item::Enum(declared.clone());
        self.filter.admits_item(&item, &self.fields).then_some(())?;
        self.checker.declare_enum(&declared).ok()?;
        self.items.push(item);
        self.add_type(Type::Enum(declared.name), 9);
        Some(())
    }

    fn declare_struct(&mut self) -> Option<()> {
        let (mut fields, mut names) = (Vec::new(), self.fields.clone());
        let mut room = MAX_SCALARS;
        for index in 0..self.random.count(1, 3) {
            let nests = index == 0
                && self.swarm.has(Construct::NestedStruct)
                && self.random.chance(PROBABILITY.nested_struct);
            let inner =
                nests.then(|| self.type_where(|ty| matches!(ty, Type::Struct(_)))).flatten();
            let ty = inner.unwrap_or_else(|| self.any_type());
            if let Some(left) = room.checked_sub(self.scalars(&ty)) {
                room = left;
                let name = self.name("m", names.len());
                names.push(name.clone());
                fields.push(Field::new(name, ty));
            }
        }
        let declared = Struct::new(format!("S{}", self.items.len()).into(), fields);
        let item = Item::Struct(declared.clone());
        self.filter.admits_item(&item, &names).then_some(())?;
        self.checker.declare_struct(&declared).ok()?;
        self.items.push(item);
        self.fields = names;
        self.add_type(Type::Struct(declared.name), 11);
        Some(())
    }

    pub(super) fn declare_globals(&mut self) {
        for (construct, prefix) in [(Construct::ConstGlobal, "K"), (Construct::VarGlobal, "G")] {
            for number in 0..self.random.below(3) * usize::from(self.swarm.has(construct)) {
                let name = self.name(prefix, number);
                self.some_global(name, construct == Construct::VarGlobal);
            }
        }
        if self.swarm.has(Construct::VarGlobal) {
            let global_sum =
                Global::new("TRACE".into(), true, Some(IntType::U64.into()), Expr::int(0));
            self.global_sum = self.declare_global(global_sum, Access::Hidden);
        }
    }

    fn some_global(&mut self, name: Name, mutable: bool) -> Option<Name> {
        let ty = self.any_type();
        let earlier = self.globals.iter().find(|global| global.constant && global.ty == ty);
        let value =
            match (earlier.map(|global| Expr::name(global.name.clone())), self.random.below(10)) {
                (Some(earlier), 0..=3) if ty.is_integer() => {
                    let op =
                        self.random.one_of([BinaryOp::WrapAdd, BinaryOp::BitXor, BinaryOp::Div]);
                    earlier.binary(op, self.some_literal(&ty)?)
                }
                (Some(earlier), 0..=5) => earlier,
                (_, 6) if ty.is_integer() => self.literal_arithmetic(&ty, 1)?.expr,
                _ => self.some_literal(&ty)?,
            };
        let written = (mutable || !self.random.chance(self.swarm.untyped)).then_some(ty);
        let access = if mutable { Access::Write } else { Access::Read };
        self.declare_global(Global::new(name, mutable, written, value), access)
    }

    fn declare_global(&mut self, mut global: Global, access: Access) -> Option<Name> {
        // A declaration cannot be taken back, so it is first tried on a copy.
        let mut checker = self.checker.clone();
        let value = checker.declare_global(&mut global).ok()?;
        let ty = global.ty.as_ref().unwrap_or(global.value.ty()).clone();
        let (name, constant) = (global.name.clone(), !global.mutable);
        let item = Item::Global(Box::new(global));
        self.filter.admits_item(&item, &self.fields).then_some(())?;
        self.checker = checker;
        self.state.push_global(value);
        self.items.push(item);
        self.globals.push(Variable { name: name.clone(), ty, access, constant });
        Some(name)
    }
}

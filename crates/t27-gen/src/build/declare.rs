//! The types, globals and names of a case.
//!
//! They are drawn before any statement, from the constructs that the swarm has kept. A case has
//! only a few types, each with a weight, so that its variables often have the same type and can
//! meet in one expression. Structs, arrays, optionals, tuples, pointers and slices are built from
//! the types drawn before them.

use t27_lang::ast::{Alias, BinaryOp, Enum, Expr, Field, Global, Item, Struct};
use t27_lang::{Access as Rights, Construct, Constructs, IntType, Name, Type};

use super::{Access, Builder, Variable};
use crate::probability::PROBABILITY;
use crate::trigger::RESERVED;

/// Scalars in one value, at most. Each of them costs a term of the checksum.
const MAX_SCALARS: usize = 6;

/// Widths that no machine has: below a byte, between two, and just past or short of a register.
const ODD_WIDTHS: [u32; 9] = [3, 4, 7, 9, 12, 24, 33, 48, 63];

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

    /// The tag of an enum, and the number of each variant.
    pub(super) fn numbers(&self, ty: &Type) -> Option<(IntType, Vec<i128>)> {
        let item = self.items.iter().find(|item| Some(item.name()) == ty.named())?;
        if let Item::Enum(declared) = item {
            Some((declared.tag, declared.numbers()))
        } else {
            None
        }
    }

    /// `ty`, or at times another way to write it.
    pub(super) fn written(&mut self, ty: Type) -> Type {
        let synonym = self.synonyms.iter().find(|(own, _)| *own == ty).map(|(_, other)| other);
        synonym.filter(|_| self.random.chance(PROBABILITY.synonym_for_type)).cloned().unwrap_or(ty)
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
            Type::F32 => 1,
            Type::Pointer(pointee, _) => self.scalars(pointee),
            // Its length, and about two elements.
            Type::Slice(element, _) => 1 + 2 * self.scalars(element),
            Type::Tuple(parts) => parts.iter().map(|part| self.scalars(part)).sum(),
            Type::Alias(_) | Type::NamedArray(..) => unreachable!("`{ty}` is only ever written"),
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
        // A search for a name in text, or by its start, also finds one that begins with it.
        if self.random.chance(PROBABILITY.name_extends_another) {
            let recent = self.frame.locals.iter().rev().take(3);
            let constants: Vec<_> = recent.filter(|it| it.constant).collect();
            if let Some(other) = self.random.pick(&constants) {
                return format!("{}_{}", other.name, self.frame.names).into();
            }
        }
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
        if self.swarm.has(Construct::OddWidth) && self.random.chance(PROBABILITY.odd_width_type) {
            let (signed, bits) = (self.random.below(2) == 0, self.random.one_of(ODD_WIDTHS));
            ints.extend(IntType::new(signed, bits));
        }
        for int in &ints {
            self.add_type((*int).into(), 60 / ints.len() as u32);
        }
        if self.random.chance(PROBABILITY.bool_type) {
            self.add_type(Type::Bool, 7);
        }
        if self.random.chance(PROBABILITY.float_type) {
            self.add_type(Type::F64, 14);
        }
        if self.random.chance(PROBABILITY.f32_type) {
            self.add_type(Type::F32, 12);
        }
        if self.random.chance(PROBABILITY.string_type) {
            self.add_type(Type::string(), 9);
        }
        if self.random.chance(PROBABILITY.enum_type) {
            self.declare_enum();
        }
        // Each type may build on those before it.
        for _ in 0..self.random.count(2, 5) {
            let inner = self.any_type();
            let rights = self.random.one_of([Rights::Mutable, Rights::Mutable, Rights::Const]);
            match self.random.below(26) {
                0..=5 => drop(self.declare_struct()),
                6..=11 => self.add_array_type(inner),
                12..=15 if matches!(inner, Type::Optional(_)) => {}
                12..=15 => self.add_type(Type::optional(inner), 9),
                16..=17 => self.add_type(Type::pointer(inner, rights), 12),
                18..=19 => {
                    let pointee = self.type_where(Type::is_aggregate).unwrap_or(inner);
                    self.add_type(Type::pointer(pointee, rights), 12);
                }
                20..=21 => self.add_type(Type::slice(inner, Rights::Mutable), 12),
                22..=23 => self.add_type(Type::slice(inner, Rights::Const), 12),
                _ => {
                    let other = self.int_type().into();
                    self.add_type(Type::Tuple([inner, other].into()), 12);
                }
            }
        }
    }

    /// An alias of one of the types, a name for the length of an array, and `str`.
    fn declare_synonyms(&mut self) -> Option<()> {
        self.synonyms.push((Type::string(), Type::Alias("str".into())));
        if self.swarm.has(Construct::Alias) && self.random.chance(PROBABILITY.alias) {
            let alias = Alias::new("T0".into(), self.any_type());
            let item = Item::Alias(alias.clone());
            if self.filter.admits_item(&item, &self.fields) {
                self.checker.declare_alias(&alias).ok()?;
                self.items.push(item);
                self.synonyms.push((alias.ty, Type::Alias(alias.name)));
            }
        }
        let is_named =
            self.swarm.has(Construct::NamedLength) && self.random.chance(PROBABILITY.named_length);
        let array = self.type_where(|ty| is_named && matches!(ty, Type::Array(..)))?;
        let Type::Array(element, length) = array.clone() else { return None };
        let ty = (!self.random.chance(self.swarm.untyped)).then_some(IntType::Usize.into());
        let global = Global::new("N0".into(), false, ty, Expr::int(length as i128));
        let name = self.declare_global(global, Access::Read)?;
        self.synonyms.push((array, Type::NamedArray(element, name)));
        Some(())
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
        let mut declared = Enum::new("E0".into(), tag, variants);
        match self.random.below(5) {
            0 if self.swarm.has(Construct::UntaggedEnum) && declared.variants.len() > 1 => {
                declared = Enum::untagged(declared.name, declared.variants);
            }
            1 | 2
                if self.swarm.has(Construct::SparseEnum)
                    && self.filter.allowed().contains(Construct::EnumValues) =>
            {
                let numbers: Vec<_> =
                    declared.variants.iter().map(|_| self.some_int(tag)).collect();
                declared.set_numbers(&numbers);
            }
            _ => {}
        }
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
                let has_default = self.swarm.has(Construct::FieldDefault)
                    && self.random.chance(PROBABILITY.field_default);
                let mut field = Field::new(name, ty);
                field.default =
                    has_default.then(|| self.some_literal(&field.ty)).flatten().map(Box::new);
                fields.push(field);
            }
        }
        let mut declared = Struct::new(format!("S{}", self.items.len()).into(), fields);
        let mut checker = self.checker.clone();
        checker.declare_struct_mut(&mut declared).ok()?;
        let item = Item::Struct(declared.clone());
        self.filter.admits_item(&item, &names).then_some(())?;
        self.checker = checker;
        self.items.push(item);
        self.fields = names;
        self.add_type(Type::Struct(declared.name), 11);
        Some(())
    }

    pub(super) fn declare_globals(&mut self) {
        self.declare_synonyms();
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
        let ty = self.plain_type();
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
        self.globals.push(Variable { constant, ..Variable::new(name.clone(), ty, access) });
        Some(name)
    }
}

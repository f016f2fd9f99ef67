//! Pointers, slices and strings.
//!
//! A reference is made from a place in scope, so that two names soon stand for one value. The
//! builder remembers which locals have had their address taken, and sends each to the checksum again
//! after anything that could store through a pointer. It needs no rule of lifetimes: the model
//! refuses a use of what has ended, and so the statement is not kept.

use t27_lang::ast::BinaryOp::{Eq, Ne};
use t27_lang::ast::{Expr, ExprKind, Field, Iterable, Stmt, StmtKind};
use t27_lang::{Access as Rights, Construct as C, IntType, Type, Value};

use super::stmt::if_used;
use super::{Access, Builder, Sample};
use crate::probability::PROBABILITY;

/// Short, since each byte is a term of the checksum. Several differ in one byte or in length alone,
/// and some hold what a lexer or a printer could take for its own.
const STRINGS: [&str; 16] = [
    "", "a", "ab", "ab", "ac", "abc", "7", "a b", "//", "a;b", "{}", "%d", "a\n", "\t", "\\n",
    "\"a",
];

pub(super) fn is_reference(ty: &Type) -> bool {
    matches!(ty, Type::Pointer(..) | Type::Slice(..))
}

/// How many elements an array or a slice has.
pub(super) fn length(sample: &Sample) -> Option<usize> {
    match (sample.expr.ty().pointee(), &sample.value) {
        (Type::Array(_, length), _) => Some(*length),
        (_, Value::Slice(slice)) => Some(slice.len()),
        _ => None,
    }
}

impl Builder<'_, '_> {
    /// Whether a value of this type can be written as a constant.
    pub(super) fn is_plain(&self, ty: &Type) -> bool {
        !self.contains(ty, Access::Read, &|part| is_reference(part) && !part.is_string())
    }

    pub(super) fn plain_type(&mut self) -> Type {
        let plain: Vec<_> = self.types.iter().filter(|(ty, _)| self.is_plain(ty)).collect();
        let weighted = plain.into_iter().map(|(ty, weight)| (ty, *weight));
        self.random.weighted(weighted).cloned().unwrap_or(IntType::U64.into())
    }

    pub(super) fn some_string(&mut self) -> Value {
        Value::string(self.random.one_of(STRINGS).as_bytes())
    }

    /// Takes in a statement that was kept: whose address it takes, and whom it may have changed.
    pub(super) fn note_aliases(&mut self, stmt: &Stmt) {
        let (locals, mut stores) = (&mut self.frame.locals, false);
        stmt.walk(&mut |inner| stores |= inner.uses.contains(C::PointerStore));
        stmt.walk_expressions(&mut |expr| {
            stores |= matches!(expr.kind, ExprKind::Call(..));
            if let ExprKind::AddressOf(place) | ExprKind::Slice(place, ..) = &expr.kind {
                let root = place.root().as_name();
                let named = locals.iter_mut().filter(|local| Some(&local.name) == root);
                named.for_each(|local| local.address_taken = local.access == Access::Write);
            }
        });
        let changed = locals.iter().filter(|local| stores && local.address_taken);
        for name in changed.map(|local| local.name.clone()).collect::<Vec<_>>() {
            self.mark_pending(Expr::name(name));
        }
    }

    /// A place that a reference with these rights may point to: one that passes `test`, or else a
    /// new variable of type `fresh`. It is no constant, which Zig would see through a pointer.
    fn referent(
        &mut self,
        rights: Rights,
        test: &dyn Fn(&Type) -> bool,
        fresh: &Type,
    ) -> Option<Sample> {
        let found = match rights {
            Rights::Mutable => self.place(Access::Write, test),
            Rights::Const => self.run_time_place(test),
        };
        found.or_else(|| {
            let first = self.expr_for(fresh, 0)?.expr;
            let name = self.local(true, Some(fresh.clone()), first)?;
            self.validate(Expr::name(name))
        })
    }

    /// A new pointer or slice, for a place where `ty` is wanted.
    pub(super) fn reference(&mut self, ty: &Type) -> Option<Sample> {
        let expr = if let Type::Pointer(pointee, rights) = ty {
            self.referent(*rights, &|found| found == &**pointee, pointee)?.expr.address()
        } else if ty.is_string() && self.random.chance(PROBABILITY.literal_for_string) {
            self.some_literal(ty)?
        } else if let Type::Slice(element, rights) = ty {
            self.slice_of(element, *rights)?
        } else {
            return None;
        };
        self.validate_as(expr, Some(ty))
    }

    /// `[a, b]`, for a place where `ty` is wanted, if that is a slice which is only read.
    pub(super) fn slice_literal(&mut self, ty: &Type) -> Option<Sample> {
        let Type::Slice(element, Rights::Const) = ty else { return None };
        let elements = (0..self.random.count(2, 3)).map(|_| self.some_literal(element));
        let literal = ExprKind::Array(None, elements.collect::<Option<_>>()?);
        self.validate_as(literal.into(), Some(ty))
    }

    fn slice_of(&mut self, element: &Type, rights: Rights) -> Option<Expr> {
        let fresh = Type::array(element.clone(), self.random.count(2, 4));
        if rights == Rights::Const && self.random.chance(PROBABILITY.literal_for_slice) {
            let literal = self.some_literal(&fresh)?;
            return Some(if self.random.below(3) == 0 { literal.address() } else { literal });
        }
        let has_elements = |ty: &Type| {
            ty.inner() == Some(element)
                && (matches!(ty, Type::Array(..))
                    || matches!(ty, Type::Slice(_, own) if *own >= rights))
        };
        let whole = self.referent(rights, &has_elements, &fresh)?;
        let length = length(&whole)? as i128;
        if !is_reference(whole.expr.ty()) && self.random.chance(PROBABILITY.whole_array_for_slice) {
            return Some(whole.expr.address());
        }
        let (start, first) = self.bound(0, (length - 1).max(0));
        let end = match self.random.below(8) {
            0..=2 => None,
            3 => Some(whole.expr.clone().field("len".into())),
            _ => Some(self.bound(first, length).0),
        };
        Some(whole.expr.sliced(start, end))
    }

    /// A bound of a slice in `low..=high`, and its value.
    fn bound(&mut self, low: i128, high: i128) -> (Expr, i128) {
        let computed = self.random.chance(self.swarm.computed_index);
        let computed = computed.then(|| self.unsigned_within(high)).flatten();
        let computed = computed.and_then(|it| Some((it.int().filter(|it| *it >= low)?, it.expr)));
        let literal = self.edge_of(low, high);
        computed.map_or((Expr::int(literal), literal), |(value, expr)| (expr, value))
    }

    /// A new reference, a store through it or beside it, and a read of both.
    pub(super) fn aliased_store(&mut self) -> Option<()> {
        let ty = self.type_where(is_reference)?;
        let reference = self.reference(&ty)?.expr;
        let source = reference.children().next().filter(|it| it.root().as_name().is_some());
        let source = source.cloned();
        let name = Expr::name(self.bind(&ty, reference)?);
        let through =
            matches!(ty, Type::Pointer(_, Rights::Mutable) | Type::Slice(_, Rights::Mutable))
                && self.random.chance(PROBABILITY.store_through_alias);
        let target = if through {
            self.part_from(name, ty, false, Access::Write, &|_| true)
        } else {
            let source = source?;
            let root = source.root().as_name();
            self.variable(Access::Write, |_, variable| Some(&variable.name) == root)?;
            let ty = source.ty().clone();
            self.part_of(source, ty, Access::Write, &|_| true)
        };
        self.overwrite(target?.expr)
    }

    /// `==` or `!=` of two pointers or two strings.
    pub(super) fn reference_equality(&mut self, test: fn(&Type) -> bool) -> Option<Sample> {
        let ty = self.type_where(test)?;
        let left = self.typed(&ty, 0)?;
        let same = self.random.chance(PROBABILITY.compared_with_same_string);
        let same = (same && ty.is_string()).then(|| self.literal(&ty, &left.value)).flatten();
        let right = same.or_else(|| Some(self.expr_for(&ty, 0)?.expr))?;
        let op = self.random.one_of([Eq, Ne]);
        self.validate(left.expr.binary(op, right))
    }

    /// The `len` of an array or a slice, as `ty`.
    pub(super) fn some_length(&mut self, ty: &Type) -> Option<Sample> {
        let whole =
            self.place(Access::Read, &|it| matches!(it, Type::Array(..) | Type::Slice(..)))?;
        let length = self.validate(whole.expr.field("len".into()))?;
        if length.expr.ty() == ty { Some(length) } else { self.convert(length, ty) }
    }

    /// A `for` over one slice, or over several arrays and slices of one length.
    pub(super) fn object_loop(&mut self, count: usize) -> Option<()> {
        self.before_loop()?;
        let is_object = |ty: &Type| matches!(ty, Type::Slice(..) | Type::Array(..));
        let ty = self.type_where(|ty| is_object(ty) && (count > 1 || is_reference(ty)))?;
        let mut objects = vec![self.typed(&ty, 0)?];
        let rounds = length(&objects[0]).filter(|rounds| *rounds > 0)?;
        while objects.len() < count {
            let other = self.place(Access::Read, &is_object)?;
            objects.push(match length(&other)? {
                own if own == rounds => other,
                own if own > rounds => {
                    let start = Expr::int((own - rounds) as i128);
                    self.validate(other.expr.sliced(start, Some(Expr::int(own as i128))))?
                }
                _ => objects[0].clone(),
            });
        }
        let mut captures = Vec::new();
        for object in &objects {
            let first = self.validate(object.expr.clone().at(Expr::int(0)))?;
            captures.push((Field::new(self.local_name("x"), first.expr.ty().clone()), first.value));
        }
        let names: Vec<_> = captures.iter().map(|(field, _)| field.name.clone()).collect();
        let body = self.loop_body(None, captures, None, Vec::new())?;
        let mut captures: Vec<_> = names.into_iter().map(|name| if_used(name, &body)).collect();
        let mut objects: Vec<_> = objects.into_iter().map(|object| object.expr).collect();
        self.push_loop(if count > 1 {
            StmtKind::ForEach { captures, objects, body }
        } else {
            let over = Iterable::Array(Box::new(objects.pop()?));
            StmtKind::For { capture: captures.pop()?, over, body }
        })
    }
}

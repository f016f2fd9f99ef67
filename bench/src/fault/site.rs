//! The places in t27c's Zig that a fault can aim at.

use super::syntax::{Kind, Node};

/// Starts the names of the functions that mark the statements of a twin.
const MARKER: &str = "__t27";

#[derive(Clone, Copy)]
pub(super) enum Site {
    /// Each node of this kind.
    Any(Kind<'static>),
    /// `@as(TYPE, BUILTIN(VALUE))`. Its parts are the type and the value.
    Cast(&'static str),
    /// A shift by an amount that is known only at run time. Its parts are the value and the amount.
    Shift(&'static str),
    /// `.{ VALUE } ** COUNT`. Its parts are the value and the count.
    Repeat,
    /// A `for` over an array.
    ForArray,
    /// An assignment to a place of this kind.
    Store(Kind<'static>),
    /// An assignment of `null`.
    StoreNull,
    /// `_ = CALL`.
    DiscardedCall,
    /// A `return` without a value.
    BareReturn,
    /// An integer that is written so.
    Literal(&'static str),
    /// A global whose value is an integer literal.
    IntegerGlobal { mutable: bool },
}

impl Site {
    /// The parts of `node`, if it is such a site.
    pub(super) fn parts<'n, 'a>(self, node: &'n Node<'a>) -> Option<Vec<&'n Node<'a>>> {
        let all = |is_site: bool| is_site.then(|| node.parts.iter().collect());
        match (self, node.kind, node.parts.as_slice()) {
            // The calls that mark the statements of a twin are the oracle's, not the module's.
            (_, Kind::Call, [function, ..]) if function.text.starts_with(MARKER) => None,
            (Self::Any(wanted), kind, _) => all(kind == wanted),
            (Self::Cast(name), Kind::Builtin("@as"), [to, cast])
                if cast.kind == Kind::Builtin(name) =>
            {
                Some(vec![to, cast.parts.first()?])
            }
            (Self::Shift(wanted), Kind::Binary(operator), [value, amount])
                if operator == wanted && amount.kind == Kind::Builtin("@intCast") =>
            {
                Some(vec![value, amount.parts.first()?])
            }
            (Self::Repeat, Kind::Binary("**"), [array, count]) => {
                Some(vec![array.parts.first()?, count])
            }
            (Self::ForArray, Kind::For, [over, _]) => all(over.kind != Kind::Range),
            (Self::Store(kind), Kind::Assign("="), [place, _]) => {
                all(place.kind == kind && place.text != "_")
            }
            (Self::StoreNull, Kind::Assign("="), [_, value]) => all(value.text == "null"),
            (Self::DiscardedCall, Kind::Assign("="), [place, value]) => {
                all(place.text == "_" && value.kind == Kind::Call)
            }
            (Self::BareReturn, Kind::Jump("return"), []) => all(true),
            (Self::Literal(text), ..) => all(node.text == text),
            (Self::IntegerGlobal { mutable }, kind, [_, value]) => {
                all(kind == Kind::Global { mutable } && value.text.parse::<i128>().is_ok())
            }
            _ => None,
        }
    }
}

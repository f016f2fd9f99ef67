//! What a rule's variables and a spec's expressions stand for.

use smt_terms::TermId;

use crate::instruction::Instruction;
use crate::types::Type;

/// Types and enums are always known, and only numbers and truths are symbolic.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Val {
    /// A bitvector or a truth.
    Term(TermId),
    /// A spec's integer, such as a width.
    Int(i128),
    Type(Type),
    /// A variant of an enum, by its own name, and its fields.
    Variant(String, Vec<Val>),
    /// A CLIF value or instruction, by its place among the path's nodes.
    Node(usize),
    /// A value of this type, which the pattern has yet to say more of.
    AnyValue(Type),
    /// The same for an instruction of the skeleton.
    AnyInst,
}

/// An instruction of the pattern or of the replacement, or a value that comes from outside.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) instruction: Option<Instruction>,
    pub(crate) operands: Vec<Val>,
    pub(crate) ty: Option<Type>,
    pub(crate) lanes: Vec<TermId>,
    /// If it may give any quiet NaN: the lanes with one fixed NaN in place of that.
    pub(crate) fixed_nans: Option<Vec<TermId>>,
    pub(crate) control: Control,
}

/// Where execution goes after an instruction, if not simply on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Control {
    /// When it traps, and with which code.
    pub(crate) trap: Option<[TermId; 2]>,
    /// The block that it goes to otherwise, with that block's arguments.
    pub(crate) target: Option<TermId>,
}

/// What the pattern is, or what takes its place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Side {
    /// The nodes in the skeleton, in order.
    pub(crate) skeleton: Vec<usize>,
    /// The node that gives its value.
    pub(crate) value: Option<usize>,
    pub(crate) control: Control,
}

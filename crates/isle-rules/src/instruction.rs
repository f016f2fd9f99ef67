//! The CLIF instructions that rules may name, and how each is typed.
//!
//! Cranelift generates these declarations when it builds, so they are in no ISLE file. A row says
//! which types an instruction gives and takes, as Cranelift's IR verifier checks them. What it
//! computes is in its `spec`.

use crate::types::Type;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub(crate) name: &'static str,
    /// The types that its result can have; `None` if it has no result.
    pub(crate) results: Option<fn(Type) -> bool>,
    pub(crate) operands: &'static [Operand],
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Its spec gives one lane. A scalar operand goes to every lane.
    Lanewise,
    /// The same, but true is all ones in a vector, and its constructor takes the compared type.
    Comparison,
    /// It works on the low lanes of its operand. Its constructor takes that operand's type.
    WidenLow,
    /// The same on the high lanes.
    WidenHigh,
    /// Its spec gives the bits of all lanes at once.
    Whole,
    /// Its constructor takes the type of a half.
    Concat,
    /// It may trap, so it stays in the skeleton of the function.
    Trapping,
    /// It ends a block.
    Terminator,
}

/// What an operand may be, given the type of the result and of the operand before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    /// No value, but an immediate of this ISLE type.
    Immediate(&'static str),
    Same,
    Previous,
    Lane,
    Half,
    ScalarInt,
    Int32,
    Narrower,
    Wider,
    ComparedInt,
    ComparedFloat,
    /// Integers, in as many lanes.
    IntLanes,
    /// Twice as many lanes, half as wide.
    SplitLanes,
    /// What a comparison at the result's type gives.
    Mask,
}

impl Operand {
    pub(crate) fn admits(self, ty: Type, result: Option<Type>, previous: Option<Type>) -> bool {
        let result = |test: &dyn Fn(Type) -> bool| result.is_some_and(test);
        match self {
            Immediate(_) => false,
            Same => result(&|it| ty == it),
            Previous => previous == Some(ty),
            Lane => result(&|it| ty == it.lane()),
            Half => result(&|it| ty.is_scalar_int() && 2 * ty.bits() == it.bits()),
            ScalarInt => ty.is_scalar_int(),
            Int32 => ty.is_scalar_int() && ty.bits() == 32,
            Narrower => result(&|it| ty.is_scalar_int() && ty.bits() < it.bits()),
            Wider => result(&|it| ty.is_scalar_int() && ty.bits() > it.bits()),
            ComparedInt => result(&|it| !ty.is_float && ty.truthy() == it),
            ComparedFloat => result(&|it| ty.is_float && ty.truthy() == it),
            IntLanes => result(&|it| !ty.is_float && ty.lanes == it.lanes),
            SplitLanes => {
                result(&|it| Type::new(false, it.lane_bits / 2, it.lanes * 2) == Some(ty))
            }
            Mask => result(&|it| ty == it.truthy()),
        }
    }
}

impl Instruction {
    pub(crate) fn is_in_skeleton(&self) -> bool {
        matches!(self.kind, Trapping | Terminator)
    }

    /// The type of the result, if the constructor is given `control`.
    pub(crate) fn result_of(&self, control: Type) -> Option<Type> {
        let Type { is_float, lane_bits, lanes } = control;
        match self.kind {
            Comparison => Some(control.truthy()),
            Concat => Type::new(is_float, lane_bits * 2, lanes),
            WidenLow | WidenHigh => Type::new(is_float, lane_bits * 2, lanes / 2),
            Lanewise | Whole | Trapping | Terminator => Some(control),
        }
    }

    /// Whether its first operand is a condition, which is only tested for zero.
    pub(crate) fn is_conditional(&self) -> bool {
        self.results.is_none() && self.operands.first() == Some(&ScalarInt)
    }
}

use Kind::*;
use Operand::*;

type Results = Option<fn(Type) -> bool>;

const ANY: Results = Some(|_| true);
const INT: Results = Some(|ty| !ty.is_float);
const FLOAT: Results = Some(|ty| ty.is_float);
const VECTOR: Results = Some(Type::is_vector);
const SCALAR_INT: Results = Some(Type::is_scalar_int);
const UP_TO_64: Results = Some(|ty| ty.is_scalar_int() && ty.bits() <= 64);
const FROM_16: Results = Some(|ty| ty.is_scalar_int() && ty.bits() >= 16);
const WORD: Results = Some(|ty| ty.is_scalar_int() && matches!(ty.bits(), 32 | 64));
const TRUTHY: Results = Some(|ty| ty == ty.truthy());
/// Two lanes widen to a scalar.
const WIDENED: Results = Some(|ty| !ty.is_float && (16..=64).contains(&ty.lane_bits));

const fn float_of<const BITS: u32>() -> Results {
    Some(|ty| ty.is_float && ty.lanes == 1 && ty.lane_bits == BITS)
}

const BLOCK: Operand = Immediate("BlockCall");
const CODE: Operand = Immediate("TrapCode");

/// Instructions that are typed alike share a row.
#[rustfmt::skip]
const TABLE: &[(&str, Results, &[Operand], Kind)] = &[
    ("iconst", UP_TO_64, &[Immediate("Imm64")], Lanewise),
    ("f16const", float_of::<16>(), &[Immediate("Ieee16")], Lanewise),
    ("f32const", float_of::<32>(), &[Immediate("Ieee32")], Lanewise),
    ("f64const", float_of::<64>(), &[Immediate("Ieee64")], Lanewise),
    ("f128const", float_of::<128>(), &[Immediate("Constant")], Lanewise),
    ("vconst", VECTOR, &[Immediate("Constant")], Whole),
    ("ineg iabs popcnt", INT, &[Same], Lanewise),
    ("iadd isub imul umulhi smulhi smin umin smax umax", INT, &[Same, Same], Lanewise),
    ("ishl ushr sshr rotl rotr", INT, &[Same, ScalarInt], Lanewise),
    ("bitrev clz cls ctz", SCALAR_INT, &[Same], Lanewise),
    ("bswap", FROM_16, &[Same], Lanewise),
    ("bnot", ANY, &[Same], Lanewise),
    ("band bor bxor", ANY, &[Same, Same], Lanewise),
    ("bitselect", ANY, &[Same, Same, Same], Lanewise),
    ("select select_spectre_guard", ANY, &[ScalarInt, Same, Same], Lanewise),
    ("vselect", VECTOR, &[Mask, Same, Same], Lanewise),
    ("icmp", TRUTHY, &[Immediate("IntCC"), ComparedInt, Previous], Comparison),
    ("fcmp", TRUTHY, &[Immediate("FloatCC"), ComparedFloat, Previous], Comparison),
    ("bmask", SCALAR_INT, &[ScalarInt], Lanewise),
    ("uextend sextend", SCALAR_INT, &[Narrower], Lanewise),
    ("ireduce", SCALAR_INT, &[Wider], Lanewise),
    ("iconcat", FROM_16, &[Half, Half], Concat),
    ("splat", VECTOR, &[Lane], Lanewise),
    ("scalar_to_vector", VECTOR, &[Lane], Whole),
    ("swiden_low uwiden_low", WIDENED, &[SplitLanes], WidenLow),
    ("swiden_high uwiden_high", WIDENED, &[SplitLanes], WidenHigh),
    ("fneg fabs sqrt ceil floor trunc nearest", FLOAT, &[Same], Lanewise),
    ("fadd fsub fmul fdiv fmin fmax fcopysign", FLOAT, &[Same, Same], Lanewise),
    ("fmin_pseudo fmax_pseudo", FLOAT, &[Same, Same], Lanewise),
    ("fma", FLOAT, &[Same, Same, Same], Lanewise),
    ("fcvt_from_uint fcvt_from_sint", FLOAT, &[IntLanes], Lanewise),
    ("udiv sdiv urem srem", SCALAR_INT, &[Same, Same], Trapping),
    ("uadd_overflow_trap", WORD, &[Same, Same, CODE], Trapping),
    ("trapz trapnz", None, &[ScalarInt, CODE], Trapping),
    ("trap", None, &[CODE], Terminator),
    ("jump", None, &[BLOCK], Terminator),
    ("brif", None, &[ScalarInt, BLOCK, BLOCK], Terminator),
    ("br_table", None, &[Int32, Immediate("JumpTable")], Terminator),
];

pub(crate) fn all() -> impl Iterator<Item = Instruction> {
    TABLE.iter().flat_map(|&(names, results, operands, kind)| {
        names.split(' ').map(move |name| Instruction { name, results, operands, kind })
    })
}

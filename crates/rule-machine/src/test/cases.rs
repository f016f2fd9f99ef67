//! The cases of one form: operands, the record that holds them, and what the model expects.
//!
//! A register has noise above its operand. Boundaries meet each other first, then the boundaries of
//! the bytes in memory, and the rest is drawn.

mod access;

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use rule_lang::{Bits, Evaluation, Memory, Model, Op, Refinement, Sort, TermId, Terms, Value};

use self::access::{Access, Byte, Placed};
use super::VALUES;
use super::values::{self, Immediates};
use crate::Description;
use crate::architecture::Register;
use crate::form::{Form, Meaning, Output, Storage, bits_of};
use crate::harness::record::{REGION, Record, WINDOW_BYTES, Word};

/// The draws for each value that is wanted, after which too few can be compared.
const DRAWS_A_VALUE: usize = 50;

/// The most cases in which boundaries meet each other; the rest are drawn.
const BOUNDARY_CASES: usize = 400;

/// The immediates of each encoding at each sort, which take a while to find.
pub(super) type ImmediatesCache = HashMap<(String, Sort), Arc<Immediates>>;

pub(super) struct Case {
    pub(super) assembly: String,
    /// The bits of each register operand, and the number of each immediate.
    pub(super) operands: Vec<u128>,
    pub(super) before: Record,
    pub(super) expected: Expected,
    /// The window afterwards, unless the model leaves that open.
    pub(super) memory: Option<Vec<u8>>,
    /// The bytes of the window that the model touches.
    pub(super) touched: std::ops::Range<usize>,
    /// An address outside the window that it touches too, and whether it changes the byte there.
    pub(super) outside: Option<(u64, bool)>,
    /// An address on an unreadable page, which the model does not touch for these operands.
    pub(super) unreadable: Option<u64>,
    pub(super) is_known_to_differ: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expected {
    /// A trap of this kind.
    Trap(u128),
    Bits(u128),
    AnyNan,
    /// No trap, and no result but memory.
    Stored,
    /// No trap, and poison or an unspecified value.
    AnyValue,
    /// Whether it traps, or how, depends on an unspecified value.
    Anything,
}

impl Case {
    /// Whether the model says all that the instruction does here.
    pub(super) fn is_specified(&self) -> bool {
        !matches!(self.expected, Expected::AnyValue | Expected::Anything) && self.memory.is_some()
    }
}

/// A form under a model, ready to be evaluated.
struct Subject<'a> {
    description: &'a Description,
    form: &'a Form,
    terms: Terms,
    meaning: Meaning,
    trap: Option<[TermId; 2]>,
    poison: Option<TermId>,
    /// The bits of the result, unless that is memory.
    bits: Option<TermId>,
    /// The memory that it leaves, if it touches any.
    memory: Option<TermId>,
    bytes: Vec<Byte>,
}

/// At least [`VALUES`] cases that can be compared, and up to as many that the model leaves open or
/// is known to differ on. The error says why there are not enough.
pub(super) fn of(
    description: &Description,
    form: &Form,
    model: &Model,
    cache: &mut ImmediatesCache,
) -> Result<Vec<Case>, String> {
    let subject = Subject::new(description, form, model)?;
    let mut pools = Vec::new();
    for operand in &form.operands {
        let Storage::Immediate(encoding) = &operand.storage else {
            pools.push(None);
            continue;
        };
        let pool = cache.entry((encoding.name.clone(), operand.sort));
        let pool = pool.or_insert_with(|| Arc::new(Immediates::of(operand, encoding)));
        if pool.all.is_empty() {
            return Err(format!("found no {} that meets {}", operand.sort, encoding.name));
        }
        pools.push(Some(Arc::clone(pool)));
    }
    let boundaries = form.operands.iter().zip(&pools).map(|(operand, pool)| match pool {
        Some(pool) if pool.boundaries.is_empty() => vec![pool.all[0]],
        Some(pool) => pool.boundaries.clone(),
        None => values::boundaries(operand.sort),
    });
    let mut boundaries: Vec<_> = boundaries.collect();
    let literals = values::literals(&subject.terms);

    // The same values in every run, whatever else the description has.
    let seed = form.written.bytes().fold(0, |seed: u64, it| seed.wrapping_mul(31) ^ u64::from(it));
    let random = &mut Rng::with_seed(seed);
    let access = subject.access(random)?;
    let mut with_memory = Vec::new();
    if let Some(access) = &access {
        // The base is chosen later.
        boundaries[access.base].truncate(1);
        let data = boundaries.iter().zip(&access.is_in_address).filter(|(_, it)| !**it);
        let mut data: Vec<_> = data.map(|(it, _)| it.clone()).collect();
        data.push(values::boundaries(access.sort));
        with_memory = combinations(&data, random);
    }
    let mut fixed = combinations(&boundaries, random).into_iter();
    let (mut cases, mut compared) = (Vec::new(), 0);
    for _ in 0..VALUES * DRAWS_A_VALUE {
        let chosen = fixed.next();
        let is_drawn = chosen.is_none();
        let mut operands = chosen.unwrap_or_else(|| drawn(form, &pools, &literals, random));
        let content = access.as_ref().map(|access| {
            let data = operands.iter_mut().zip(&access.is_in_address).filter(|(_, it)| !**it);
            let data = data.map(|(operand, _)| operand);
            if is_drawn && let Some(row) = with_memory.pop() {
                data.zip(&row).for_each(|(operand, value)| *operand = *value);
                return (access, row[row.len() - 1]);
            }
            let data: Vec<_> = data.map(|it| *it).collect();
            let near: &[u128] = match random.u8(..4) {
                0 => &literals,
                _ if data.is_empty() => &[0, 1],
                _ => &data,
            };
            (access, values::draw(access.sort, near, random))
        });
        let Some(case) = subject.case(operands, content, random) else { continue };
        let counts = case.is_specified() && !case.is_known_to_differ;
        compared += usize::from(counts);
        if counts || cases.len() - compared < VALUES {
            cases.push(case);
        }
        if compared == VALUES {
            return Ok(cases);
        }
    }
    Err(format!(
        "only {compared} of {} values that were drawn can be encoded, have a result in the model, \
         and are no known difference",
        VALUES * DRAWS_A_VALUE
    ))
}

/// Each choice of one value from every column, or [`BOUNDARY_CASES`] of them if there are more.
fn combinations(columns: &[Vec<u128>], random: &mut Rng) -> Vec<Vec<u128>> {
    let all = columns.iter().fold(1, |all: usize, it| all.saturating_mul(it.len()));
    let row = |index| {
        let mut digits = if all > BOUNDARY_CASES { random.usize(..all) } else { index };
        let value = |column: &Vec<u128>| {
            let value = column[digits % column.len()];
            digits /= column.len();
            value
        };
        columns.iter().map(value).collect()
    };
    (0..all.min(BOUNDARY_CASES)).map(row).collect()
}

/// Random operands, of which each immediate is from its pool.
fn drawn(
    form: &Form,
    pools: &[Option<Arc<Immediates>>],
    literals: &[u128],
    random: &mut Rng,
) -> Vec<u128> {
    let mut operands = Vec::new();
    for (operand, pool) in form.operands.iter().zip(pools) {
        operands.push(match pool {
            Some(pool) => pool.all[random.usize(..pool.all.len())],
            None if random.u8(..4) == 0 => values::draw(operand.sort, literals, random),
            None => values::draw(operand.sort, &operands, random),
        });
    }
    // A register is compared with an immediate, and can follow it where that cannot follow.
    if let ([first, .., last], [None, .., Some(_)]) = (&mut operands[..], pools) {
        *first = values::draw(form.operands[0].sort, &[*last], random);
    }
    operands
}

/// `truth`, written so that the evaluator finds a comparison with a NaN false even where the other
/// side is unspecified.
fn deciding_nans(terms: &mut Terms, truth: TermId) -> TermId {
    let mut new = HashMap::new();
    for old in terms.reachable(&[truth]) {
        let (op, args) = (terms.op(old).clone(), terms.args(old));
        let args: Vec<TermId> = args.iter().map(|it| new[it]).collect();
        let compares = matches!(op, Op::FpEq | Op::FpLt | Op::FpLeq);
        let mut term = if args == terms.args(old) { old } else { terms.build(op, &args) };
        for &side in args.iter().filter(|_| compares) {
            let is_nan = terms.build(Op::FpIsNan, &[side]);
            let is_number = terms.build(Op::Not, &[is_nan]);
            term = terms.build(Op::And, &[term, is_number]);
        }
        new.insert(old, term);
    }
    new[&truth]
}

fn bits(values: &Evaluation, term: TermId) -> Option<u128> {
    if let Value::Bits(bits) = values.value(term)? { bits.to_u128() } else { None }
}

impl<'a> Subject<'a> {
    fn new(description: &'a Description, form: &'a Form, model: &Model) -> Result<Self, String> {
        let mut terms = Terms::new(model.address_bits(), 8);
        let meaning = form.meaning(model, &mut terms).map_err(|error| error.to_string())?;
        let (computation, value) = (&meaning.computation, meaning.computation.value);
        let bytes = Byte::all(&mut terms, computation);
        let ending = Refinement::new(&mut terms.clone(), computation, computation, None);
        let ending = ending.expect("a value has its own sort").endings[0];
        let bits = match form.result.sort() {
            Sort::Float(_) => Some(terms.float_bits(value).expect("a register's float has bits")),
            Sort::Memory => None,
            _ => Some(value),
        };
        let memory = (!bytes.is_empty()).then(|| computation.effects.final_memory(&mut terms));
        let trap = ending.trap.map(|[when, kind]| [deciding_nans(&mut terms, when), kind]);
        let poison = ending.poison;
        Ok(Self { description, form, terms, meaning, trap, poison, bits, memory, bytes })
    }

    fn evaluate(&self, operands: &[u128], memory: &Memory) -> Evaluation {
        let variables = self.terms.variables().iter().zip(operands);
        let values =
            variables.map(|(it, &value)| Value::Bits(Bits::new(bits_of(it.sort()), value)));
        let values = rule_lang::evaluate(&self.terms, &Vec::from_iter(values), memory);
        values.expect("each variable has a value")
    }

    /// `None` if the immediates cannot be encoded together. `content` is what its access finds.
    fn case(
        &self,
        mut operands: Vec<u128>,
        content: Option<(&Access, u128)>,
        random: &mut Rng,
    ) -> Option<Case> {
        let (form, architecture) = (self.form, self.description.architecture);
        let mut before = Record::noise(architecture, random);
        let Placed { memory, window, touched, unreadable } = match content {
            Some((access, content)) => self.place(&mut operands, access, content, random)?,
            None => Placed {
                memory: Memory::filled(0),
                window: REGION,
                touched: 0..0,
                unreadable: None,
            },
        };
        let values = self.evaluate(&operands, &memory);
        values.truth(self.meaning.encodable).filter(|it| *it)?;
        let holds = |term: Option<TermId>| term.map_or(Some(false), |it| values.truth(it));
        let expected = match (self.trap, self.bits) {
            (Some([when, kind]), _) if values.truth(when) != Some(false) => {
                let kind = values.truth(when).and(bits(&values, kind));
                kind.map_or(Expected::Anything, Expected::Trap)
            }
            (_, None) => Expected::Stored,
            _ if holds(self.poison) != Some(false) => Expected::AnyValue,
            (_, Some(result)) => {
                match (bits(&values, result), values.value(self.meaning.computation.value)) {
                    (Some(bits), _) => Expected::Bits(bits),
                    (None, Some(Value::Float(float))) if float.is_nan() => Expected::AnyNan,
                    (None, _) => Expected::AnyValue,
                }
            }
        };

        let in_window = |memory: &Memory| {
            Vec::from_iter((window..).take(WINDOW_BYTES).map(|it| memory.get(it)))
        };
        let (mut after, mut outside) = (Some(before.memory().to_vec()), None);
        if let Some(left) = self.memory {
            before.set_word(Word::Window, window);
            before.memory_mut().copy_from_slice(&in_window(&memory));
            let left =
                if let Some(Value::Memory(it)) = values.value(left) { Some(it) } else { None };
            after = left.map(in_window);
            let addresses = self.bytes.iter().filter_map(|it| it.touched(&values));
            let far = addresses.filter(|it| it.wrapping_sub(window) >= WINDOW_BYTES as u64);
            let far = far.map(|at| (at, left.is_some_and(|it| it.get(at) != memory.get(at))));
            outside = far.max_by_key(|(_, is_changed)| *is_changed);
        }
        for (operand, &value) in form.operands.iter().zip(&operands) {
            if let Some(register) = operand.register() {
                let filled = self.description.filled_bits(Output::Register(operand.sort, register));
                before.set_register(architecture, register, filled, value);
            }
        }
        let fields = self.meaning.fields.iter().map(|&it| bits(&values, it));
        let assembly =
            form.assembly.as_ref()?.render(&operands, &fields.collect::<Option<Vec<_>>>()?);
        let is_known_to_differ = values.truth(self.meaning.is_known_to_differ) == Some(true);
        Some(Case {
            assembly,
            operands,
            before,
            expected,
            memory: after,
            touched,
            outside,
            unreadable,
            is_known_to_differ,
        })
    }
}

impl Description {
    /// The bits of its register that a value decides: its own, and any zeros above them.
    pub(crate) fn filled_bits(&self, value: Output) -> u32 {
        let Output::Register(sort, register) = value else { return 0 };
        let extended = self.zero_extended.get(&bits_of(sort)).copied();
        extended.filter(|_| matches!(register, Register::General(_))).unwrap_or(bits_of(sort))
    }
}

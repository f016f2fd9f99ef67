//! The cases of one form: operands, the record that holds them, and what the model expects.
//!
//! A register has noise above its operand. An access to memory is steered into a window of noise
//! by the choice of its base, often up against an unreadable page, so that a wider one faults.

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use rule_lang::{Bits, Evaluation, Memory, Model, Op, Refinement, Sort, TermId, Terms, Value};

use super::VALUES;
use super::values::{self, Immediates};
use crate::Description;
use crate::architecture::Register;
use crate::form::{Form, Meaning, Output, Storage, bits_of};
use crate::harness::record::{REGION, REGION_BYTES, Record, WINDOW_BYTES, Word};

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
}

impl Case {
    /// Whether the model says all that the instruction does here.
    pub(super) fn is_specified(&self) -> bool {
        self.expected != Expected::AnyValue && self.memory.is_some()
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
    addresses: Vec<TermId>,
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
    let boundaries: Vec<_> = boundaries.collect();
    let combinations = boundaries.iter().fold(1, |all: usize, it| all.saturating_mul(it.len()));
    let literals = values::literals(&subject.terms);

    // The same values in every run, whatever else the description has.
    let seed = form.written.bytes().fold(0, |seed: u64, it| seed.wrapping_mul(31) ^ u64::from(it));
    let random = &mut Rng::with_seed(seed);
    let base = subject.base(random)?;
    let (mut cases, mut compared) = (Vec::new(), 0);
    for draw in 0..VALUES * DRAWS_A_VALUE {
        let mut operands = Vec::new();
        let mut digits =
            if combinations > BOUNDARY_CASES { random.usize(..combinations) } else { draw };
        for ((operand, pool), boundaries) in form.operands.iter().zip(&pools).zip(&boundaries) {
            operands.push(match pool {
                _ if draw < combinations.min(BOUNDARY_CASES) => {
                    boundaries[digits % boundaries.len()]
                }
                Some(pool) => pool.all[random.usize(..pool.all.len())],
                None if random.u8(..4) == 0 => values::draw(operand.sort, &literals, random),
                None => values::draw(operand.sort, &operands, random),
            });
            digits /= boundaries.len();
        }
        // A register is compared with an immediate, and can follow it where that cannot follow.
        if let ([first, .., last], [None, .., Some(_)]) = (&mut operands[..], &pools[..])
            && draw >= combinations.min(BOUNDARY_CASES)
        {
            *first = values::draw(form.operands[0].sort, &[*last], random);
        }
        let Some(case) = subject.case(operands, base, random) else { continue };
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

fn bits(values: &Evaluation, term: TermId) -> Option<u128> {
    if let Value::Bits(bits) = values.value(term)? { bits.to_u128() } else { None }
}

impl<'a> Subject<'a> {
    fn new(description: &'a Description, form: &'a Form, model: &Model) -> Result<Self, String> {
        let mut terms = Terms::new(model.address_bits(), 8);
        let meaning = form.meaning(model, &mut terms).map_err(|error| error.to_string())?;
        let (computation, value) = (&meaning.computation, meaning.computation.value);
        let own: Vec<_> = computation.effects.terms().chain([value]).collect();
        let accesses = terms.reachable(&own).into_iter();
        let accesses = accesses.filter(|&it| matches!(terms.op(it), Op::Select | Op::Store));
        let addresses: Vec<_> = accesses.map(|it| terms.args(it)[1]).collect();
        let ending = Refinement::new(&mut terms.clone(), computation, computation, None);
        let ending = ending.expect("a value has its own sort").endings[0];
        let bits = match form.result.sort() {
            Sort::Float(_) => Some(terms.float_bits(value).expect("a register's float has bits")),
            Sort::Memory => None,
            _ => Some(value),
        };
        let memory = (!addresses.is_empty()).then(|| computation.effects.final_memory(&mut terms));
        let (trap, poison) = (ending.trap, ending.poison);
        Ok(Self { description, form, terms, meaning, trap, poison, bits, memory, addresses })
    }

    fn evaluate(&self, operands: &[u128], memory: &Memory) -> Evaluation {
        let variables = self.terms.variables().iter().zip(operands);
        let values =
            variables.map(|(it, &value)| Value::Bits(Bits::new(bits_of(it.sort()), value)));
        let values = rule_lang::evaluate(&self.terms, &Vec::from_iter(values), memory);
        values.expect("each variable has a value")
    }

    fn address(&self, operands: &[u128], term: TermId) -> Option<u64> {
        bits(&self.evaluate(operands, &Memory::filled(0)), term).map(|it| it as u64)
    }

    /// If it touches memory: an operand, and an address that moves with it byte for byte.
    fn base(&self, random: &mut Rng) -> Result<Option<(usize, TermId)>, String> {
        if self.addresses.is_empty() {
            return Ok(None);
        }
        let operands: Vec<_> = self.form.operands.iter().map(|_| random.u64(..).into()).collect();
        let step = random.u64(..);
        let moves = |&(at, address): &(usize, TermId)| {
            let mut moved: Vec<u128> = operands.clone();
            moved[at] = (moved[at] as u64).wrapping_add(step).into();
            let expected = self.address(&operands, address).map(|it| it.wrapping_add(step));
            expected.is_some() && expected == self.address(&moved, address)
        };
        let bases = self.form.operands.iter().enumerate().filter(|(_, operand)| {
            matches!(
                (operand.sort, operand.register()),
                (Sort::Bits(64), Some(Register::General(_)))
            )
        });
        let mut pairs = bases.flat_map(|(at, _)| self.addresses.iter().map(move |&it| (at, it)));
        let found = pairs.find(moves).ok_or("no i64 register is the base of its address")?;
        Ok(Some(found))
    }

    /// Chooses the base so that the access falls in a window, and gives the memory, the window's
    /// address and the bytes of it that are touched.
    fn place(
        &self,
        operands: &mut [u128],
        (base, anchor): (usize, TermId),
        random: &mut Rng,
    ) -> Option<(Memory, u64, std::ops::Range<usize>)> {
        const REACH: i64 = WINDOW_BYTES as i64 / 2;
        let values = self.evaluate(operands, &Memory::filled(0));
        let anchor = bits(&values, anchor)? as u64;
        let offsets = self.addresses.iter().filter_map(|&it| bits(&values, it));
        let offsets = offsets.map(|it| (it as u64).wrapping_sub(anchor) as i64);
        let offsets: Vec<_> = offsets.filter(|it| (1 - REACH..REACH).contains(it)).collect();
        let (lowest, highest) = (*offsets.iter().min()?, *offsets.iter().max()?);
        let length = (highest - lowest + 1) as usize;
        let (room, last) = (WINDOW_BYTES - length, REGION + REGION_BYTES - WINDOW_BYTES as u64);
        let (window, at) = match random.u8(..4) {
            0 => (REGION, 0),
            1 => (last, room),
            2 => (REGION, random.usize(..=room) / length * length),
            _ => (last, random.usize(..=room)),
        };
        let start = window + at as u64;
        let shift = start.wrapping_sub(anchor.wrapping_add_signed(lowest));
        operands[base] = (operands[base] as u64).wrapping_add(shift).into();
        let mut memory = Memory::noise(random.u64(..));
        let length_drawn = length.min(16);
        let content = values::draw(Sort::Bits(8 * length_drawn as u32), &[0, 1], random);
        for (address, byte) in (start..).zip(&content.to_le_bytes()[..length_drawn]) {
            memory.set(address, *byte);
        }
        Some((memory, window, at..at + length))
    }

    /// `None` if the immediates cannot be encoded together, or the model does not say whether it traps.
    fn case(
        &self,
        mut operands: Vec<u128>,
        base: Option<(usize, TermId)>,
        random: &mut Rng,
    ) -> Option<Case> {
        let (form, architecture) = (self.form, self.description.architecture);
        let mut before = Record::noise(architecture, random);
        let (memory, window, touched) = match base {
            Some(base) => self.place(&mut operands, base, random)?,
            None => (Memory::filled(0), REGION, 0..0),
        };
        let values = self.evaluate(&operands, &memory);
        values.truth(self.meaning.encodable).filter(|it| *it)?;
        let holds = |term: Option<TermId>| term.map_or(Some(false), |it| values.truth(it));
        let expected = match (self.trap, self.bits) {
            (Some([when, kind]), _) if values.truth(when)? => Expected::Trap(bits(&values, kind)?),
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
            let addresses = self.addresses.iter().filter_map(|&it| Some(bits(&values, it)? as u64));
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
            is_known_to_differ,
        })
    }
}

impl Description {
    /// The bits of its register that a value decides: its own, and any zeros above them.
    pub(super) fn filled_bits(&self, value: Output) -> u32 {
        let Output::Register(sort, register) = value else { return 0 };
        let extended = self.zero_extended.get(&bits_of(sort)).copied();
        extended.filter(|_| matches!(register, Register::General(_))).unwrap_or(bits_of(sort))
    }
}

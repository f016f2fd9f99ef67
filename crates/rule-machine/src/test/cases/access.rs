//! Where a form's access to memory falls, and what it finds there.
//!
//! The access is steered into a window of noise by the choice of its base, often up against an
//! unreadable page, so that a wider one faults. Bytes that the model touches only under a
//! condition are often on that page where the condition fails. The bytes are an operand like any.

use std::ops::Range;

use fastrand::Rng;
use rule_lang::{Evaluation, Memory, Op, Refinement, Sort, TermId, Terms};
use smt_terms::Computation;

use super::{Subject, bits};
use crate::architecture::Register;
use crate::harness::record::{REGION, REGION_BYTES, WINDOW_BYTES};

/// The window at the end of the region.
const LAST_WINDOW: u64 = REGION + REGION_BYTES - WINDOW_BYTES as u64;

/// The bytes of the widest value that is drawn. A wider access has it again and again.
const VALUE_BYTES: usize = 16;

/// A byte that a form may load or store.
pub(super) struct Byte {
    address: TermId,
    /// When it does. `None` is always.
    when: Option<TermId>,
}

/// How a form reaches memory.
pub(super) struct Access {
    /// The operand with which `anchor` moves, byte for byte.
    pub(super) base: usize,
    anchor: TermId,
    /// That of the bytes, as one value.
    pub(super) sort: Sort,
    /// For each operand, whether an address is computed from it.
    pub(super) is_in_address: Vec<bool>,
}

/// The memory of one case.
pub(super) struct Placed {
    pub(super) memory: Memory,
    pub(super) window: u64,
    /// The bytes of the window that the model touches.
    pub(super) touched: Range<usize>,
    /// An address on an unreadable page, which the model has but does not touch for these operands.
    pub(super) unreadable: Option<u64>,
}

impl Byte {
    /// Those of `computation`.
    pub(super) fn all(terms: &mut Terms, computation: &Computation) -> Vec<Self> {
        let own: Vec<_> = computation.effects.terms().chain([computation.value]).collect();
        let accesses = terms.reachable(&own).into_iter();
        let accesses = accesses.filter(|&it| matches!(terms.op(it), Op::Select | Op::Store));
        let addresses: Vec<_> = accesses.map(|it| terms.args(it)[1]).collect();
        // A replacement may load just the bytes that its pattern touches.
        let when = |terms: &mut Terms, address: TermId| {
            let args = [terms.build(Op::Mem, &[]).into(), address.into()];
            let load = Computation::apply(terms, Op::Select, &args).expect("it is an address");
            let load = Computation { value: computation.value, ..load };
            Refinement::new(terms, computation, &load, None).expect("it is one value").accesses
        };
        // Each term of the arena is evaluated for each case, so only a conditional byte adds any.
        let scratch = &mut terms.clone();
        let byte = |address| Self {
            address,
            when: when(scratch, address).and_then(|_| when(terms, address)),
        };
        addresses.into_iter().map(byte).collect()
    }

    /// Its address, unless the model certainly leaves it alone.
    pub(super) fn touched(&self, values: &Evaluation) -> Option<u64> {
        let is_skipped = self.when.is_some_and(|it| values.truth(it) == Some(false));
        bits(values, self.address).filter(|_| !is_skipped).map(|it| it as u64)
    }
}

impl Subject<'_> {
    fn address(&self, operands: &[u128], term: TermId) -> Option<u64> {
        bits(&self.evaluate(operands, &Memory::filled(0)), term).map(|it| it as u64)
    }

    /// The first address and the length of the bytes around `anchor`.
    fn extent(&self, operands: &[u128], anchor: TermId) -> Option<(u64, usize)> {
        const REACH: i64 = WINDOW_BYTES as i64 / 2;
        let values = self.evaluate(operands, &Memory::filled(0));
        let anchor = bits(&values, anchor)? as u64;
        let offsets = self.bytes.iter().filter_map(|it| bits(&values, it.address));
        let offsets = offsets.map(|it| (it as u64).wrapping_sub(anchor) as i64);
        let offsets: Vec<_> = offsets.filter(|it| (1 - REACH..REACH).contains(it)).collect();
        let (lowest, highest) = (*offsets.iter().min()?, *offsets.iter().max()?);
        Some((anchor.wrapping_add_signed(lowest), (highest - lowest + 1) as usize))
    }

    /// `None` if it touches no memory.
    pub(super) fn access(&self, random: &mut Rng) -> Result<Option<Access>, String> {
        if self.bytes.is_empty() {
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
        let addresses: Vec<_> = self.bytes.iter().map(|it| it.address).collect();
        let mut pairs = bases.flat_map(|(at, _)| addresses.iter().map(move |&it| (at, it)));
        let (base, anchor) =
            pairs.find(moves).ok_or("no i64 register is the base of its address")?;

        let (_, length) = self.extent(&operands, anchor).expect("the anchor has a value");
        let width = 8 * length.min(VALUE_BYTES) as u32;
        let sorts = self.form.operands.iter().map(|it| it.sort).chain([self.form.result.sort()]);
        let mut floats = sorts.filter(|it| matches!(it, Sort::Float(it) if it.bits() == width));
        let read = self.terms.reachable(&addresses);
        let is_in_address = self.terms.variables().iter().map(|it| read.contains(&it.term()));
        Ok(Some(Access {
            base,
            anchor,
            sort: floats.next().unwrap_or(Sort::Bits(width)),
            is_in_address: is_in_address.collect(),
        }))
    }

    /// Chooses the base so that the access falls in a window, and finds `content` there.
    pub(super) fn place(
        &self,
        operands: &mut [u128],
        access: &Access,
        content: u128,
        random: &mut Rng,
    ) -> Option<Placed> {
        let (first, length) = self.extent(operands, access.anchor)?;
        let (base, noise) = (operands[access.base] as u64, random.u64(..));
        let move_to = |operands: &mut [u128], start: u64| {
            operands[access.base] = base.wrapping_add(start.wrapping_sub(first)).into();
            let mut memory = Memory::noise(noise);
            let bytes = content.to_le_bytes().into_iter().cycle().take(length);
            (start..).zip(bytes).for_each(|(address, byte)| memory.set(address, byte));
            memory
        };
        // Those of the bytes from `start` that the model touches.
        let touched = |operands: &[u128], memory: &Memory, start: u64| {
            let values = self.evaluate(operands, memory);
            let offsets = self.bytes.iter().filter_map(|it| it.touched(&values));
            let offsets = offsets.map(|it| it.wrapping_sub(start));
            let offsets: Vec<_> = offsets.filter(|it| *it < length as u64).collect();
            offsets.iter().min().zip(offsets.iter().max()).map_or(0..0, |(a, b)| *a..b + 1)
        };

        let room = WINDOW_BYTES - length;
        let (window, at) = match random.u8(..4) {
            0 => (REGION, 0),
            1 => (LAST_WINDOW, room),
            2 => (REGION, random.usize(..=room) / length * length),
            _ => (LAST_WINDOW, random.usize(..=room)),
        };
        let start = window + at as u64;
        if self.bytes.iter().any(|it| it.when.is_some()) && random.bool() {
            let memory = move_to(operands, start);
            let taken = touched(operands, &memory, start);
            let (count, end) = ((taken.end - taken.start) as usize, REGION + REGION_BYTES);
            let edges = [
                (taken.start > 0).then(|| (REGION - taken.start, REGION, 0, REGION - 1)),
                (taken.end < length as u64)
                    .then(|| (end - taken.end, LAST_WINDOW, WINDOW_BYTES - count, end)),
            ];
            let edges: Vec<_> = edges.into_iter().flatten().collect();
            if let Some((start, window, at, unreadable)) = random.choice(edges) {
                let memory = move_to(operands, start);
                // The condition may read the address.
                if touched(operands, &memory, start) == taken {
                    let (touched, unreadable) = (at..at + count, Some(unreadable));
                    return Some(Placed { memory, window, touched, unreadable });
                }
            }
        }
        let memory = move_to(operands, start);
        Some(Placed { memory, window, touched: at..at + length, unreadable: None })
    }
}

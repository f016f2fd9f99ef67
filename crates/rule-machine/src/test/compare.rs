//! Comparing what the machine did with what the model expects, and saying how they differ.

use rule_lang::{Float, Sort};

use super::Difference;
use super::cases::{Case, Expected};
use crate::Description;
use crate::architecture::Register;
use crate::form::{Form, Output, bits_of};
use crate::harness::SIGNALS;
use crate::harness::record::{Record, Word, mask};

/// One case after its run.
pub(super) struct Run<'a> {
    pub(super) description: &'a Description,
    pub(super) form: &'a Form,
    pub(super) case: &'a Case,
    pub(super) after: &'a Record,
}

impl Run<'_> {
    pub(super) fn signal(&self) -> u64 {
        self.after.word(Word::Signal)
    }

    /// The bits of the result, with any that must be zero above it.
    fn result(&self) -> Option<u128> {
        let Output::Register(_, register) = self.form.result else { return None };
        let whole = self.after.register(self.description.architecture, register);
        Some(whole & mask(self.description.filled_bits(self.form.result)))
    }

    fn memory_agrees(&self) -> bool {
        self.case.memory.as_ref().is_none_or(|it| it == self.after.memory())
            && self.case.outside.is_none_or(|(_, is_changed)| !is_changed)
    }

    pub(super) fn agrees(&self) -> bool {
        let ends_alike = match (self.case.expected, self.signal(), self.form.result.sort()) {
            (Expected::Anything, ..) => return true,
            (Expected::Trap(kind), signal @ 1.., _) => {
                self.description.traps.get(&kind).is_none_or(|it| *it == signal)
            }
            (Expected::Trap(_), ..) | (_, 1.., _) => false,
            (Expected::Bits(bits), ..) => self.result() == Some(bits),
            (Expected::AnyNan, _, Sort::Float(format)) => {
                self.result().is_some_and(|it| Float::from_bits(format, it).is_nan())
            }
            (Expected::AnyNan, ..) => false,
            (Expected::Stored | Expected::AnyValue, ..) => true,
        };
        ends_alike && self.memory_agrees()
    }

    /// This run as the example of `count` that differ.
    pub(super) fn difference(&self, count: usize) -> Difference {
        let Run { description, form, case, after } = self;
        let architecture = description.architecture;
        let operands = form.operands.iter().zip(&case.operands).map(|(operand, &value)| {
            let Some(register) = operand.register() else {
                return (operand.name.clone(), (value as i128).to_string());
            };
            let mut shown = shown(operand.sort, value);
            let whole = case.before.register(architecture, register);
            if let Some(name) = architecture.register(register, None).filter(|_| whole != value) {
                shown += &format!(", in {name} = {whole:#x}");
            }
            (operand.name.clone(), shown)
        });
        let mut operands: Vec<_> = operands.collect();
        let window = case.before.word(Word::Window);
        let bytes = |memory: &[u8], range: std::ops::Range<usize>| {
            let hex: Vec<_> = memory[range.clone()].iter().map(|it| format!("{it:02x}")).collect();
            format!("{} at {:#x}", hex.join(" "), window + range.start as u64)
        };
        if !case.touched.is_empty() {
            operands.push(("memory".into(), bytes(case.before.memory(), case.touched.clone())));
        }
        operands.extend(case.unreadable.map(|it| ("unreadable memory".into(), format!("{it:#x}"))));

        let sort = form.result.sort();
        let signal =
            |number: u64| SIGNALS.iter().find(|it| it.0 == number).map_or("a signal", |it| it.1);
        let mut model = match case.expected {
            Expected::Trap(kind) => match description.traps.get(&kind) {
                Some(number) => format!("a trap of kind {kind}, {}", signal(*number)),
                None => format!("a trap of kind {kind}"),
            },
            Expected::Bits(bits) => shown(sort, bits),
            Expected::AnyNan => "a NaN".into(),
            Expected::Stored => "no trap".into(),
            Expected::AnyValue => "some value".into(),
            Expected::Anything => "some value or a trap".into(),
        };
        let mut machine = match (self.signal(), self.result(), form.result) {
            (number @ 1.., ..) => format!("a trap, {}", signal(number)),
            (_, Some(bits), Output::Register(_, Register::General(_)))
                if bits > mask(bits_of(sort)) =>
            {
                let filled = description.filled_bits(form.result);
                format!("{bits:#x}, which is no {sort} with zeros up to {filled} bits")
            }
            (_, Some(bits), _) => shown(sort, bits),
            (_, None, _) => "no trap".into(),
        };
        let left = case.memory.as_deref().unwrap_or(after.memory());
        let differs = |at: &usize| left[*at] != after.memory()[*at];
        if let (Some(first), Some(last)) =
            ((0..left.len()).find(differs), (0..left.len()).rfind(differs))
        {
            model += &format!(", and leaves {}", bytes(left, first..last + 1));
            machine += &format!(", and leaves {}", bytes(after.memory(), first..last + 1));
        }
        if let Some((address, _)) = case.outside {
            model += &format!(", and touches {address:#x}, outside the memory of the test");
        }
        Difference {
            place: form.place.clone(),
            form: form.written.clone(),
            count,
            assembly: case.assembly.clone(),
            operands,
            model,
            machine,
            known: form.known.as_ref().filter(|_| case.is_known_to_differ).map(|it| it.why.clone()),
        }
    }
}

fn shown(sort: Sort, bits: u128) -> String {
    let (width, digits) = (bits_of(sort), bits_of(sort).div_ceil(4) as usize);
    let value = match sort {
        Sort::Float(format) => format!("{:?}", Float::from_bits(format, bits).to_f64()),
        _ if width == 1 => bits.to_string(),
        _ => ((bits << (128 - width)) as i128 >> (128 - width)).to_string(),
    };
    format!("0x{bits:0digits$x} ({value}, {sort})")
}

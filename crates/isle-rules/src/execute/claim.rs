//! What must hold for a replacement to stand for its pattern.

use smt_terms::TermId;

use super::instructions::ill_typed;
use super::{Flow, Machine, unsupported};
use crate::floats::Floats;
use crate::instruction::Kind;
use crate::value::{Control, Side, Val};

/// In the model of a block, this bit says that it only traps, and the low byte gives the code.
const JUST_TRAPS: u32 = 63;

impl Machine<'_> {
    pub(super) fn side_of(&mut self, node: usize) -> Side {
        let is_in_skeleton = self.nodes[node].instruction.is_some_and(|it| it.is_in_skeleton());
        let skeleton = if is_in_skeleton { vec![node] } else { Vec::new() };
        self.side(skeleton, self.nodes[node].ty.map(|_| node))
    }

    /// The first trap counts, and a jump to a block that only traps is that trap.
    fn side(&mut self, skeleton: Vec<usize>, value: Option<usize>) -> Side {
        let builder = &mut self.path.builder;
        let target = skeleton.last().and_then(|last| self.nodes[*last].control.target);
        let at_target = target.map(|target| {
            let flag = builder.extract(target, JUST_TRAPS, JUST_TRAPS);
            [builder.equals(flag, 1), builder.extract(target, 7, 0)]
        });
        let traps = skeleton.iter().filter_map(|it| self.nodes[*it].control.trap).chain(at_target);
        let trap = traps.reduce(|[first, code], [later, other]| {
            [builder.or(first, later), builder.ite(first, code, other)]
        });
        Side { skeleton, value, control: Control { trap, target } }
    }

    /// What the value of a rule's right side puts in the place of `root`.
    pub(super) fn replacement(&mut self, root: usize, result: Val) -> Flow<Side> {
        use Val::Node;
        let (variant, fields) = match result {
            Val::Variant(variant, fields) => (variant, fields),
            other => ("RemoveWithVal".into(), vec![other]),
        };
        let pattern = self.nodes[root].clone();
        Ok(match (&*variant, &fields[..]) {
            ("Remove", []) => Side::default(),
            ("RemoveWithVal", &[Node(value)]) => self.side(Vec::new(), Some(value)),
            ("Replace", &[Node(inst)]) => self.side_of(inst),
            ("ReplaceWithVal", &[Node(inst), Node(value)]) => self.side(vec![inst], Some(value)),
            ("ReplaceWithTwo", &[Node(first), Node(second)]) => {
                if self.ends_block(&[first])
                    || [first, second].iter().any(|it| self.nodes[*it].ty.is_some())
                {
                    return ill_typed(
                        "of two instructions, the first ends the block or one has a result".into(),
                    );
                }
                self.side(vec![first, second], None)
            }
            ("ReplaceBranchCond", [condition]) => {
                let Some(instruction) = pattern.instruction.filter(|it| it.is_conditional()) else {
                    return ill_typed("the instruction has no condition to replace".into());
                };
                let operands = [condition].into_iter().chain(&pattern.operands[1..]);
                let changed = self.make(instruction, operands.cloned().collect())?;
                self.side_of(changed)
            }
            _ => return unsupported(&variant, "has no meaning"),
        })
    }

    fn ends_block(&self, skeleton: &[usize]) -> bool {
        let last = skeleton.last().and_then(|last| self.nodes[*last].instruction);
        last.is_some_and(|it| it.kind == Kind::Terminator)
    }

    /// One claim for each lane, and one for traps and branches.
    pub(super) fn claims(&mut self, pattern: &Side, replacement: &Side) -> Flow<Vec<TermId>> {
        let sides = [pattern, replacement];
        let [own, theirs] = sides.map(|side| side.value.and_then(|it| self.nodes[it].ty));
        if own != theirs {
            let [own, theirs] =
                [own, theirs].map(|ty| ty.map_or("no value".into(), |it| it.to_string()));
            return ill_typed(format!("the pattern gives {own}, and the replacement {theirs}"));
        }
        if self.ends_block(&pattern.skeleton) != self.ends_block(&replacement.skeleton) {
            return ill_typed("only one of the pattern and the replacement ends the block".into());
        }
        let mut agreements = match (pattern.value, replacement.value) {
            (Some(own), Some(theirs)) => self.same_lanes(own, theirs),
            _ => Vec::new(),
        };
        let builder = &mut self.path.builder;
        if let (Some(own), Some(theirs)) = (pattern.control.target, replacement.control.target) {
            agreements.push(builder.equal(own, theirs));
        }
        let never = [builder.terms.boolean(false), builder.number(8, 0)];
        let [[traps, code], [also, other]] = sides.map(|side| side.control.trap.unwrap_or(never));
        let mut claims: Vec<_> = agreements.into_iter().map(|it| builder.or(traps, it)).collect();
        if sides.iter().any(|side| side.control.trap.is_some()) || claims.is_empty() {
            let (goes_on, same_code) = (builder.not(traps), builder.equal(code, other));
            let (together, alike) = (builder.equal(traps, also), builder.or(goes_on, same_code));
            claims.push(builder.and(together, alike));
        }
        Ok(claims)
    }

    /// The bits must be the same, except that arithmetic may give any quiet NaN.
    fn same_lanes(&mut self, pattern: usize, replacement: usize) -> Vec<TermId> {
        let (own, theirs) = (&self.nodes[pattern], &self.nodes[replacement]);
        let builder = &mut self.path.builder;
        let Some(fixed) = &own.fixed_nans else {
            return own
                .lanes
                .iter()
                .zip(&theirs.lanes)
                .map(|(a, b)| builder.equal(*a, *b))
                .collect();
        };
        let lanes = fixed.iter().zip(theirs.fixed_nans.as_ref().unwrap_or(&theirs.lanes));
        let agrees = |(&a, &b): (&TermId, &TermId)| {
            let (equal, width) = (builder.equal(a, b), builder.width(a));
            let Some(mut floats) = Floats::of(builder, width) else { return equal };
            let (is_nan, is_quiet) = (floats.is_nan(a), floats.is_quiet_nan(b));
            let both = builder.and(is_nan, is_quiet);
            builder.or(equal, both)
        };
        lanes.map(agrees).collect()
    }
}

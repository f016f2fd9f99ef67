//! CLIF instructions: matched in a pattern, made in a replacement, and computed lane by lane.

use cranelift_isle::sema::Pattern;
use smt_terms::{Op, Sort, TermId};

use super::{Flow, Frame, Machine, Stop, own_name, unsupported};
use crate::case::Ending;
use crate::floats::Floats;
use crate::instruction::{Instruction, Kind, Operand};
use crate::spec::Slot;
use crate::types::Type;
use crate::value::{Control, Node, Val};

/// The size of each `Constant` that one of Cranelift's helpers makes.
const MADE_CONSTANT_BYTES: u32 = 16;

pub(super) fn ill_typed<T>(message: String) -> Flow<T> {
    Err(Stop::Ends(Ending::IllTyped(message)))
}

impl<'a> Machine<'a> {
    /// Each admitted type in turn. If there are several, it goes into the instance's name.
    pub(super) fn pick_type(&mut self, user: &str, admits: impl Fn(Type) -> bool) -> Flow<Type> {
        let types: Vec<Type> = Type::ALL.into_iter().filter(|ty| admits(*ty)).collect();
        let count = types.len();
        let ty = *types.get(self.choices.choose(count.max(1))).ok_or(Stop::NoMatch)?;
        if count > 1 {
            self.types.push(format!("{user} {ty}").trim_start().into());
        }
        Ok(ty)
    }

    /// A value that the pattern says nothing of.
    pub(super) fn input(&mut self, ty: Type) -> usize {
        let lanes = (0..ty.lanes).map(|_| self.path.fresh(Sort::Bits(ty.lane_bits))).collect();
        let (operands, control) = (Vec::new(), Control::default());
        self.push(Node {
            instruction: None,
            operands,
            ty: Some(ty),
            lanes,
            fixed_nans: None,
            control,
        })
    }

    fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The node for what a pattern has made of a value or an instruction.
    pub(super) fn node(&mut self, value: Val, term: &str) -> Flow<usize> {
        match value {
            Val::AnyValue(ty) => Ok(self.input(ty)),
            Val::Node(node) => Ok(node),
            _ => unsupported(term, "is given no instruction that we know"),
        }
    }

    /// Assumes that two nodes of one type have the same value.
    pub(super) fn unite(&mut self, old: usize, new: usize) {
        for lane in 0..self.nodes[old].lanes.len() {
            self.path.assume_equal(self.nodes[old].lanes[lane], self.nodes[new].lanes[lane]);
        }
        // So that an example shows how the value is made.
        let Node { instruction, operands, .. } = self.nodes[new].clone();
        if self.nodes[old].instruction.is_none() && !crate::clif::uses(&self.nodes, new, old) {
            (self.nodes[old].instruction, self.nodes[old].operands) = (instruction, operands);
        }
    }

    fn type_of(&self, value: &Val) -> Option<Type> {
        match *value {
            Val::AnyValue(ty) => Some(ty),
            Val::Node(node) => self.nodes[node].ty,
            _ => None,
        }
    }

    /// The extractors that look into the e-graph, which no spec can do.
    pub(super) fn extract_node(
        &mut self,
        name: &str,
        args: &'a [Pattern],
        value: Val,
        frame: &mut Frame,
    ) -> Flow {
        let instructions = &self.release.instructions;
        let made = match (name, args, self.type_of(&value)) {
            ("value_type", [pattern], Some(ty)) => {
                self.pattern(pattern, Val::Type(ty), frame)?;
                return Ok(value);
            }
            (
                "inst_data_value_tupled" | "inst_data_tupled",
                [Pattern::Term(_, inner, args)],
                Some(ty),
            ) if self.term(*inner).1 == "iconst_sextend_etor" && args.len() == 2 => {
                let Some(&iconst) = instructions.get("iconst") else {
                    return unsupported("iconst", "has no meaning");
                };
                self.is_result(iconst, ty).then_some(()).ok_or(Stop::NoMatch)?;
                self.pattern(&args[0], Val::Type(ty), frame)?;
                let immediate = self.constant_of(ty);
                let low = self.path.builder.resize(immediate, ty.bits(), false);
                let signed = self.path.builder.resize(low, 64, true);
                self.pattern(&args[1], Val::Term(signed), frame)?;
                self.compute(iconst, Some(ty), vec![Val::Term(immediate)])?
            }
            ("uextend_maybe_etor" | "sextend_maybe_etor", [outer, inner], Some(ty)) => {
                let extension = instructions.get(&name[.."uextend".len()]);
                match extension.filter(|_| self.choices.choose(2) == 1) {
                    Some(&extension) => self.match_instruction(extension, Some(ty), args, frame)?,
                    None => {
                        self.pattern(outer, Val::Type(ty), frame)?;
                        return self.pattern(inner, value, frame);
                    }
                }
            }
            (_, _, ty) => match (instructions.get(name), &value) {
                (Some(&it), Val::AnyInst) => {
                    let ty = it.results.map(|admits| self.pick_type("", admits)).transpose()?;
                    return self.match_instruction(it, ty, args, frame).map(Val::Node);
                }
                (Some(&it), _) if args.len() > it.operands.len() => {
                    self.match_instruction(it, ty, args, frame)?
                }
                (Some(_), _) => return unsupported(name, "is matched against a known instruction"),
                (None, _) => return unsupported(name, "has no meaning"),
            },
        };
        // That a value is made otherwise would have to lead to the next rule.
        if self.fallbacks > 0 {
            let why = "a term that looks into a value must be `multi`";
            return Err(Stop::Ends(Ending::Invalid(why.into())));
        }
        if let Val::Node(old) = value {
            self.unite(old, made);
            return Ok(value);
        }
        Ok(Val::Node(made))
    }

    fn is_result(&self, instruction: Instruction, ty: Type) -> bool {
        instruction.results.is_some_and(|admits| admits(ty))
    }

    /// Any immediate of an `iconst` of this type.
    fn constant_of(&mut self, ty: Type) -> TermId {
        let bits =
            self.path.fresh(Sort::Bits(if self.release.masks_constants { ty.bits() } else { 64 }));
        self.path.builder.resize(bits, 64, false)
    }

    /// Any `Constant` of the pool that has this type's size, with any bits above it. Being a variable
    /// of its own, it cannot be taken for one that a helper makes of its bytes.
    fn pooled_of(&mut self, ty: Type) -> TermId {
        let constant = self.path.fresh(Sort::Bits(MADE_CONSTANT_BYTES * u8::BITS));
        self.pooled.push((constant, ty.bits() / u8::BITS));
        constant
    }

    fn bytes_of(&self, constant: TermId) -> u32 {
        let matched = self.pooled.iter().find(|(it, _)| *it == constant);
        matched.map_or(MADE_CONSTANT_BYTES, |(_, bytes)| *bytes)
    }

    fn match_instruction(
        &mut self,
        instruction: Instruction,
        result: Option<Type>,
        mut args: &'a [Pattern],
        frame: &mut Frame,
    ) -> Flow<usize> {
        let name = instruction.name;
        if result.is_some_and(|ty| !self.is_result(instruction, ty)) {
            return Err(Stop::NoMatch);
        }
        if let (Some(ty), true) = (result, args.len() > instruction.operands.len()) {
            self.pattern(&args[0], Val::Type(ty), frame)?;
            args = &args[1..];
        }
        let (mut operands, mut previous) = (Vec::new(), None);
        for (operand, pattern) in instruction.operands.iter().zip(args) {
            let any = match (operand, result, self.sort(pattern.ty())) {
                (Operand::Immediate("Imm64"), Some(ty), _) => Val::Term(self.constant_of(ty)),
                (Operand::Immediate("Constant"), Some(ty), _) => Val::Term(self.pooled_of(ty)),
                (Operand::Immediate(_), _, Some(sort)) => Val::Term(self.path.fresh(sort)),
                (Operand::Immediate(_), ..) => self.pick_variant(name, pattern)?,
                _ => {
                    Val::AnyValue(self.pick_type(name, |ty| operand.admits(ty, result, previous))?)
                }
            };
            previous = self.type_of(&any);
            operands.push(match self.pattern(pattern, any, frame)? {
                Val::AnyValue(ty) => Val::Node(self.input(ty)),
                matched => matched,
            });
        }
        self.compute(instruction, result, operands)
    }

    /// Each condition code in turn, unless the pattern names one.
    fn pick_variant(&mut self, user: &str, pattern: &Pattern) -> Flow {
        if let Pattern::Term(_, id, _) = pattern
            && let (term, name) = self.term(*id)
            && term.is_enum_variant()
        {
            return Ok(Val::Variant(own_name(name).into(), Vec::new()));
        }
        let variants = self.variants(pattern.ty());
        if variants.is_empty() || variants.iter().any(|(_, fields)| *fields > 0) {
            return unsupported(self.type_name(pattern.ty()), "is a type with no model");
        }
        let (name, _) = variants[self.choices.choose(variants.len())];
        self.types.push(format!("{user} {name}"));
        Ok(Val::Variant(name.into(), Vec::new()))
    }

    /// A new instruction. `args` starts with the controlling type, unless it is for the skeleton.
    pub(super) fn make(&mut self, instruction: Instruction, mut args: Vec<Val>) -> Flow<usize> {
        let name = instruction.name;
        let result = match args.first() {
            Some(&Val::Type(_)) if instruction.is_in_skeleton() => {
                return unsupported(name, "can trap, and is made as a pure value");
            }
            Some(&Val::Type(control)) => {
                args.remove(0);
                let result =
                    instruction.result_of(control).filter(|ty| self.is_result(instruction, *ty));
                Some(
                    result
                        .map_or_else(|| ill_typed(format!("there is no `{name}.{control}`")), Ok)?,
                )
            }
            first => {
                first.and_then(|it| self.type_of(it)).filter(|_| instruction.results.is_some())
            }
        };
        let mut previous = None;
        for (operand, arg) in instruction.operands.iter().zip(&args) {
            let ty = self.type_of(arg);
            let fits = |ty| {
                operand.admits(ty, result, previous)
                    && result.is_none_or(|it| self.is_result(instruction, it))
            };
            if ty.is_some_and(|ty| !fits(ty)) {
                let given: Vec<_> =
                    args.iter().filter_map(|it| Some(self.type_of(it)?.to_string())).collect();
                let result = result.map(|ty| format!(" that gives {ty}")).unwrap_or_default();
                return ill_typed(format!("no `{name}`{result} takes {}", given.join(" and ")));
            }
            previous = ty;
        }
        if let ([Operand::Immediate("Constant")], &[Val::Term(constant)], Some(ty)) =
            (instruction.operands, &args[..], result)
            && let bytes = self.bytes_of(constant)
            && bytes * u8::BITS != ty.bits()
        {
            return ill_typed(format!("`{name}.{ty}` is given {bytes} bytes"));
        }
        self.compute(instruction, result, args)
    }

    /// The node of a well-typed instruction. What its spec says beyond its value must be proved.
    fn compute(
        &mut self,
        instruction: Instruction,
        ty: Option<Type>,
        mut operands: Vec<Val>,
    ) -> Flow<usize> {
        let Instruction { name, kind, .. } = instruction;
        for operand in &mut operands {
            let Val::Term(term) = operand else { continue };
            *term = self.path.resolved(&[*term])[0];
            if let ("iconst", Some(ty), false) = (name, ty, self.release.masks_constants) {
                let low = self.path.builder.resize(*term, ty.bits(), false);
                *term = self.path.builder.resize(low, 64, false);
            }
        }
        let spec_type = ty.map(|ty| match kind {
            Kind::Whole => ty,
            Kind::Comparison => Type::I8,
            _ => ty.lane(),
        });
        let lane_types = operands.iter().filter_map(|it| self.type_of(it)).map(Type::lane);
        let is_modelled = lane_types.chain(spec_type).all(|it| {
            !it.is_vector()
                && if it.is_float { matches!(it.bits(), 32 | 64) } else { it.bits() <= 64 }
        });
        let count = ty.filter(|_| kind != Kind::Whole).map_or(1, |ty| ty.lanes as usize);
        let (mut lanes, mut inputs, mut control) = (Vec::new(), Vec::new(), Control::default());
        for lane in 0..count {
            let lane = if kind == Kind::WidenHigh { lane + count } else { lane };
            let args = operands.iter().map(|operand| match *operand {
                Val::Node(node) => {
                    Val::Term(self.nodes[node].lanes[lane % self.nodes[node].lanes.len()])
                }
                ref other => other.clone(),
            });
            let args: Vec<Val> = spec_type.map(Val::Type).into_iter().chain(args).collect();
            let terms =
                args.iter().filter_map(|it| if let Val::Term(it) = it { Some(*it) } else { None });
            inputs.push(terms.collect::<Vec<_>>());
            let result = spec_type
                .map_or(Slot::Known(Val::Int(0)), |it| Slot::Open(Some(Sort::Bits(it.bits()))));
            let slots = args.into_iter().map(Slot::Known).chain([result]).collect();
            let relation = self.relate(name, is_modelled, slots, false)?;
            self.require(relation.matched, || {
                Ending::unsupported(name, "has a spec that does not cover these operands")
            })?;
            self.require(relation.rest, || match name {
                "iconst" => Ending::IllTyped("an `iconst` has bits set above its type".into()),
                _ => Ending::unsupported(name, "has a spec that gives no result for some operands"),
            })?;
            if let Some(&Val::Term(value)) = relation.values.last() {
                lanes.push(value);
            }
            let trap = relation
                .trap
                .map(|when| self.trap_code(instruction, &inputs[0]).map(|code| [when, code]));
            control = Control { trap: trap.transpose()?, target: relation.target };
        }
        let is_complete = match kind {
            Kind::Trapping => control.trap.is_some() && control.target.is_none(),
            Kind::Terminator => control.trap.is_some() != control.target.is_some(),
            _ => control.trap.is_none() && control.target.is_none(),
        };
        if !is_complete {
            return unsupported(
                name,
                "has a spec that does not say rightly whether it traps or branches",
            );
        }
        let mut node =
            Node { instruction: Some(instruction), operands, ty, lanes, fixed_nans: None, control };
        if let Some(ty) = ty {
            node.lanes = self.as_lanes(kind, ty, node.lanes);
            if self.release.specs.of(name, is_modelled).is_some_and(|spec| spec.relaxes_nans()) {
                let any = node
                    .lanes
                    .iter()
                    .zip(&inputs)
                    .map(|(it, inputs)| self.any_nan(name, *it, inputs));
                let any = any.collect();
                node.fixed_nans = Some(std::mem::replace(&mut node.lanes, any));
            }
        }
        Ok(self.push(node))
    }

    /// The lanes of a result, from what the spec gave.
    fn as_lanes(&mut self, kind: Kind, ty: Type, given: Vec<TermId>) -> Vec<TermId> {
        let (builder, bits) = (&mut self.path.builder, ty.lane_bits);
        match kind {
            Kind::Whole => (0..ty.lanes)
                .map(|it| builder.extract(given[0], (it + 1) * bits - 1, it * bits))
                .collect(),
            Kind::Comparison if ty.is_vector() => {
                let [zero, ones] = [0, u128::MAX].map(|it| builder.number(bits, it));
                let mask = |truth| {
                    let is_false = builder.equals(truth, 0);
                    builder.ite(is_false, zero, ones)
                };
                given.into_iter().map(mask).collect()
            }
            _ => given,
        }
    }

    /// `lane`, but if that is a NaN, a quiet one of which nothing more is known.
    fn any_nan(&mut self, name: &str, lane: TermId, inputs: &[TermId]) -> TermId {
        let width = self.path.builder.width(lane);
        let free = self.path.unknown(name, inputs, width);
        let Some(mut floats) = Floats::of(&mut self.path.builder, width) else { return lane };
        let (is_nan, quiet) = (floats.is_nan(lane), floats.canonical_nan());
        let any = self.path.builder.build(Op::BvOr, &[free, quiet]);
        self.path.builder.ite(is_nan, any, lane)
    }

    /// Specs say only whether an instruction traps. A division has no code among its operands.
    fn trap_code(&mut self, instruction: Instruction, operands: &[TermId]) -> Flow<TermId> {
        let last = operands[operands.len() - 1];
        if instruction.operands.last() == Some(&Operand::Immediate("TrapCode")) {
            return Ok(last);
        }
        let mut code = |name| match self
            .helper(name, vec![Slot::Open(Some(Sort::Bits(8)))], false)?
            .values[..]
        {
            [Val::Term(code)] => Ok(code),
            _ => unsupported(name, "has no meaning"),
        };
        let (by_zero, overflow) =
            (code("trap_code_division_by_zero")?, code("trap_code_integer_overflow")?);
        let is_zero = self.path.builder.equals(last, 0);
        Ok(self.path.builder.ite(is_zero, by_zero, overflow))
    }
}

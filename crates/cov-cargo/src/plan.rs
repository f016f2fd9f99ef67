//! What a scout needs to know of a subject, worked out once so that it reads no coverage map.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use cov_exec::Subject;
use cov_map::Region;

use crate::hidden_panics::scout_program;
use crate::literals::Harvest;
use crate::sources::Sources;
use crate::wire::{self, CounterExpr, Gate, Term, Wire};

/// How many of the expressions before a gate may lead to it. The function's entry always does.
const MAX_APPROACHES: usize = 12;
/// A condition is looked for at least this many lines above the region that it guards.
const NEAR_LINES: u32 = 2;
/// And at most this many.
const FAR_LINES: u32 = 12;
/// The nearest tokens of a gate.
const MAX_GATE_TOKENS: usize = 128;

/// The counts that a scout watches, the points that each stands for, and the literals next to each.
/// A clone is cheap.
#[derive(Clone)]
pub struct Plan(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) subject: Subject,
    /// The copy of the subject that its scouts run.
    pub(crate) program: PathBuf,
    pub(crate) encoded: Vec<u8>,
    pub(crate) tokens: Vec<Vec<u8>>,
    /// For each expression, the indices of the points that it reaches. An edge has none.
    pub(crate) points: Vec<Vec<u32>>,
}

impl Plan {
    /// The plan for a subject that [`Project::build`](crate::Project::build) has built.
    pub fn new(subject: &Subject) -> Plan {
        Self::of(subject, false)
    }

    /// The same, for scouts that must tell expected panics from others.
    pub fn expecting_panics(subject: &Subject) -> Plan {
        Self::of(subject, true)
    }

    fn of(subject: &Subject, expects_panics: bool) -> Plan {
        let mut exprs = Vec::new();
        let mut indices = HashMap::new();
        let mut expr_of = |region: &'_ Region| {
            // A region under no root has no points, and one without counters cannot run.
            subject.source(region.file()).filter(|_| !region.terms().is_empty())?;
            Some(*indices.entry(region.terms().to_vec()).or_insert_with_key(|terms| {
                let terms = terms.iter().map(|t| Term { counter: t.counter, factor: t.factor });
                exprs.push(CounterExpr { terms: terms.collect() });
                exprs.len() as u32 - 1
            }))
        };
        let by_region: Vec<Option<u32>> =
            subject.map().regions().iter().map(&mut expr_of).collect();
        let first_edge = exprs.len() as u32;
        let edges = subject.map().edge_counters().iter();
        exprs
            .extend(edges.map(|&counter| CounterExpr { terms: vec![Term { counter, factor: 1 }] }));
        let mut points = vec![Vec::new(); exprs.len()];
        for (region, expr) in by_region.iter().enumerate() {
            if let Some(expr) = *expr {
                points[expr as usize].extend(subject.points_of_region(region));
            }
        }
        let sources = Sources::of(subject);
        let harvest = Harvest::of(&sources);
        let gates = gates(subject, &by_region, &harvest);
        let tokens = harvest.tokens;
        let encoded = wire::Plan { exprs, first_edge, gates, tokens: tokens.clone() }.encode();
        let program = scout_program(subject, &sources, expects_panics).into();
        Plan(Arc::new(Shared { subject: subject.clone(), program, encoded, tokens, points }))
    }

    /// Whether its scouts may run in the copy that aborts at any panic.
    pub fn aborts_at_panics(&self) -> bool {
        self.0.program != self.0.subject.program()
    }
}

impl std::fmt::Debug for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Plan").field("exprs", &self.0.points.len()).finish_non_exhaustive()
    }
}

/// The part of a function that has been walked.
struct Walked {
    file: usize,
    start: (u32, u32),
    /// Each stretch of regions with one expression, and the line of its last region.
    stretches: Vec<(u32, u32)>,
}

/// The map has no control flow, so the order of the source stands in for it.
fn gates(subject: &Subject, by_region: &[Option<u32>], harvest: &Harvest) -> Vec<Gate> {
    let map = subject.map();
    let entries: HashSet<_> =
        map.functions().iter().map(|f| (f.file(), (f.line(), f.column()))).collect();
    let (mut gates, mut open) = (Vec::new(), Vec::<Walked>::new());
    for (region, expr) in map.regions().iter().zip(by_region) {
        let (file, span) = (region.file(), region.span());
        let start = (span.start_line, span.start_column);
        // Nor does it say where a closure ends, but the indentation does.
        let is_over = |inner: &Walked, outer: usize| {
            let left = start.1 < inner.start.1 && outer > 0;
            let sibling = start.1 <= inner.start.1 && entries.contains(&(file, start));
            inner.file != file || left || sibling
        };
        while open.last().is_some_and(|inner| is_over(inner, open.len() - 1)) {
            open.pop();
        }
        if entries.contains(&(file, start)) {
            open.push(Walked { file, start, stretches: Vec::new() });
        }
        let (Some(function), Some(expr)) = (open.last_mut(), *expr) else { continue };
        match function.stretches.last_mut() {
            Some((last, line)) if *last == expr => *line = start.0,
            _ => {
                gates.extend(gate(function, expr, start, &harvest.mentions[file]));
                function.stretches.push((expr, start.0));
            }
        }
    }
    gates
}

fn gate(
    function: &Walked,
    expr: u32,
    start: (u32, u32),
    mentions: &[((u32, u32), u32)],
) -> Option<Gate> {
    let (entry, _) = *function.stretches.first()?;
    let before = || function.stretches.iter().rev();
    // The stretch before this one may be the other arm, and the condition the one before that.
    let condition = before().nth(1).map_or(function.start.0, |&(_, line)| line);
    let first_line =
        condition.clamp(start.0.saturating_sub(FAR_LINES), start.0.saturating_sub(NEAR_LINES));
    let above = &mentions[..mentions.partition_point(|&(place, _)| place < start)];
    let near =
        above.iter().rev().take_while(|((line, _), _)| *line >= first_line.max(function.start.0));
    let mut tokens: Vec<u32> = near.map(|&(_, token)| token).take(MAX_GATE_TOKENS).collect();
    tokens.sort_unstable();
    tokens.dedup();
    let approaches = before().map(|&(expr, _)| expr).take(MAX_APPROACHES).chain([entry]).collect();
    (!tokens.is_empty()).then_some(Gate { expr, approaches, tokens })
}

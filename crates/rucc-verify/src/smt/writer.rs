//! The walk from a goal to the text of its query, which every encoding shares.
//!
//! It declares the variables, names the subterms that are used twice or nest deeply, and notes what
//! to ask for after a `sat`. What a sort and an operator become is left to an [`Encoding`].

use std::collections::HashSet;
use std::fmt::Write;

use easy_smt::{Context, ContextBuilder, SExpr};
use smt_terms::{Op, Sort, TermId, Terms};

use super::query::Query;
use super::values::ValueRequest;
use crate::goal::Goal;

/// A subterm that nests deeper is named, since printers and parsers recurse.
const MAX_INLINE_DEPTH: u32 = 12;

/// A way to write terms for a solver.
pub(crate) trait Encoding {
    /// The logic of a query about these terms.
    fn logic(&self, terms: &Terms, used: &[TermId]) -> &'static str;

    fn sort(&self, terms: &Terms, sort: Sort) -> String;

    /// One term, whose arguments have been written. A variable has been declared.
    fn term(&self, writer: &mut Writer, term: TermId) -> SExpr;
}

/// Writes `guard and not claim`, which the counterexamples to `goal` satisfy.
pub(crate) fn encode(goal: &Goal, encoding: &dyn Encoding) -> Query {
    let terms = &goal.terms;
    let used = goal.subterms();
    let mut uses = vec![0_u32; terms.ids().len()];
    let arguments = used.iter().flat_map(|&term| terms.args(term));
    arguments.chain([&goal.guard, &goal.claim]).for_each(|term| uses[term.index()] += 1);

    let mut writer = Writer {
        smt: ContextBuilder::new().build().expect("no solver is started"),
        terms,
        encoding,
        written: vec![None; uses.len()],
        functions: HashSet::new(),
        definitions: 0,
        body: String::new(),
    };
    let mut values = ValueRequest::default();
    for &term in &used {
        match terms.op(term) {
            Op::Var(index) => values.variable(*index, writer.declare(&format!("v{index}"), term)),
            Op::Mem => drop(writer.declare("mem", term)),
            Op::Unspecified { .. } => drop(writer.declare(&format!("u{}", term.index()), term)),
            _ => {}
        }
    }
    for &term in &used {
        if let (Op::Select | Op::Store, &[_, address, ..]) = (terms.op(term), terms.args(term)) {
            let address = writer.named(address);
            values.address(writer.smt.display(address).to_string());
        }
        let expr = encoding.term(&mut writer, term);
        let below = terms.args(term).iter().filter_map(|arg| writer.written[arg.index()]);
        let depth = below.map(|(_, depth)| depth + 1).max().unwrap_or(0);
        writer.written[term.index()] = Some((expr, depth));
        if uses[term.index()] > 1 || depth >= MAX_INLINE_DEPTH {
            writer.named(term);
        }
    }
    if goal.has_guard() {
        writer.assert(writer.inline(goal.guard));
    }
    writer.assert(writer.smt.not(writer.inline(goal.claim)));
    Query { logic: encoding.logic(terms, &used), body: writer.body, values }
}

/// The text so far, and what stands for each term in it.
pub(crate) struct Writer<'a> {
    pub(crate) smt: Context,
    pub(crate) terms: &'a Terms,
    encoding: &'a dyn Encoding,
    /// Each term's expression and how deep that nests; 0 for a name or a constant.
    written: Vec<Option<(SExpr, u32)>>,
    functions: HashSet<String>,
    definitions: usize,
    body: String,
}

impl Writer<'_> {
    /// An earlier term, to be used once.
    pub(crate) fn inline(&self, term: TermId) -> SExpr {
        self.written[term.index()].expect("arguments are written first").0
    }

    /// An earlier term, to be used any number of times.
    pub(crate) fn named(&mut self, term: TermId) -> SExpr {
        let (expr, depth) = self.written[term.index()].expect("arguments are written first");
        if depth == 0 {
            return expr;
        }
        let name = format!("t{}", self.definitions);
        self.definitions += 1;
        let (sort, expr) = (self.sort_of(term), self.smt.display(expr));
        // Writing to a `String` cannot fail, here or below.
        let _ = writeln!(self.body, "(define-fun {name} () {sort} {expr})");
        let name = self.smt.atom(name);
        self.written[term.index()] = Some((name, 0));
        name
    }

    /// `(head args...)`.
    pub(crate) fn call(&self, head: &str, args: &[SExpr]) -> SExpr {
        self.smt.list([&[self.smt.atom(head)], args].concat())
    }

    /// Declares, unless it has been, a function with the argument and result sorts of `term`.
    pub(crate) fn declare_function(&mut self, name: &str, term: TermId) {
        if self.functions.insert(name.into()) {
            let args: Vec<_> = self.terms.args(term).iter().map(|&arg| self.sort_of(arg)).collect();
            let result = self.sort_of(term);
            let _ = writeln!(self.body, "(declare-fun {name} ({}) {result})", args.join(" "));
        }
    }

    pub(crate) fn assert(&mut self, fact: SExpr) {
        let _ = writeln!(self.body, "(assert {})", self.smt.display(fact));
    }

    fn declare(&mut self, name: &str, term: TermId) -> String {
        let sort = self.sort_of(term);
        let _ = writeln!(self.body, "(declare-const {name} {sort})");
        self.written[term.index()] = Some((self.smt.atom(name), 0));
        name.into()
    }

    fn sort_of(&self, term: TermId) -> String {
        self.encoding.sort(self.terms, self.terms.sort(term))
    }
}

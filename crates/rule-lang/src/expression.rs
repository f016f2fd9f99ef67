//! A term that stands outside any rule, such as one in the description of a machine.
//!
//! It is read as the replacement of a rule whose pattern only binds its names, so it has the very
//! syntax, limits and meaning of any other term.

use std::path::Path;

use smt_terms::Computation;

use crate::error::Diagnostics;
use crate::expand::{Expander, Operand, Scope};
use crate::form::read_forms;
use crate::integer::ExactReader;
use crate::scale::Scale;
use crate::source::{Extent, Source};
use crate::syntax::Syntax;
use crate::{Diagnostic, Error, Model, Op, Rule, RuleFile, TermId, Terms};

/// One term over some names. The places of its errors are in a text of its own.
#[derive(Debug)]
pub struct Expression(RuleFile);

impl Expression {
    /// Reads `text`, whose variables are among `names`. Those are distinct.
    pub fn parse(text: &str, names: &[&str]) -> Result<Self, Error> {
        let source = Source::new(Path::new(""), text);
        let (mut forms, mut errors) = (0, Diagnostics::default());
        read_forms(&source, &mut errors, |_, _| forms += 1);
        errors.finish()?;
        if forms != 1 {
            return Err(Diagnostic::new(source.span(Extent::START), "expected one term").into());
        }
        let names = names.join(" ");
        let rule = format!("(rule (lower (names.i128 {names}))\n{text}\n(spec 0))");
        RuleFile::parse("", &rule).map(Self)
    }

    fn rule(&self) -> &Rule {
        &self.0.rules()[0]
    }

    /// What it computes under `model`, in a rule of `width` bits, where its names stand for `args`.
    ///
    /// # Panics
    /// If it uses a name that `args` has no term for.
    pub fn expand(
        &self,
        model: &Model,
        terms: &mut Terms,
        args: &[TermId],
        width: u32,
    ) -> Result<Computation, Error> {
        let rule = self.rule();
        let mut expander = Expander::new(rule, model, Scale { asked: width, own: width });
        let bound = args.iter().map(|&arg| Operand::Term(arg.into())).collect();
        std::mem::swap(terms, &mut expander.terms);
        let expanded = expander.term(&rule.replacement, &Scope::new(&rule.source, bound), width);
        std::mem::swap(terms, &mut expander.terms);
        expander.errors.finish()?;
        Ok(expanded.expect("a failure records its reason"))
    }

    /// Its truth as the compiler reads a guard, where its names stand for `numbers`, which have
    /// 128 bits. `None` unless it is a test that compiles.
    ///
    /// # Panics
    /// If it uses a name that `numbers` has no such term for.
    pub fn exact_truth(&self, terms: &mut Terms, numbers: &[TermId]) -> Option<TermId> {
        let rule = self.rule();
        let scale = Scale { asked: rule.width(), own: rule.width() };
        truth(ExactReader { rule, scale, variables: numbers }, &rule.replacement, terms)
    }
}

fn truth(reader: ExactReader, test: &Syntax, terms: &mut Terms) -> Option<TermId> {
    let (op, parts) = match test.split(&reader.rule.source)? {
        ("and", parts) => (Op::And, parts),
        ("or", parts) => (Op::Or, parts),
        ("not", [part]) => {
            return truth(reader, part, terms).map(|it| terms.build(Op::Not, &[it]));
        }
        _ => return reader.condition(test, terms),
    };
    let parts: Vec<_> = parts.iter().map(|it| truth(reader, it, terms)).collect::<Option<_>>()?;
    parts.into_iter().reduce(|a, b| terms.build(op.clone(), &[a, b]))
}

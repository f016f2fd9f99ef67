//! Rule files, and the rules in them as they are written.
//!
//! Each top-level form becomes a [`Rule`] of syntax trees, with its names resolved and no model
//! needed. So a file's own faults, an unreachable rule among them, are reported even if its model
//! is missing, and one rule can be elaborated at several widths.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::Diagnostics;
use crate::form::{Form, FormKind};
use crate::lex::Lexer;
use crate::limits::MAX_FILE_BYTES;
use crate::source::{Extent, Source};
use crate::syntax::{Binder, Clause, Node, Syntax, TermReader};
use crate::widths::read_instances;
use crate::{Diagnostic, Error, Sort, Span, input, suffix};

/// The width of a rule whose pattern's outermost head declares none.
pub const DEFAULT_WIDTH: u32 = 64;

/// What a rule is for. Only a `Simplify` must keep the sort of its pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Replaces an IR term by another.
    Simplify,
    /// Replaces an IR term by a machine term.
    Lower,
    /// Claims that a predicate holds.
    Discharge,
}

impl Kind {
    const ALL: [Self; 3] = [Self::Simplify, Self::Lower, Self::Discharge];

    fn keyword(self) -> &'static str {
        match self {
            Self::Simplify => "simplify",
            Self::Lower => "lower",
            Self::Discharge => "discharge",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.keyword())
    }
}

/// The rules of one file, each well formed and none hidden by an earlier one.
#[derive(Debug)]
pub struct RuleFile {
    source: Arc<Source>,
    rules: Vec<Rule>,
}

impl RuleFile {
    /// Whether the first tokens of the file at `path`, whatever its name and its encoding, are
    /// `(` and `rule`, or a `widths` of rules. It is false for what is no regular file, or cannot be read.
    pub fn begins_with_a_rule(path: impl AsRef<Path>) -> bool {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read = |bytes| File::open(path)?.take(MAX_FILE_BYTES as u64).read_to_end(bytes);
        if !path.is_file() || read(&mut bytes).is_err() {
            return false;
        }
        // Tokens are ASCII, which every encoding spells with the same bytes, or pads with zeros.
        bytes.retain(|byte| byte.is_ascii() && *byte != 0);
        input::from_text(path, &String::from_utf8_lossy(&bytes)).is_ok_and(|source| {
            let tokens = Lexer::new(&source).filter(|(_, token)| token.is_ok());
            let mut tokens = tokens.map(|(extent, _)| source.slice(extent));
            match [tokens.next(), tokens.next()] {
                [Some("("), Some("widths")] => {
                    tokens.find(|it| ["rule", "semantics"].contains(it)) == Some("rule")
                }
                first => first == [Some("("), Some("rule")],
            }
        })
    }

    /// Reads the file at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::of(input::read(path.as_ref())?)
    }

    /// Reads `text`; `path` names it in diagnostics.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Self, Error> {
        Self::of(input::from_text(path.as_ref(), text)?)
    }

    fn of(source: Arc<Source>) -> Result<Self, Error> {
        let mut errors = Diagnostics::default();
        let mut rules = Vec::new();
        read_instances(&source, &mut errors, |form, instance, errors| {
            rules.extend(Rule::read(form, &source, errors).map(|rule| Rule { instance, ..rule }));
        });
        refuse_unreachable(&rules, &mut errors);
        errors.finish()?;
        Ok(Self { source, rules })
    }

    /// The file, spelled as it was given.
    pub fn path(&self) -> &Path {
        self.source.path()
    }

    /// The rules in file order. There may be none.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }
}

/// Refuses each rule whose pattern, up to the names of its variables, is that of an earlier
/// rule without a guard.
fn refuse_unreachable(rules: &[Rule], errors: &mut Diagnostics) {
    let mut unguarded: FxHashMap<String, &Rule> = FxHashMap::default();
    for rule in rules {
        let mut renamed = String::new();
        rule.pattern.print(&rule.source, &|index, _| format!("${index}"), &mut renamed);
        if let Some(earlier) = unguarded.get(&renamed) {
            let message = "this rule is unreachable: an earlier one has its pattern and no guard";
            errors.push(
                Diagnostic::new(rule.span(), message).with_note(earlier.span(), "the earlier rule"),
            );
        } else if rule.guard.is_none() {
            unguarded.insert(renamed, rule);
        }
    }
}

/// One rule, not yet expanded. [`elaborate`](crate::elaborate) gives it a meaning.
#[derive(Debug)]
pub struct Rule {
    pub(crate) source: Arc<Source>,
    pub(crate) extent: Extent,
    kind: Kind,
    width: u32,
    pub(crate) variables: Vec<Binder>,
    pub(crate) pattern: Syntax,
    pub(crate) guard: Option<Syntax>,
    pub(crate) replacement: Syntax,
    pub(crate) claim: Syntax,
    bounded: Option<Extent>,
    instance: Option<String>,
}

/// The clauses of a rule that are still to be read.
struct ClauseReader<'a> {
    source: &'a Source,
    rest: &'a [Form],
}

impl<'a> ClauseReader<'a> {
    /// The next clause, if `keyword` heads it.
    fn next_if(&mut self, keyword: &str) -> Option<&'a Form> {
        let (head, _) = self.rest.first()?.split(self.source)?;
        if head == keyword { self.rest.split_off_first() } else { None }
    }

    /// The one thing that follows the keyword of `clause`.
    fn content(&self, clause: &'a Form, reader: &mut TermReader) -> Option<&'a Form> {
        match clause.split(self.source)? {
            (_, [only]) => Some(only),
            (keyword, _) => reader.refuse(clause.extent, format!("`{keyword}` takes one argument")),
        }
    }
}

impl Rule {
    fn read(form: &Form, source: &Arc<Source>, errors: &mut Diagnostics) -> Option<Self> {
        let reader = &mut TermReader::new(source, errors);
        let Some(("rule", rest)) = form.split(source) else {
            return reader.refuse(form.extent, "a rule file holds only `(rule ...)` forms");
        };
        let mut clauses = ClauseReader { source, rest };
        let first = Kind::ALL.into_iter().find_map(|k| Some((k, clauses.next_if(k.keyword())?)));
        let Some((kind, first)) = first else {
            let message = "a rule begins with `(simplify ...)`, `(lower ...)` or `(discharge ...)`";
            return reader.refuse(form.extent, message);
        };
        let pattern = clauses.content(first, reader)?;
        let Some((outermost, _)) = pattern.split(source) else {
            return reader.refuse(pattern.extent, "a pattern is an application: `(HEAD ...)`");
        };
        let width = match suffix::declared(outermost) {
            Ok(Some(Sort::Bits(width))) => width,
            Ok(Some(Sort::Float(format))) => format.bits(),
            _ => DEFAULT_WIDTH,
        };
        let pattern = reader.term(pattern, Clause::Pattern(None))?;

        let guard = clauses.next_if("if").map(|clause| {
            let guard = clauses.content(clause, reader)?;
            reader.term(guard, Clause::GuardOrReplacement)
        });
        if clauses.rest.is_empty() || clauses.next_if("spec").is_some() {
            return reader.refuse(form.extent, "this rule has no replacement");
        }
        let replacement = reader.term(clauses.rest.split_off_first()?, Clause::GuardOrReplacement);
        let Some(spec) = clauses.next_if("spec") else {
            let at = clauses.rest.first().unwrap_or(form).extent;
            return reader.refuse(at, "a rule needs `(spec CLAIM)` after its replacement");
        };
        let claim = clauses.content(spec, reader).and_then(|it| reader.term(it, Clause::Claim));
        let bounded = clauses
            .next_if("bounded")
            .map(|it| reason(clauses.content(it, reader)?, source, reader));
        if let Some(extra) = clauses.rest.first() {
            return reader.refuse(extra.extent, "only one `(bounded ...)` may follow the spec");
        }
        Some(Self {
            source: Arc::clone(source),
            extent: form.extent,
            kind,
            width,
            variables: std::mem::take(&mut reader.binders),
            pattern,
            guard: optional(guard)?,
            replacement: replacement?,
            claim: claim?,
            bounded: optional(bounded)?,
            instance: None,
        })
    }

    /// What the rule is for.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The size that the pattern's outermost head declares, or [`DEFAULT_WIDTH`].
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The whole rule.
    pub fn span(&self) -> Span {
        self.source.span(self.extent)
    }

    /// The pattern.
    pub fn pattern_span(&self) -> Span {
        self.source.span(self.pattern.extent)
    }

    /// The term of the `if` clause.
    pub fn guard_span(&self) -> Option<Span> {
        self.guard.as_ref().map(|guard| self.source.span(guard.extent))
    }

    /// The replacement.
    pub fn replacement_span(&self) -> Span {
        self.source.span(self.replacement.extent)
    }

    /// The term of the `spec` clause.
    pub fn claim_span(&self) -> Span {
        self.source.span(self.claim.extent)
    }

    /// The reason that the `bounded` clause gives, which is never blank.
    pub fn bounded(&self) -> Option<&str> {
        self.bounded.map(|reason| self.source.slice(reason))
    }

    /// The pattern on one line, with single spaces and decimal integers.
    pub fn pattern_text(&self) -> String {
        self.one_line(&self.pattern)
    }

    /// The guard on one line, with single spaces and decimal integers.
    pub fn guard_text(&self) -> Option<String> {
        self.guard.as_ref().map(|guard| self.one_line(guard))
    }

    /// The replacement and the claim of `spec`, each on one line in the same way.
    pub fn conclusion_text(&self) -> [String; 2] {
        [&self.replacement, &self.claim].map(|term| self.one_line(term))
    }

    /// For a rule that `widths` made, which one it is, as in `N = 8`.
    pub fn instance(&self) -> Option<&str> {
        self.instance.as_deref()
    }

    /// The tests that the guard joins with `and`, each on one line.
    pub fn guard_tests(&self) -> Vec<String> {
        let (mut tests, mut waiting) = (Vec::new(), Vec::from_iter(&self.guard));
        while let Some(test) = waiting.pop() {
            match test.split(&self.source) {
                Some(("and", parts)) => waiting.extend(parts.iter().rev()),
                _ => tests.push(self.one_line(test)),
            }
        }
        tests
    }

    /// The same rule with these tests as its guard, and no `bounded` clause. Its places are in a
    /// text of its own.
    pub fn with_guard(&self, tests: &[String]) -> Result<Rule, Error> {
        let [pattern, replacement, claim] =
            [&self.pattern, &self.replacement, &self.claim].map(|term| self.one_line(term));
        let guard = Some(format!("(if (and {}))", tests.join(" "))).filter(|_| !tests.is_empty());
        let (kind, guard) = (self.kind, guard.unwrap_or_default());
        let text = format!("(rule ({kind} {pattern}) {guard} {replacement} (spec {claim}))");
        let mut file = RuleFile::parse(self.source.path(), &text)?;
        Ok(file.rules.swap_remove(0))
    }

    /// The name and width of each variable that seems to be a constant: the guard mentions it, or
    /// it stands under a head such as `iconst.i32`, `imm.i32` or `c.i32`.
    pub fn constants(&self) -> Vec<(&str, u32)> {
        let mut is_constant = vec![false; self.variables.len()];
        let mut waiting = vec![(&self.pattern, false)];
        waiting.extend(self.guard.iter().map(|guard| (guard, true)));
        while let Some((term, marked)) = waiting.pop() {
            if let Node::Bound(index) = term.node {
                is_constant[index] |= marked;
            } else if let Some((head, args)) = term.split(&self.source) {
                let marks =
                    head.starts_with("c.") || head.contains("const") || head.contains("imm");
                waiting.extend(args.iter().map(|arg| (arg, marked || marks && args.len() == 1)));
            }
        }
        let constants = self.variables.iter().zip(is_constant).filter(|(_, it)| *it);
        constants
            .filter_map(|(it, _)| Some((self.source.slice(it.name), it.sort.width()?)))
            .collect()
    }

    fn one_line(&self, term: &Syntax) -> String {
        let mut line = String::new();
        term.print(&self.source, &|_, name| name.to_owned(), &mut line);
        line
    }
}

/// `None` only for a clause that is there and wrong.
fn optional<T>(clause: Option<Option<T>>) -> Option<Option<T>> {
    clause.map_or(Some(None), |read| read.map(Some))
}

/// What stands between the quotes of a `bounded` clause.
fn reason(form: &Form, source: &Source, reader: &mut TermReader) -> Option<Extent> {
    let inside = matches!(form.kind, FormKind::Text)
        .then(|| Extent { start: form.extent.start + 1, end: form.extent.end - 1 });
    let text = inside.map_or("", |inside| source.slice(inside));
    // However that rule is laid out, and whatever comments stand in it.
    let squeezed = text.split_whitespace().collect::<String>();
    let holds_a_rule = squeezed.contains("(rule(") || squeezed.contains("(spec(");
    if squeezed.is_empty() {
        reader.refuse(form.extent, "`bounded` takes a reason: a string that is not blank")
    } else if holds_a_rule && text.lines().count() > 1 {
        reader.refuse(form.extent, "this string takes in the next rule: a quote is missing")
    } else {
        inside
    }
}

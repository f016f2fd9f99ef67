//! What became of each rule.
//!
//! A [`Verdict`] says what is known, an [`Outcome`] adds where the rule is and how that was
//! reached, and a [`Report`] holds the outcomes of one call. Only two verdicts are accepted; any
//! other, including one that is added, refuses the rule.

use std::fmt;
use std::time::Duration;

use rule_lang::{Diagnostic, Span};

use crate::counterexample::Counterexample;
use crate::pool::SolverError;
use crate::routes::Route;
use crate::widths::Widths;

/// What is known about a rule. It displays as a sentence, which may run to several lines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// Proved at its own width.
    Discharged,
    /// The solver gave up at the rule's own width, and proved it at these. That is evidence and
    /// no proof; the rule's `bounded` clause says why it will do.
    Bounded(Widths),
    /// False.
    Refuted(Box<Counterexample>),
    /// Neither proved nor refuted.
    GaveUp(Undecided),
    /// Nothing satisfies its guard, so a proof would be about nothing.
    Vacuous,
    /// Its pattern is poison wherever the guard holds, so any value would be proved.
    AlwaysPoison,
    /// It makes no sense under the model, for each of these reasons.
    Invalid(Vec<Diagnostic>),
    /// The solver failed.
    Error(SolverError),
}

/// Why a rule on which the solver gave up has no bounded proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Undecided {
    /// It has no `bounded` clause.
    NotBounded,
    /// None of [`BOUNDED_WIDTHS`](crate::BOUNDED_WIDTHS) is below its width.
    NothingNarrower,
    /// It is the guard that the solver gave up on: nothing is known to satisfy it.
    Guard,
    /// The solver gave up at this narrow width too.
    AlsoAt(u32),
    /// Nothing satisfies the guard at this narrow width.
    GuardEmptyAt(u32),
    /// At this narrow width the pattern always traps or is poison, so no value is compared.
    NoValueAt(u32),
}

impl Verdict {
    /// Whether the rule may enter a compiler: it is discharged, or has a bounded proof.
    pub fn is_accepted(&self) -> bool {
        matches!(self, Verdict::Discharged | Verdict::Bounded(_))
    }

    /// One word, as in the JSON report.
    pub fn name(&self) -> &'static str {
        match self {
            Verdict::Discharged => "discharged",
            Verdict::Bounded(_) => "bounded",
            Verdict::Refuted(_) => "refuted",
            Verdict::GaveUp(_) => "gave-up",
            Verdict::Vacuous | Verdict::AlwaysPoison => "vacuous",
            Verdict::Invalid(_) => "invalid",
            Verdict::Error(_) => "error",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Discharged => f.write_str("the rule is proved"),
            Verdict::Bounded(widths) => write!(f, "the rule is proved only at {widths}"),
            Verdict::Refuted(counterexample) => write!(f, "the rule is refuted: {counterexample}"),
            Verdict::GaveUp(why) => write!(f, "the solver gave up on {why}"),
            Verdict::AlwaysPoison => {
                f.write_str("the pattern is always poison, so any replacement would be proved")
            }
            Verdict::Vacuous => {
                f.write_str("nothing satisfies the guard, so the rule can never apply")
            }
            Verdict::Invalid(reasons) => {
                f.write_str("the rule makes no sense under its model")?;
                reasons.iter().try_for_each(|reason| write!(f, "\n{reason}"))
            }
            Verdict::Error(error) => write!(f, "the rule could not be checked: {error}"),
        }
    }
}

/// The end of a sentence that begins "the solver gave up on".
impl fmt::Display for Undecided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Undecided::NotBounded => f.write_str("the rule, which has no `bounded` clause"),
            Undecided::NothingNarrower => f.write_str("the rule, and no narrower width is asked"),
            Undecided::Guard => f.write_str("finding values that satisfy the guard"),
            Undecided::AlsoAt(width) => write!(f, "the rule, and again at {width} bits"),
            Undecided::NoValueAt(width) => {
                write!(f, "the rule, and at {width} bits the pattern always traps or is poison")
            }
            Undecided::GuardEmptyAt(width) => {
                write!(f, "the rule, and at {width} bits nothing satisfies the guard")
            }
        }
    }
}

/// A rule's verdict, and how it was reached. It displays as `FILE:LINE:COLUMN: verdict`.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(crate) span: Span,
    pub(crate) instance: Option<String>,
    pub(crate) verdict: Verdict,
    pub(crate) route: Option<Route>,
    pub(crate) cached: bool,
    pub(crate) confirmed_by: Option<Route>,
    pub(crate) needless_tests: Vec<String>,
    pub(crate) suggested_test: Option<String>,
    pub(crate) has_bounded_clause: bool,
    pub(crate) time: Duration,
}

impl Outcome {
    /// The rule in its file.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// For a rule that `widths` made, which one it is, as in `N = 8`.
    pub fn instance(&self) -> Option<&str> {
        self.instance.as_deref()
    }

    /// The verdict.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// What proved or refuted the rule; for a bounded proof, at its greatest width.
    pub fn route(&self) -> Option<Route> {
        self.route
    }

    /// Whether the proof was read from the cache.
    pub fn is_cached(&self) -> bool {
        self.cached
    }

    /// Whose queries a [second solver](crate::Solver::confirmed_by) has proved too, if it has.
    pub fn confirmed_by(&self) -> Option<Route> {
        self.confirmed_by
    }

    /// Tests of the guard without all of which the rule is proved too, if that was
    /// [asked for](crate::Solver::finding_needless_tests).
    pub fn needless_tests(&self) -> &[String] {
        &self.needless_tests
    }

    /// A test of its constants with which, added to its guard, a refuted rule is proved.
    pub fn suggested_test(&self) -> Option<&str> {
        self.suggested_test.as_deref()
    }

    /// Whether the rule has a `bounded` clause, and was discharged without it.
    pub fn has_needless_bound(&self) -> bool {
        self.has_bounded_clause && matches!(self.verdict, Verdict::Discharged)
    }

    /// The time from taking the rule up to its verdict.
    pub fn time(&self) -> Duration {
        self.time
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instance = self.instance.as_ref().map(|instance| format!("for {instance}, "));
        write!(f, "{}: {}{}", self.span, instance.unwrap_or_default(), self.verdict)
    }
}

/// The outcomes of one or more rules. It displays as every reason for a refusal, and the counts.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) warnings: Vec<String>,
    pub(crate) lints: Vec<Diagnostic>,
}

impl Report {
    /// One for each rule, in the order of the rules.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// How many rules are proved at their own width.
    pub fn discharged(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Discharged))
    }

    /// How many have only a bounded proof.
    pub fn bounded(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Bounded(_)))
    }

    /// How many have neither, for whatever reason.
    pub fn refused(&self) -> usize {
        self.count(|verdict| !verdict.is_accepted())
    }

    /// How many of those the solver failed on.
    pub fn unchecked(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Error(_)))
    }

    /// What has gone wrong with the solver's cache so far. It changes no verdict.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What the rules may do and their author may not have meant, such as using one entry of the
    /// model at two sorts. It changes no verdict.
    pub fn lints(&self) -> &[Diagnostic] {
        &self.lints
    }

    fn count(&self, test: fn(&Verdict) -> bool) -> usize {
        self.outcomes.iter().filter(|outcome| test(&outcome.verdict)).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for outcome in self.outcomes.iter().filter(|outcome| !outcome.verdict.is_accepted()) {
            writeln!(f, "{outcome}")?;
        }
        let (discharged, bounded, refused) = (self.discharged(), self.bounded(), self.refused());
        write!(f, "{discharged} discharged, {bounded} by bounded proof, {refused} refused")
    }
}

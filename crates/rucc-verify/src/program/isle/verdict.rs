//! What became of one ISLE rule, and of each of its instances.

use std::time::Duration;

use cli_output::counted;
use isle_rules::Example;

use crate::Route;

/// From best to worst. A rule has the worst verdict of its instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    /// No values match. That does no harm to a rule that has another instance.
    Vacuous,
    Proved,
    /// Each replacement that is made is right, but for some operands Cranelift panics instead.
    Panics,
    GaveUp,
    Unsupported,
    Invalid,
    Refuted,
    Error,
}

impl Verdict {
    /// As the closing line gives them.
    pub(super) const ALL: [Verdict; 8] = {
        use Verdict::*;
        [Proved, Panics, GaveUp, Unsupported, Vacuous, Invalid, Refuted, Error]
    };

    /// It is stored: in the JSON and in the list.
    pub(super) fn name(self) -> &'static str {
        match self {
            Verdict::Vacuous => "vacuous",
            Verdict::Proved => "proved",
            Verdict::Panics => "panics",
            Verdict::GaveUp => "gave-up",
            Verdict::Unsupported => "unsupported",
            Verdict::Invalid => "invalid",
            Verdict::Refuted => "refuted",
            Verdict::Error => "error",
        }
    }

    /// Whether a list can excuse it.
    pub(super) fn may_be_listed(self) -> bool {
        matches!(self, Verdict::Vacuous | Verdict::Panics | Verdict::GaveUp | Verdict::Unsupported)
    }
}

/// The verdict on an instance, on one way through it, or on one obligation of that.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub(super) verdict: Verdict,
    pub(super) why: String,
    /// For `Unsupported`, what has no meaning.
    pub(super) term: Option<String>,
    pub(super) example: Option<Example>,
    /// What proved it; of several, the last in their order.
    pub(super) route: Option<Route>,
    pub(super) is_unconfirmed: bool,
}

impl Finding {
    pub(super) fn new(verdict: Verdict, why: impl Into<String>) -> Finding {
        let (why, is_unconfirmed) = (why.into(), false);
        Finding { verdict, why, term: None, example: None, route: None, is_unconfirmed }
    }

    /// The worse of the two, and of two alike the first.
    pub(super) fn join(self, other: Finding) -> Finding {
        let route = self.route.max(other.route);
        let is_unconfirmed = self.is_unconfirmed || other.is_unconfirmed;
        Finding { route, is_unconfirmed, ..if other.verdict > self.verdict { other } else { self } }
    }
}

#[derive(Debug)]
pub(super) struct Outcome {
    pub(super) verdict: Verdict,
    /// Each with its types.
    pub(super) instances: Vec<(String, Finding)>,
    pub(super) time: Duration,
}

impl Outcome {
    pub(super) fn new(instances: Vec<(String, Finding)>, time: Duration) -> Outcome {
        let verdict = instances.iter().map(|(_, it)| it.verdict).max().unwrap_or(Verdict::Vacuous);
        Outcome { verdict, instances, time }
    }

    pub(super) fn count(&self, verdict: Verdict) -> usize {
        self.instances.iter().filter(|(_, it)| it.verdict == verdict).count()
    }

    /// The instances that have the rule's verdict.
    pub(super) fn worst(&self) -> impl Iterator<Item = &(String, Finding)> {
        self.instances.iter().filter(|(_, it)| it.verdict == self.verdict)
    }

    pub(super) fn term(&self) -> Option<&str> {
        self.worst().next()?.1.term.as_deref()
    }

    pub(super) fn is_unconfirmed(&self) -> bool {
        self.instances.iter().any(|(_, it)| it.is_unconfirmed)
    }

    /// One line, for a rule that is not proved.
    pub(super) fn message(&self) -> String {
        let first = self.worst().next().filter(|_| self.verdict != Verdict::Vacuous);
        let Some((types, Finding { why, .. })) = first else {
            return "the rule is vacuous: it matches no values of any type".into();
        };
        let what = match self.verdict {
            Verdict::Panics => "Cranelift panics",
            Verdict::GaveUp => "the solver gave up",
            Verdict::Unsupported => "the rule is unsupported",
            Verdict::Invalid => "the rule does not type-check",
            Verdict::Refuted => "the rule is refuted",
            Verdict::Error | Verdict::Proved | Verdict::Vacuous => "the rule could not be checked",
        };
        let place = match (types.is_empty(), self.count(self.verdict) - 1) {
            (true, _) => String::new(),
            (false, 0) => format!(" at <{types}>"),
            (false, more) => format!(" at <{types}> and {}", counted(more, "other instance")),
        };
        format!("{what}{place}{}{why}", if why.is_empty() { "" } else { ": " })
    }

    /// The values that show it, a line for each.
    pub(super) fn details(&self) -> Vec<String> {
        let Some(example) = self.worst().next().and_then(|(_, it)| it.example.as_ref()) else {
            return Vec::new();
        };
        let variables = example.variables.iter().map(|(name, value)| format!("{name} = {value}"));
        let results = ["pattern", "replacement"].iter().zip(&example.results);
        variables.chain(results.map(|(side, result)| format!("the {side} {result}"))).collect()
    }
}

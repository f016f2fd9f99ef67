//! What differs between the solvers: how each is started, limited and asked.

use std::time::Duration;

use crate::smt::{Exact, Tactic};

/// What a solver said to a query. An error is not an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// No counterexample exists.
    Unsat,
    /// A counterexample exists.
    Sat,
    /// The solver gave up.
    Unknown,
}

/// A solver's manner of speaking SMT-LIB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Z3,
    Cvc5,
}

/// The work that a solver may do on one query before it gives up.
///
/// It is named in seconds, but reaches the solver as a count of steps, which is the same on
/// every machine and under any load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Budget(pub(crate) Duration);

impl Dialect {
    /// The solver that printed this for `--version`.
    pub(crate) fn recognise(banner: &str) -> Option<Dialect> {
        banner.split_whitespace().find_map(|word| match word {
            "Z3" => Some(Dialect::Z3),
            "cvc5" => Some(Dialect::Cvc5),
            _ => None,
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Dialect::Z3 => "z3",
            Dialect::Cvc5 => "cvc5",
        }
    }

    pub(crate) fn encoding(self) -> Exact {
        match self {
            Dialect::Z3 => Exact::Z3,
            Dialect::Cvc5 => Exact::Portable,
        }
    }

    pub(crate) fn arguments(self) -> &'static [&'static str] {
        match self {
            Dialect::Z3 => &["-in"],
            // Without `--fp-exp`, cvc5 knows only the floats of 32 and 64 bits. With its default
            // bit-vector solver, version 1.0.3 aborts where it should give up.
            Dialect::Cvc5 => {
                &["--lang=smt2", "--incremental", "--fp-exp", "--bv-solver=bitblast-internal"]
            }
        }
    }

    /// The command that sets the resource count. z3 counts in 32 bits, and reads 0 as no limit.
    pub(crate) fn limit(self, budget: Budget) -> String {
        // About what each counts in a second of hard bit-vector work on one core.
        let (option, per_second) = match self {
            Dialect::Z3 => ("rlimit", 2_000_000.0),
            Dialect::Cvc5 => ("rlimit-per", 50_000.0),
        };
        let count = ((budget.0.as_secs_f64() * per_second) as u32).max(1);
        format!("(set-option :{option} {count})\n")
    }

    /// The command that lifts the limit, lest it cut short a later `push` or `get-value`.
    pub(crate) fn no_limit(self) -> &'static str {
        match self {
            Dialect::Z3 => "(set-option :rlimit 0)\n",
            Dialect::Cvc5 => "",
        }
    }

    pub(crate) fn check(self, tactic: Tactic) -> &'static str {
        match (self, tactic) {
            (Dialect::Cvc5, _) | (_, Tactic::Default) => "(check-sat)\n",
            (Dialect::Z3, Tactic::ByContents) => "(check-sat-using default)\n",
            (Dialect::Z3, Tactic::BitBlast) => "(check-sat-using qfbv)\n",
            (Dialect::Z3, Tactic::Circuit) => "(check-sat-using (then simplify bit-blast sat))\n",
            (Dialect::Z3, Tactic::Functions) => "(check-sat-using qfufbv)\n",
            (Dialect::Z3, Tactic::Theories) => "(check-sat-using (then simplify smt))\n",
        }
    }

    /// What a line in reply to a check means, if it is an answer.
    pub(crate) fn answer(self, line: &str) -> Option<Answer> {
        match (self, line) {
            (_, "unsat") => Some(Answer::Unsat),
            (_, "sat") => Some(Answer::Sat),
            (_, "unknown") => Some(Answer::Unknown),
            // In some phases of a tactic, this is how z3 says that its count has run out.
            (Dialect::Z3, "(error \"tactic failed: max. resource limit exceeded\")") => {
                Some(Answer::Unknown)
            }
            _ => None,
        }
    }

    /// Whether the limit can change from one query to the next without a `reset`.
    pub(crate) fn shares_a_context(self) -> bool {
        self == Dialect::Z3
    }
}

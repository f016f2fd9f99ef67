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

    /// For a process that runs one script, and may do as it thinks best.
    pub(crate) fn arguments_for_a_script(self) -> &'static [&'static str] {
        match self {
            Dialect::Z3 => &["-in"],
            Dialect::Cvc5 => &["--lang=smt2", "--fp-exp"],
        }
    }

    /// The steps that `budget` stands for. z3 counts in 32 bits, and reads 0 as no limit.
    fn steps(self, budget: Budget) -> u32 {
        // About what each counts in a second of hard bit-vector work on one core.
        let per_second = match self {
            Dialect::Z3 => 2_000_000.0,
            Dialect::Cvc5 => 50_000.0,
        };
        ((budget.0.as_secs_f64() * per_second) as u32).max(1)
    }

    /// The command that sets the resource count.
    pub(crate) fn limit(self, budget: Budget) -> String {
        let option = match self {
            Dialect::Z3 => "rlimit",
            Dialect::Cvc5 => "rlimit-per",
        };
        format!("(set-option :{option} {})\n", self.steps(budget))
    }

    /// The command that asks for the steps taken since the last `reset`, where that is needed.
    pub(crate) fn ask_steps(self) -> &'static str {
        match self {
            Dialect::Z3 => "(get-info :rlimit)\n",
            Dialect::Cvc5 => "",
        }
    }

    /// Whether an `unknown` is the solver giving up: its `budget` is used up, or the query is
    /// beyond its methods. A signal, a timer or a lack of memory is neither.
    ///
    /// z3 says "canceled" for its count, for a timer and for a signal alike, so only the steps
    /// that it has `spent` tell them apart.
    pub(crate) fn gave_up(self, reason: &str, spent: Option<u64>, budget: Budget) -> bool {
        let reason = reason.to_ascii_lowercase();
        reason.contains("incomplete")
            || match self {
                Dialect::Z3 => spent.is_some_and(|spent| spent >= self.steps(budget).into()),
                Dialect::Cvc5 => reason.contains("resourceout"),
            }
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

/// The number in a reply to [`Dialect::ask_steps`].
pub(super) fn steps_taken(line: &str) -> Option<u64> {
    line.strip_prefix("(:rlimit ")?.strip_suffix(')')?.parse().ok()
}

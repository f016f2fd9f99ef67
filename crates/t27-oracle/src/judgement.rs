//! From the engines' outcomes on a case to their verdicts and its class.
//!
//! Each engine is held against the model's prediction, test by test, and its verdict is that of the
//! test which came out worst. Where the model cannot read the module, the engines are held against
//! each other, and a difference is nobody's fault. The class of the case is the worst of the
//! verdicts, so that one engine's agreement never hides another's fault.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use t27_lang::{Constructs, ErrorKind, Gap, Rule, TrapKind};

use crate::case::Case;
use crate::class::Class;
use crate::compare::{self, Comparison, Sides};
use crate::engine::Conventions;
use crate::engines::Prediction;
use crate::limits::Limits;
use crate::name::{EngineName, Role};
use crate::outcome::{Outcome, TestEnd, TestOutcome};
use crate::signature::{Signature, Symptom};
use crate::sites::Outline;

/// All that is known about a case. It displays as one line that starts with the class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgement {
    /// The sum of the verdicts.
    pub class: Class,
    /// What the rules ask for, or why the model cannot read the module.
    pub model: Outcome,
    /// The rule that demands the model's first trap, if a test traps.
    pub trap_rule: Option<Rule>,
    /// What the tests touched that no rule covers.
    pub gaps: BTreeSet<Gap>,
    /// The constructs that the model executed.
    pub executed: Constructs,
    /// One for each engine that the case was meant for, in the oracle's order.
    pub opinions: Vec<Opinion>,
    /// On how many of the model's tests every engine agrees with it.
    #[serde(default)]
    pub agreed_tests: usize,
}

/// One engine's part in a judgement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Opinion {
    /// The engine.
    pub engine: EngineName,
    /// What it did.
    pub outcome: Outcome,
    /// How that compares with the model or, where the model cannot read the module, with the
    /// other engines.
    pub verdict: Verdict,
}

/// How one engine did on one case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// It did as expected in every test.
    Agrees,
    /// It did not.
    Differs(Signature),
    /// That is not known, for this cause.
    Unjudged(String),
}

/// An engine's outcome, before it is judged.
pub(crate) struct Answer<'a> {
    pub(crate) engine: EngineName,
    pub(crate) role: Role,
    pub(crate) unpromised: &'a [TrapKind],
    pub(crate) conventions: Conventions,
    pub(crate) outcome: Outcome,
}

/// A case has the first of these classes that any of its engines has.
const PRECEDENCE: &[Class] = &[
    Class::Split,
    Class::T27bBug,
    Class::ReferenceBug,
    Class::EngineBug,
    Class::ReferenceRejected,
    Class::T27bRejected,
    Class::EngineRejected,
    Class::SemanticsGap,
    Class::Unjudged,
    Class::Agree,
];

impl Judgement {
    pub(crate) fn new(case: &Case, limits: Limits, answers: Vec<Answer<'_>>) -> Self {
        let ends = |name: &str| {
            let mut tests = answers.iter().filter_map(Answer::tests).flatten();
            tests.any(|test| test.name == name && test.end != TestEnd::Hung)
        };
        let prediction = Prediction::sparing_fuel(case, limits, ends);
        let sides = Sides {
            case,
            traps_by_kind: limits.traps_by_kind,
            expected: None,
            observed: Conventions::default(),
        };
        let mut agreed_tests = 0;
        let verdicts: Vec<Verdict> = match (case.program(), &prediction.outcome) {
            (Ok(_), Outcome::Ran(expected)) => {
                let mut agreed = vec![!answers.is_empty(); expected.len()];
                let judge =
                    |answer| against_model(answer, expected, &prediction, sides, &mut agreed);
                let mut verdicts: Vec<_> = answers.iter().map(judge).collect();
                excuse_common_reading(&answers, &mut verdicts, expected, sides);
                agreed_tests = agreed.into_iter().filter(|agreed| *agreed).count();
                verdicts
            }
            // Every engine would agree on what is left of the module.
            (Err(error), _) if error.kind() == ErrorKind::LineEnd => {
                vec![Verdict::Unjudged("t27c would skip a part of it".to_owned()); answers.len()]
            }
            (program, _) => {
                let invalid = program.is_err_and(|error| error.kind() == ErrorKind::Invalid);
                let written = Outline::new(case.source()).tests().len();
                let judge = |answer| against_peers(answer, &answers, invalid, written, sides);
                answers.iter().map(judge).collect()
            }
        };
        let has = |class| verdicts.iter().any(|own| own.class() == class && !own.is_parser_line());
        let class = match has(Class::T27bBug) && has(Class::ReferenceBug) {
            true => Class::Split,
            false => {
                verdicts.iter().min_by_key(|own| own.rank()).map_or(Class::Unjudged, Verdict::class)
            }
        };
        let gaps: BTreeSet<Gap> = prediction.gaps.into_iter().flatten().collect();
        let opinions = answers.into_iter().zip(verdicts);
        Self {
            class,
            model: prediction.outcome,
            trap_rule: prediction.trap_rule,
            gaps,
            executed: prediction.executed,
            agreed_tests,
            opinions: opinions
                .map(|(Answer { engine, outcome, .. }, verdict)| Opinion {
                    engine,
                    outcome,
                    verdict,
                })
                .collect(),
        }
    }

    /// The opinion of `engine`, if the case was meant for it.
    pub fn opinion(&self, engine: &EngineName) -> Option<&Opinion> {
        self.opinions.iter().find(|opinion| opinion.engine == *engine)
    }

    /// One signature for each engine that differs.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.opinions.iter().filter_map(|opinion| match &opinion.verdict {
            Verdict::Differs(signature) => Some(signature),
            _ => None,
        })
    }

    /// Names the tests that only one side has, which the outcomes' own words do not show. Without
    /// the model, the other side is the first engine that ran the module.
    fn write_unmatched(&self, own: &Outcome, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut outcomes =
            std::iter::once(&self.model).chain(self.opinions.iter().map(|o| &o.outcome));
        let Some((expected, observed)) = outcomes.find_map(tests_of).zip(tests_of(own)) else {
            return Ok(());
        };
        for (label, these, those) in
            [("missing", expected, observed), ("extra", observed, expected)]
        {
            let mut others: Vec<_> = those.iter().map(|test| &test.name).collect();
            let mut names = Vec::new();
            for test in these {
                match others.iter().position(|name| **name == test.name) {
                    Some(index) => drop(others.remove(index)),
                    None => names.push(test.name.as_str()),
                }
            }
            if !names.is_empty() {
                let plural = if names.len() == 1 { "" } else { "s" };
                write!(f, " ({label} test{plural}: {})", names.join(", "))?;
            }
        }
        Ok(())
    }
}

fn tests_of(outcome: &Outcome) -> Option<&[TestOutcome]> {
    match outcome {
        Outcome::Ran(tests) => Some(tests),
        _ => None,
    }
}

impl Verdict {
    /// The class that the case would have by this verdict alone.
    pub fn class(&self) -> Class {
        match self {
            Self::Agrees => Class::Agree,
            Self::Differs(signature) => signature.class,
            Self::Unjudged(_) => Class::Unjudged,
        }
    }

    fn is_parser_line(&self) -> bool {
        matches!(self, Self::Differs(signature) if signature.observed == Symptom::ParserLine)
    }

    /// The worst is the least. The parser's wrong line is common, and must hide nothing else.
    fn rank(&self) -> impl Ord + use<> {
        let place = PRECEDENCE.iter().position(|class| *class == self.class());
        (*self == Self::Agrees, self.is_parser_line(), place)
    }
}

impl Answer<'_> {
    fn differs(&self, class: Class, expected: Symptom, observed: Symptom) -> Verdict {
        Verdict::Differs(Signature { engine: self.engine.clone(), class, expected, observed })
    }

    /// The verdict on an engine that ran no test of a module that can be run.
    fn did_not_run(&self) -> Verdict {
        match Symptom::of_refusal(&self.outcome) {
            Some(refusal) => self.differs(Class::rejection_by(self.role), Symptom::Runs, refusal),
            None => Verdict::Unjudged(self.outcome.to_string()),
        }
    }

    /// The gravest of the comparisons. `class` gives that of a difference in the nth test.
    fn sum_up(&self, comparisons: &[Comparison], class: impl Fn(usize) -> Class) -> Verdict {
        let verdicts = comparisons.iter().cloned().enumerate().map(|(nth, test)| match test {
            Comparison::Same => Verdict::Agrees,
            Comparison::Unknown(cause) => Verdict::Unjudged(cause),
            Comparison::Different { expected, observed } => {
                self.differs(class(nth), expected, observed)
            }
        });
        verdicts
            .min_by_key(Verdict::rank)
            .unwrap_or_else(|| Verdict::Unjudged("the module has no test".to_owned()))
    }

    /// Whether the engine ran a test that ends in a trap which it never promised. Whatever it does
    /// after that trap's place is no evidence.
    fn may_miss(&self, expected: &TestOutcome) -> bool {
        let TestEnd::Trapped { kinds, .. } = &expected.end else { return false };
        let ran = |test: &TestOutcome| test.name == expected.name && test.end != TestEnd::Skipped;
        kinds.iter().any(|kind| self.unpromised.contains(kind))
            && self.tests().is_some_and(|tests| tests.iter().any(ran))
    }

    fn tests(&self) -> Option<&[TestOutcome]> {
        tests_of(&self.outcome)
    }
}

/// It clears the flag in `agreed` of each test on which the engine does not agree.
fn against_model(
    answer: &Answer<'_>,
    expected: &[TestOutcome],
    Prediction { gaps, values, .. }: &Prediction,
    sides: Sides<'_>,
    agreed: &mut [bool],
) -> Verdict {
    let Some(observed) = answer.tests() else {
        agreed.fill(false);
        let is_whole = sides.case.program().is_ok_and(|program| program.passed_over().is_empty());
        return match answer.outcome {
            Outcome::Rejected { .. } if !is_whole => {
                Verdict::Unjudged("the model has read only what the tests reach".to_owned())
            }
            _ => answer.did_not_run(),
        };
    };
    let sides = Sides { observed: answer.conventions, ..sides };
    let comparisons = compare::tests(expected, values, observed, sides);
    agreed.iter_mut().zip(&comparisons).for_each(|(all, own)| *all &= *own == Comparison::Same);
    answer.sum_up(&comparisons, |nth| {
        let excused = expected.get(nth).is_some_and(|test| answer.may_miss(test));
        let decided = gaps.get(nth).is_none_or(BTreeSet::is_empty) && !excused;
        // A gap leaves open how a test ends, and not whether it is run.
        match decided || comparisons[nth].is_not_run() {
            true => Class::bug_of(answer.role),
            false => Class::SemanticsGap,
        }
    })
}

/// Where t27b and the reference do the same, the rules or the model are the likelier fault. No
/// reading of the rules drops a test, though.
fn excuse_common_reading(
    answers: &[Answer<'_>],
    verdicts: &mut [Verdict],
    expected: &[TestOutcome],
    sides: Sides<'_>,
) {
    let of = |role| {
        let answer = answers.iter().find(|answer| answer.role == role)?;
        Some((answer.tests()?, answer.conventions))
    };
    let Some(((reference, own), (t27b, observed))) = of(Role::Reference).zip(of(Role::T27b)) else {
        return;
    };
    let comparisons =
        compare::tests(reference, &[], t27b, Sides { expected: Some(own), observed, ..sides });
    let differ = comparisons.iter().any(|test| matches!(test, Comparison::Different { .. }));
    let has = |class| verdicts.iter().any(|own| own.class() == class && !own.is_parser_line());
    let dropped =
        compare::tests(expected, &[], reference, sides).iter().any(Comparison::is_not_run);
    if differ || dropped || !has(Class::ReferenceBug) || !has(Class::T27bBug) {
        return;
    }
    for verdict in verdicts {
        if let Verdict::Differs(signature) = verdict
            && matches!(signature.class, Class::ReferenceBug | Class::T27bBug)
        {
            signature.class = Class::SemanticsGap;
        }
    }
}

/// Without the model nobody can be blamed for a difference, but it is still one. The source has
/// `written` tests.
fn against_peers(
    answer: &Answer<'_>,
    all: &[Answer<'_>],
    invalid: bool,
    written: usize,
    sides: Sides<'_>,
) -> Verdict {
    let others = all.iter().filter(|other| other.engine != answer.engine);
    let peers: Vec<_> = others.filter_map(|peer| Some((peer.tests()?, peer.conventions))).collect();
    match answer.tests() {
        _ if peers.is_empty() => Verdict::Unjudged("no other engine ran the module".to_owned()),
        None if invalid => Verdict::Unjudged("the module is not valid".to_owned()),
        None => answer.did_not_run(),
        Some(observed) => {
            let comparisons = peers.iter().flat_map(|&(peer, own)| {
                let sides = Sides { expected: Some(own), observed: answer.conventions, ..sides };
                compare::tests(peer, &[], observed, sides)
            });
            match answer.sum_up(&comparisons.collect::<Vec<_>>(), |_| Class::Split) {
                Verdict::Agrees if observed.len() < written => Verdict::Unjudged(format!(
                    "the engines ran only {} of the module's {written} tests",
                    observed.len()
                )),
                verdict => verdict,
            }
        }
    }
}

impl fmt::Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: ", self.class, EngineName::MODEL)?;
        match &self.model {
            Outcome::Unsupported(all) if !all.is_empty() => {
                write!(f, "not supported yet: {}", all[0])?;
            }
            outcome => outcome.fmt(f)?,
        }
        self.gaps.iter().try_for_each(|gap| write!(f, " (gap: {gap})"))?;
        for opinion in &self.opinions {
            write!(f, " | {opinion}")?;
            self.write_unmatched(&opinion.outcome, f)?;
        }
        Ok(())
    }
}

impl fmt::Display for Opinion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.engine, self.outcome)?;
        match (&self.verdict, &self.outcome) {
            (Verdict::Unjudged(_), Outcome::Failed(_)) => Ok(()),
            (Verdict::Unjudged(cause), _) => write!(f, " ({cause})"),
            (verdict, _) if verdict.is_parser_line() => write!(f, " ({})", Symptom::ParserLine),
            _ => Ok(()),
        }
    }
}

//! `t27c gen-c`, then `zig cc` with its checks for undefined behaviour.

mod unit;

use std::path::Path;

use supervisor::Job;
use t27_lang::{Construct, Ending, TrapKind};
use toolbox::{Tool, Toolbox};

use crate::back_end::{BackEnd, Compiler, EXECUTABLE, File, Traps};
use crate::case::Case;
use crate::engine::{Conventions, Engine, ToolBuild};
use crate::error::Error;
use crate::incident::Incident;
use crate::limits::Limits;
use crate::name::EngineName;
use crate::outcome::{Blocker, Outcome};
use crate::t27c::T27c;
use crate::{process, self_check};

/// A compilation costs as much as 20 cases before the first, so this leaves 4% to gain.
const BATCH_SIZE: usize = 500;

/// With one of these no test is built, so the module gets no verdict.
const FAILING_INVARIANT: &str = "an invariant that fails";

const RUNNER: &str = include_str!("gen_c/runner.c");

/// Those of `zig cc`'s default checks that t27c's output can fail. `runner.c` has their handlers.
const CHECKS: &str = "-fsanitize=alignment,array-bounds,bool,float-cast-overflow,\
    integer-divide-by-zero,null,pointer-overflow,shift-base,shift-exponent,\
    signed-integer-overflow,unreachable";

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "-O0", "-g0", "-ferror-limit=0", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-w",
    // A fused multiply-add rounds once where the source rounds twice, and only on some processors.
    "-ffp-contract=off",
    // zig's run-time libraries take half a minute to build. `CHECKS` are asked for behind its back.
    "-fno-sanitize=undefined", "-rtlib=none",
];

/// t27c's C, compiled unchanged, many cases to one translation unit.
#[derive(Clone, Debug)]
pub struct GenC(BackEnd<ZigCc>);

impl GenC {
    /// The engine on the t27c and the zig at these paths, or else on the pinned ones.
    pub fn new(toolbox: &Toolbox, t27c: Option<&Path>, zig: Option<&Path>) -> Result<Self, Error> {
        let t27c = T27c::find(toolbox, t27c, EngineName::GEN_C, "gen-c")?;
        let zig = ToolBuild::new(Tool::Zig.name(), &toolbox.find(Tool::Zig, zig)?)?;
        Ok(Self(BackEnd::new(t27c, ZigCc(zig))))
    }
}

impl Engine for GenC {
    fn name(&self) -> EngineName {
        EngineName::GEN_C
    }

    fn tools(&self) -> Vec<ToolBuild> {
        self.0.tools()
    }

    fn batch_size(&self) -> usize {
        BATCH_SIZE
    }

    fn unpromised_traps(&self) -> &[TrapKind] {
        // The sanitizer sees only what C leaves undefined: no unsigned overflow, nothing that
        // stays within `int` after promotion, and no index into a parameter.
        &[
            TrapKind::Overflow,
            TrapKind::ShiftAmount,
            TrapKind::CastRange,
            TrapKind::IndexBounds,
            TrapKind::MissingReturn,
        ]
    }

    fn conventions(&self) -> Conventions {
        Conventions::T27C
    }

    fn take_incidents(&self) -> Vec<Incident> {
        self.0.t27c.incidents.take()
    }

    /// A batch has macros of its own for assertions, so a false one is also built as a user would.
    fn self_check(&self) -> Result<(), Error> {
        let source = |assertion| {
            format!("module M;\nfn f(a: u64) -> u64 {{ return a; }}\ntest t {{ {assertion}; }}\n")
        };
        let cases = ["assert_eq(f(7), 8)", "assert(f(7) == 8)"]
            .map(|assertion| Case::of_spec(&source(assertion), None, |_| None));
        for outcome in self.0.run(&cases.each_ref(), Limits::DEFAULT)? {
            match outcome {
                Outcome::Failed(cause) => return Err(Error::Broken { engine: self.name(), cause }),
                _ if self.compiler_died(&outcome) => {
                    self.0.t27c.incidents.add(Incident::Crash(outcome.to_string()));
                }
                // Any other wrong outcome is that of the probes too, or of the spec that meets it.
                _ => {}
            }
        }
        Ok(())
    }

    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error> {
        let mut outcomes = self.0.run(cases, limits)?;
        for (case, outcome) in cases.iter().zip(&mut outcomes) {
            if is_stopped_by_invariant(case, outcome, limits) {
                *outcome = Outcome::Unsupported(vec![Blocker::new(FAILING_INVARIANT, None)]);
            }
        }
        self_check::unless_proven(self, &self.0.proven, &outcomes)?;
        Ok(outcomes)
    }
}

/// Whether the C compiler refuses a case, rightly, for a constant invariant that does not hold.
fn is_stopped_by_invariant(case: &Case, outcome: &Outcome, limits: Limits) -> bool {
    let (Outcome::Rejected { message, .. }, Ok(program)) = (outcome, case.program()) else {
        return false;
    };
    message.starts_with("static assertion failed")
        && program.run_invariants(limits.fuel, limits.overflow).iter().any(|run| {
            run.ending != Ending::Passed && message.ends_with(&format!("invariant: {}", run.name))
        })
}

#[derive(Clone, Debug)]
struct ZigCc(ToolBuild);

impl Compiler for ZigCc {
    const EXTENSION: &str = "c";
    const BEFORE_ENTRY: &str = "void";

    const LACKS: &[Construct] = &[
        Construct::BitCast,
        Construct::ForArray,
        Construct::ArrayCopy,
        Construct::ArrayResult,
        Construct::Optional,
        Construct::Unwrap,
        Construct::IfCapture,
        Construct::OddWidth,
        Construct::Pointer,
        Construct::AddressOf,
        Construct::Deref,
        Construct::PointerMember,
        Construct::PointerStore,
        Construct::Slice,
        Construct::Slicing,
        Construct::OpenSlicing,
        Construct::Len,
        Construct::ForSlice,
        Construct::Panic,
        Construct::ScalarBitCast,
        Construct::FloatCast,
        Construct::FloatFromInt,
        Construct::IntFromFloat,
        Construct::IntFromBool,
        Construct::IntFromEnum,
        Construct::EnumFromInt,
        Construct::MinMax,
        Construct::Abs,
        Construct::BuiltinDivision,
        Construct::Sqrt,
        Construct::Rounding,
        Construct::SizeOf,
        Construct::Libm,
    ];

    const TRAPS: Traps = &[
        ("integer overflow", TrapKind::Overflow),
        ("division by zero", TrapKind::DivisionByZero),
        ("shift amount out of range", TrapKind::ShiftAmount),
        ("float out of range", TrapKind::FloatRange),
        ("index out of bounds", TrapKind::IndexBounds),
        ("assertion failed", TrapKind::Assert),
    ];

    fn tool(&self) -> &ToolBuild {
        &self.0
    }

    /// The output's own `main` calls each test's function, in order, under a name of t27c's.
    fn entries(tests: &[&str], output: &str) -> Vec<Option<String>> {
        let main = unit::main_body(output).map_or("", |(_, body)| body);
        let mut calls = (main.lines().filter_map(|line| line.trim().strip_suffix("();")))
            .filter(|name| name.starts_with("test_"))
            .collect::<Vec<_>>();
        let entry = |test: &&str| {
            let is_own = |name: &&str| letters(&name["test_".len()..]).eq(letters(test));
            let exact = calls.iter().position(|name| name["test_".len()..] == **test);
            let own = exact.or_else(|| calls.iter().position(is_own))?;
            Some(calls.remove(own).to_owned())
        };
        tests.iter().map(entry).collect()
    }

    /// A header that one file lacks must not come from another.
    fn shared_part(output: &str) -> Option<Vec<&str>> {
        unit::is_contained(output).then(|| unit::headers(output).collect())
    }

    fn build(&self, files: &[&File], folder: &Path) -> Result<Job, Error> {
        process::write(&folder.join("runner.c"), RUNNER)?;
        process::write(&folder.join("batch.c"), &unit::text(files))?;
        Ok(self.cc(folder).args(["batch.c", "runner.c", "-o", EXECUTABLE]))
    }

    /// A batch renames what a file declares, so there it cannot clash with the C library.
    fn build_alone(&self, file: &File, folder: &Path, program: &Path) -> Job {
        let job = self.unchecked_cc(folder).args(["-DT27_TEST_MAIN", &format!("{}.c", file.stem)]);
        match file.entries.is_empty() {
            true => job.args(["-c", "-o", "alone.o"]),
            false => job.arg("-o").arg(program),
        }
    }
}

impl ZigCc {
    fn cc(&self, folder: &Path) -> Job {
        self.unchecked_cc(folder).args(["-Xclang", CHECKS])
    }

    fn unchecked_cc(&self, folder: &Path) -> Job {
        // Nothing that zig would keep is of use to another batch.
        let cache = folder.join("cache");
        let job = Job::new(&self.0.path).arg("cc").args(FLAGS);
        job.env("ZIG_LOCAL_CACHE_DIR", &cache).env("ZIG_GLOBAL_CACHE_DIR", &cache)
    }
}

/// What is left of a test's name when t27c has made an identifier of it.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
}

//! `t27c gen-rust`, then rustc with overflow checks on.

use std::path::Path;
use std::time::Duration;

use supervisor::Job;
use t27_lang::{Construct, TrapKind};
use toolbox::Toolbox;

use crate::back_end::{BackEnd, Compiler, EXECUTABLE, File, STEM, Traps};
use crate::case::Case;
use crate::engine::{Conventions, Engine, ToolBuild};
use crate::error::Error;
use crate::incident::{Incident, Incidents};
use crate::limits::Limits;
use crate::name::EngineName;
use crate::outcome::Outcome;
use crate::sites::Outline;
use crate::t27c::T27c;
use crate::{process, self_check};

/// A compilation costs as much as 20 cases before the first, and rustc's memory grows with each.
const BATCH_SIZE: usize = 250;

/// rustup's proxy only has to read its settings.
const SYSROOT_CPU: Duration = Duration::from_secs(10);

const RUNNER: &str = include_str!("gen_rust/runner.rs.in");

/// Before the number of a test, in the name of the function that it becomes.
const ENTRY: &str = "t27_test_";

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "--edition=2021", "--error-format=short", "--color=never",
    "-Coverflow-checks=on", "-Copt-level=0", "-Ccodegen-units=1", "-Cstrip=debuginfo",
    // Nothing is caught, so the code to unwind would be compiled for nothing.
    "-Cpanic=abort",
    // These two lints refuse a trap that rustc foresees through variables, which t27 allows.
    "-Awarnings", "-Aarithmetic_overflow", "-Aunconditional_panic",
];

/// t27c's Rust, compiled unchanged, each case a module of one crate.
#[derive(Clone, Debug)]
pub struct GenRust(BackEnd<Rustc>);

impl GenRust {
    /// The engine on the t27c at this path or else the pinned one, and on the rustc at this path
    /// or else the one on the search path. That may be of any version.
    pub fn new(
        toolbox: &Toolbox,
        t27c: Option<&Path>,
        rustc: Option<&Path>,
    ) -> Result<Self, Error> {
        let t27c = T27c::find(toolbox, t27c, EngineName::GEN_RUST, "gen-rust")?;
        let rustc = Rustc::find(toolbox, rustc, &t27c.incidents)?;
        Ok(Self(BackEnd::new(t27c, rustc)))
    }
}

impl Engine for GenRust {
    fn name(&self) -> EngineName {
        EngineName::GEN_RUST
    }

    fn tools(&self) -> Vec<ToolBuild> {
        self.0.tools()
    }

    fn batch_size(&self) -> usize {
        BATCH_SIZE
    }

    fn unpromised_traps(&self) -> &[TrapKind] {
        // t27's `as` is printed as Rust's, which never panics.
        &[TrapKind::CastRange, TrapKind::FloatRange]
    }

    fn conventions(&self) -> Conventions {
        Conventions::T27C
    }

    fn take_incidents(&self) -> Vec<Incident> {
        self.0.t27c.incidents.take()
    }

    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error> {
        let outcomes = self.0.run(cases, limits)?;
        self_check::unless_proven(self, &self.0.proven, &outcomes)?;
        Ok(outcomes)
    }
}

#[derive(Clone, Debug)]
struct Rustc(ToolBuild);

impl Rustc {
    fn find(toolbox: &Toolbox, flag: Option<&Path>, incidents: &Incidents) -> Result<Self, Error> {
        let mut found = match flag {
            Some(program) => toolbox.identify(program, &[])?,
            None => toolbox.identify_on_path("rustc")?,
        };
        if flag.is_none() {
            // rustup's proxy picks a toolchain by the working folder, and builds run in another.
            let asked = process::run(
                Job::new(found.path()).arg("--print=sysroot"),
                SYSROOT_CPU,
                incidents,
            )?;
            let real = Path::new(String::from_utf8_lossy(&asked.stdout).trim()).join("bin/rustc");
            // A rustc that names none is used as it is, and the self-check tries it.
            if real.is_absolute() && real.is_file() {
                found = toolbox.identify(&real, &[])?;
            }
        }
        Ok(Self(ToolBuild::new("rustc", &found)?))
    }
}

impl Compiler for Rustc {
    const EXTENSION: &str = "rs";
    const BEFORE_ENTRY: &str = "fn";

    const LACKS: &[Construct] = &[
        Construct::BitNot,
        Construct::BitCast,
        Construct::NestedArray,
        Construct::IfCapture,
        Construct::OddWidth,
        Construct::ImplicitFloat,
        Construct::Pointer,
        Construct::AddressOf,
        Construct::Deref,
        Construct::PointerMember,
        Construct::PointerCompare,
        Construct::Slice,
        Construct::Slicing,
        Construct::OpenSlicing,
        Construct::ArrayToSlice,
        Construct::SliceLiteral,
        Construct::ForSlice,
        Construct::ForMulti,
        Construct::Alias,
        Construct::FieldDefault,
        Construct::ArrayPower,
        Construct::ScalarBitCast,
        Construct::IntFromBool,
        Construct::EnumFromInt,
        Construct::SizeOf,
        Construct::StdTesting,
    ];

    const TRAPS: Traps = &[
        ("attempt to divide by zero", TrapKind::DivisionByZero),
        ("attempt to calculate the remainder with a divisor of zero", TrapKind::DivisionByZero),
        ("attempt to shift ", TrapKind::ShiftAmount),
        // All the others end in "with overflow".
        ("attempt to ", TrapKind::Overflow),
        ("index out of bounds", TrapKind::IndexBounds),
        ("called `Option::unwrap()` on a `None` value", TrapKind::NullUnwrap),
        ("assertion failed", TrapKind::Assert),
    ];

    fn tool(&self) -> &ToolBuild {
        &self.0
    }

    /// The back end drops `test` blocks.
    fn input(source: &str) -> String {
        Outline::new(source).with_tests_as_functions(ENTRY)
    }

    fn entries(tests: &[&str], output: &str) -> Vec<Option<String>> {
        let printed = |entry: &String| output.contains(&format!("pub fn {entry}("));
        (0..tests.len()).map(|nth| Some(format!("{ENTRY}{nth}")).filter(printed)).collect()
    }

    /// After a colon comes a label, which gives way to a hint if another module has a name to
    /// suggest. Only that of `mismatched types` is needed to tell defects apart.
    fn own_part(message: &str) -> &str {
        let kept = usize::from(message.starts_with("mismatched types"));
        let unquoted = |(at, _): &(usize, _)| message[..*at].matches('`').count().is_multiple_of(2);
        message
            .match_indices(": ")
            .filter(unquoted)
            .nth(kept)
            .map_or(message, |(at, _)| &message[..at])
    }

    fn build(&self, files: &[&File], folder: &Path) -> Result<Job, Error> {
        let modules: String = files.iter().map(|file| format!("mod {};\n", file.stem)).collect();
        let entries: String = (files.iter())
            .flat_map(|file| file.entries.iter().map(|entry| format!("{}::{entry},\n", file.stem)))
            .collect();
        let root = format!(
            "{modules}const STEM: &str = {STEM:?};\nstatic ENTRIES: &[fn()] = &[\n{entries}];\n{RUNNER}"
        );
        process::write(&folder.join("batch.rs"), &root)?;
        Ok(Job::new(&self.0.path).args(["batch.rs", "-o", EXECUTABLE]).args(FLAGS))
    }

    /// A module may have attributes that the root of a crate may not.
    fn build_alone(&self, file: &File, _folder: &Path, _program: &Path) -> Job {
        let job = Job::new(&self.0.path).arg(format!("{}.rs", file.stem));
        job.args(["--crate-type=lib", "--emit=metadata"]).args(FLAGS)
    }
}

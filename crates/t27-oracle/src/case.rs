//! What is judged.

use std::fs;
use std::path::{Path, PathBuf};

use t27_lang::{Construct, Program};

use crate::error::Error;
use crate::name::EngineName;
use crate::outcome::{Blocker, Outcome};
use crate::sites::Outline;

/// A t27 module to judge. It need not be one that the model can read.
#[derive(Clone, Debug)]
pub struct Case {
    text: Text,
    only_for: Option<Vec<EngineName>>,
    specs: Option<PathBuf>,
    pub(crate) despite_lacks: bool,
    pub(crate) is_doubtful: bool,
    /// Whether a person wrote it, and so chose its names.
    pub(crate) is_written: bool,
    unresolved_uses: Vec<String>,
}

#[derive(Clone, Debug)]
enum Text {
    Read(Program),
    /// The model has read it together with what it uses.
    Spliced(String, Program),
    Unread(String, t27_lang::Error),
}

impl Case {
    /// A case of this source, meant for every engine.
    pub fn new(source: &str) -> Self {
        match Program::parse(source) {
            Ok(program) => program.into(),
            Err(error) => Self::of(Text::Unread(source.to_owned(), error)),
        }
    }

    fn of(text: Text) -> Self {
        Self {
            text,
            only_for: None,
            specs: None,
            despite_lacks: false,
            is_doubtful: false,
            is_written: false,
            unresolved_uses: Vec::new(),
        }
    }

    /// A case of a module that a person wrote, which the model reads as
    /// [`Program::parse_spec`] does. No engine is blamed for refusing one of which that left a part
    /// out. Its `use` lines name modules under the folder `specs`, an absolute path, and `read`
    /// gives the text of a file there.
    pub fn of_spec(
        source: &str,
        specs: Option<PathBuf>,
        read: impl Fn(&Path) -> Option<String>,
    ) -> Self {
        let load = |path: &[String]| read(&specs.as_ref()?.join(path.join("/") + ".t27"));
        let text =
            match t27_lang::resolve_uses(source, load).and_then(|it| Program::parse_spec(&it)) {
                Ok(program) => Text::Spliced(source.to_owned(), program),
                Err(error) => Text::Unread(source.to_owned(), error),
            };
        // A source that this cannot read is `Unread`, with the same error.
        let unresolved_uses = t27_lang::unresolved_uses(source, load).unwrap_or_default();
        Self { specs, unresolved_uses, is_written: true, ..Self::of(text) }
    }

    /// The path of each `use` of a spec that found no module, and so brought nothing.
    pub fn unresolved_uses(&self) -> &[String] {
        &self.unresolved_uses
    }

    /// The names of its benches, which no engine runs. The model reads only those with braces.
    pub fn benches(&self) -> Vec<String> {
        Outline::new(self.source()).benches().iter().map(ToString::to_string).collect()
    }

    /// The names of the invariants that the model runs.
    pub(crate) fn invariants(&self) -> Vec<&str> {
        let all = self.program().into_iter().flat_map(|it| it.module().invariants());
        all.map(|invariant| invariant.name.as_str()).collect()
    }

    /// The same case, meant for these engines alone. The model reads it all the same.
    #[must_use]
    pub fn only_for(self, engines: impl IntoIterator<Item = EngineName>) -> Self {
        Self { only_for: Some(engines.into_iter().collect()), ..self }
    }

    /// The same case, which `gen-c` and `gen-rust` try even if it has what they are declared to lack.
    #[must_use]
    pub fn despite_lacks(self) -> Self {
        Self { despite_lacks: true, ..self }
    }

    /// The same case, with the hint that a compiler may well refuse it. That changes no outcome,
    /// and keeps its refusal from costing the rest of its batch a second compilation.
    #[must_use]
    pub fn doubtful(self) -> Self {
        Self { is_doubtful: true, ..self }
    }

    /// A path under `folder` for a copy of the module, from which t27c resolves its `use` lines:
    /// t27c looks for a folder `specs` beside a file or above it.
    pub(crate) fn place(&self, folder: &Path, stem: &str) -> Result<PathBuf, Error> {
        let Some(specs) = &self.specs else { return Ok(folder.join(format!("{stem}.t27"))) };
        let own = folder.join(stem);
        (fs::create_dir(&own).and_then(|()| crate::process::symlink(specs, own.join("specs"))))
            .map_err(Error::file("make", &own))?;
        Ok(own.join(format!("{stem}.t27")))
    }

    /// Whether the case is meant for `engine`.
    pub(crate) fn is_for(&self, engine: &EngineName) -> bool {
        self.only_for.as_ref().is_none_or(|engines| engines.contains(engine))
    }

    /// The text that the engines are given.
    pub fn source(&self) -> &str {
        match &self.text {
            Text::Read(program) => program.source(),
            Text::Spliced(source, _) | Text::Unread(source, _) => source,
        }
    }

    /// The checked program, or why the model cannot read the source.
    pub fn program(&self) -> Result<&Program, &t27_lang::Error> {
        match &self.text {
            Text::Read(program) | Text::Spliced(_, program) => Ok(program),
            Text::Unread(_, error) => Err(error),
        }
    }

    /// The outcome on an engine that declares these lacks, if the module is known to have one.
    pub(crate) fn lacking(&self, lacks: &[Construct]) -> Option<Outcome> {
        let used = self.program().ok()?.constructs();
        let lacked = lacks.iter().filter(|construct| used.contains(**construct));
        let blockers: Vec<_> = lacked.map(|lack| Blocker::new(lack.name(), None)).collect();
        (!blockers.is_empty()).then_some(Outcome::Unsupported(blockers))
    }
}

impl From<Program> for Case {
    fn from(program: Program) -> Self {
        Self::of(Text::Read(program))
    }
}

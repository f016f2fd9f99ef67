//! One folder of Cranelift: its rules, and all that gives them a meaning.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use cranelift_isle::ast::Def;
use cranelift_isle::sema;
use rustc_hash::FxHashMap;

use crate::case::{Ending, Instance};
use crate::folder::{File, Folder, Unread};
use crate::forms::{self, Flaw, Form};
use crate::instruction::{self, Instruction};
use crate::program::{ENTRIES, Program, defined_by};
use crate::spec::Specs;
use crate::{Error, execute, generated};

/// The ISLE files of a `cranelift-codegen` crate, parsed and type-checked.
#[derive(Debug)]
pub struct Release {
    pub(crate) program: Program,
    pub(crate) specs: Specs,
    /// By the index of a term: its rules, the highest priority first.
    pub(crate) rules_of: Vec<Vec<sema::RuleId>>,
    pub(crate) instructions: FxHashMap<&'static str, Instruction>,
    /// Whether the bits of an `iconst` above its type are zero.
    pub(crate) masks_constants: bool,
    folder: Folder,
    rules: Vec<Rule>,
    unparsed: Option<(usize, Error)>,
}

/// A `simplify` or a `simplify_skeleton` rule.
#[derive(Clone, Debug)]
pub struct Rule {
    path: PathBuf,
    file: String,
    line: usize,
    column: usize,
    source: String,
    text: String,
    checked: Result<sema::RuleId, Ending>,
}

impl Rule {
    /// Its file, by the path that the folder was given by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its file within the folder, such as `src/opts/cprop.isle`.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line that it starts on, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column that it starts in, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The rule as it is written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The rule on one line. Neither comments nor layout change it.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl Release {
    /// Reads `src/prelude.isle`, `src/prelude_opt.isle`, `src/opts/*.isle` and `src/spec/*.isle`.
    pub fn read(root: &Path) -> Result<Release, Error> {
        let folder = Folder::read(root)?;
        let mut forms: Vec<(&File, Form)> = Vec::new();
        let (mut defs, mut their_specs) = (Vec::new(), Vec::new());
        let (mut unparsed, mut first_unparsed) = (0, None);
        for file in &folder.files {
            for form in forms::split(&file.text).map_err(malformed(file))? {
                // These are in an earlier language. Their terms get our meaning, or are unsupported.
                if form.is_for_proofs() && !folder.has_specs() {
                    continue;
                }
                let parsed = match form.parse(&file.text, forms.len()) {
                    // The spec language grows faster than the rules' does.
                    Err(flaw) if form.is_for_proofs() => {
                        first_unparsed.get_or_insert_with(|| malformed(file)(flaw));
                        unparsed += 1;
                        continue;
                    }
                    parsed => parsed.map_err(malformed(file))?,
                };
                if form.is_for_proofs() { &mut their_specs } else { &mut defs }.extend(parsed);
                forms.push((file, form));
            }
        }
        let is_entry = |def: &&Def| matches!(def, Def::Rule(_));
        let entries = defs.iter().filter(is_entry).filter_map(defined_by);
        let entries = entries.filter(|(name, _)| ENTRIES.contains(name));
        let entries: Vec<usize> = entries.map(|(_, at)| at.file).collect();

        let (written, numerics) = (generated::written(), generated::numerics());
        let is_declaration = |def: &&Def| !matches!(def, Def::Spec(_));
        let ours: Vec<Def> =
            written.iter().chain(&numerics).filter(is_declaration).cloned().collect();
        let program =
            Program::check(defs, &ours).map_err(|(at, message)| match forms.get(at.file) {
                Some((file, form)) => malformed(file)((form.range.start + at.offset, message)),
                None => {
                    let message =
                        format!("its declarations clash with the generated ones: {message}");
                    Error::Malformed {
                        path: root.join("src/prelude_opt.isle"),
                        line: 1,
                        column: 1,
                        message,
                    }
                }
            })?;

        let mut rules_of = vec![Vec::new(); program.terms.terms.len()];
        let mut by_priority: Vec<_> = program.terms.rules.iter().collect();
        by_priority.sort_by_key(|rule| Reverse(rule.prio));
        by_priority.iter().for_each(|rule| rules_of[rule.root_term.index()].push(rule.id));
        let by_form: FxHashMap<_, _> = by_priority.iter().map(|it| (it.pos.file, it.id)).collect();

        // Counted on from the rule before, lest a long file be gone over for each rule.
        let mut last = (None, 0, 1);
        let rule = |number: usize| {
            let (file, Form { range, words, .. }) = &forms[number];
            let (start, first) = if last.0 == Some(&file.name) { (last.1, last.2) } else { (0, 1) };
            let (line, column) = forms::line_and_column(&file.text[start..], range.start - start);
            let line = first + line - 1;
            let line_start = file.text[start..range.start].rfind('\n').map_or(0, |it| it + 1);
            last = (Some(&file.name), start + line_start, line);
            let checked = by_form.get(&number).copied().ok_or_else(|| {
                let why = program.set_aside.rules.get(&number).cloned();
                why.unwrap_or(Ending::Invalid("the type checker left it out".into()))
            });
            let (source, text) = (file.text[range.clone()].into(), words.clone());
            Rule {
                path: file.path.clone(),
                file: file.name.clone(),
                line,
                column,
                source,
                text,
                checked,
            }
        };
        let rules = entries.into_iter().map(rule).collect();

        let instructions = instruction::all().filter(|it| program.supplied.contains(it.name));
        Ok(Release {
            specs: Specs::new(their_specs, written, numerics, &program.supplied),
            instructions: instructions.map(|it| (it.name, it)).collect(),
            masks_constants: folder.masks_constants(),
            program,
            unparsed: first_unparsed.map(|first| (unparsed, first)),
            rules_of,
            rules,
            folder,
        })
    }

    /// The version in the folder's `Cargo.toml`.
    pub fn version(&self) -> Option<&str> {
        self.folder.version.as_deref()
    }

    /// The ISLE files that were read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.folder.files.iter().map(|file| &*file.path)
    }

    /// The other ISLE files under `src`, such as those of the lowering rules.
    pub fn unread(&self) -> &[Unread] {
        &self.folder.unread
    }

    /// How many of its specs, models and the like did not parse, and why the first did not. Their
    /// terms have our meaning, or none.
    pub fn unparsed_specs(&self) -> Option<&(usize, Error)> {
        self.unparsed.as_ref()
    }

    /// Its mid-end rules, by file and line.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Each choice of types at which `rule`, one of this release's, may match; the narrowest first.
    pub fn instances(&self, rule: &Rule) -> Vec<Instance> {
        match &rule.checked {
            Ok(id) => execute::instances(self, &self.program.terms.rules[id.index()]),
            Err(why) => vec![Instance::without_types(why.clone())],
        }
    }
}

fn malformed(file: &File) -> impl Fn(Flaw) -> Error {
    move |(offset, message)| {
        let (line, column) = forms::line_and_column(&file.text, offset);
        Error::Malformed { path: file.path.clone(), line, column, message }
    }
}

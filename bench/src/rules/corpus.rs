//! The rules that rucc publishes, laid out in a scratch folder as its repository has them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use supervisor::Scratch;

use super::RuleOptions;
use super::tree::Tree;

pub(crate) struct Corpus {
    root: Scratch,
    pub(crate) files: Vec<RuleFile>,
}

pub(crate) struct RuleFile {
    pub(crate) path: PathBuf,
    pub(crate) rules: Vec<Tree>,
    /// The `semantics` forms of its model, with all that it includes, by head.
    pub(crate) entries: BTreeMap<String, Tree>,
    pub(crate) address: Option<Tree>,
}

impl Corpus {
    pub(crate) fn lay_out(options: &RuleOptions) -> Result<Self> {
        let root = Scratch::new()?;
        let mut paths = xtask::published::lay_out(root.path())?;
        let names = &options.rule_file;
        let is = |path: &Path, name: &String| path.ends_with(format!("{name}.rules"));
        for name in names {
            ensure!(paths.iter().any(|path| is(path, name)), "no `{name}.rules` is published");
        }
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));
        paths.retain(|path| names.is_empty() || names.iter().any(|name| is(path, name)));
        paths.sort();
        let files = paths.into_iter().map(|path| RuleFile::read(path, root.path()));
        Ok(Self { files: files.collect::<Result<_>>()?, root })
    }

    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }

    /// `path` as an `include` spells it.
    pub(crate) fn relative<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        Ok(path.strip_prefix(self.root.path())?)
    }
}

impl RuleFile {
    fn read(path: PathBuf, root: &Path) -> Result<Self> {
        let mut models = vec![path.with_extension("model")];
        let mut file = Self { rules: forms(&path)?, path, entries: BTreeMap::new(), address: None };
        let mut loaded = 0;
        while let Some(model) = models.get(loaded) {
            for form in forms(model)? {
                match (form.head(), form.items().get(1)) {
                    (Some("include"), Some(Tree::Atom(name))) => {
                        models.extend(Some(root.join(name)).filter(|new| !models.contains(new)));
                    }
                    (Some("address"), _) => file.address = Some(form),
                    (_, signature) => {
                        let head =
                            signature.and_then(Tree::head).context("an entry has no head")?;
                        file.entries.insert(head.to_owned(), form);
                    }
                }
            }
            loaded += 1;
        }
        Ok(file)
    }
}

fn forms(path: &Path) -> Result<Vec<Tree>> {
    let read = || Tree::parse(&fs::read_to_string(path)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

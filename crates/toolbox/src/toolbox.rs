//! The places where tools are looked for.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use supervisor::Job;

use crate::{Error, Rustc, Tool};

/// A tool folder and a search path.
#[derive(Clone, Debug)]
pub struct Toolbox {
    folder: PathBuf,
    search_path: Vec<PathBuf>,
    /// Asked only when an LLVM tool is wanted.
    rustc: OnceLock<Rustc>,
}

impl Toolbox {
    /// The user's own: the folder in `MACROONZ_TOOLS`, or else `tools` in the [`cache_folder`];
    /// and `PATH`.
    pub fn from_env() -> Result<Toolbox, Error> {
        let folder = var("MACROONZ_TOOLS").or_else(|| Some(cache_folder()?.join("tools")));
        let folder = folder.ok_or(Error::NoFolder)?;
        Toolbox::new(folder, var("PATH").iter().flat_map(env::split_paths))
    }

    /// One with this tool folder, which need not exist yet. The folders of `search_path` stand
    /// for `PATH`, both for the tools and for their installers.
    pub fn new(
        folder: impl AsRef<Path>,
        search_path: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Toolbox, Error> {
        // An empty entry, from a stray colon, would run programs from the working folder.
        let search_path = search_path.into_iter().filter(|dir| !dir.as_os_str().is_empty());
        Ok(Toolbox {
            folder: absolute(folder.as_ref())?,
            search_path: search_path.map(|dir| absolute(&dir)).collect::<Result<_, _>>()?,
            rustc: OnceLock::new(),
        })
    }

    /// Makes the LLVM tools match this compiler, and not the `rustc` on the search path.
    #[must_use]
    pub fn for_rustc(self, rustc: Rustc) -> Toolbox {
        Toolbox { rustc: rustc.into(), ..self }
    }

    /// Whether the LLVM tools of both are [made to match](Self::for_rustc) one compiler.
    pub fn has_same_rustc(&self, other: &Toolbox) -> bool {
        self.rustc == other.rustc
    }

    /// The compiler that `tool` has to match, if it is an LLVM tool and there is a compiler.
    pub(crate) fn rustc_for(&self, tool: Tool) -> Result<Option<&Rustc>, Error> {
        if !tool.is_llvm() {
            return Ok(None);
        }
        if let (None, Some(program)) = (self.rustc.get(), self.on_path("rustc").next()) {
            let rustc = Rustc::ask(&Job::new(program))?;
            self.rustc.get_or_init(|| rustc);
        }
        Ok(self.rustc.get())
    }

    /// The version to look for and to install.
    pub(crate) fn wanted(&self, tool: Tool) -> Result<String, Error> {
        Ok(self.rustc_for(tool)?.map_or(tool.pin().into(), |rustc| rustc.llvm_major().to_string()))
    }

    /// The tool folder's absolute path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn install_folder(&self, tool: Tool, version: &str) -> PathBuf {
        self.folder.join(format!("{}-{version}", tool.package()))
    }

    pub(crate) fn installed_program(&self, tool: Tool, version: &str) -> PathBuf {
        self.install_folder(tool, version).join(tool.row().program)
    }

    /// The files of this name on the search path, in order.
    pub(crate) fn on_path(&self, name: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
        self.search_path.iter().map(move |dir| dir.join(&name)).filter(|path| path.is_file())
    }

    /// The file that a user means by `program`. A bare name that is no file in the working
    /// folder is looked up on the search path.
    pub(crate) fn resolve(&self, program: &Path) -> Result<PathBuf, Error> {
        let bare = program.file_name() == Some(program.as_os_str());
        let on_path = (bare && !program.is_file()).then(|| self.on_path(program).next());
        on_path.flatten().map_or_else(|| absolute(program), Ok)
    }
}

/// The folder `macroonz` in the user's cache folder, which is `XDG_CACHE_HOME` or `~/.cache`. It
/// need not exist yet. `None` for a user without a home.
pub fn cache_folder() -> Option<PathBuf> {
    // The XDG specification says to ignore a relative path.
    let xdg = var("XDG_CACHE_HOME").filter(|dir| dir.is_absolute());
    Some(xdg.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("macroonz"))
}

fn var(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(path).map_err(Error::io("resolve the path", path))
}

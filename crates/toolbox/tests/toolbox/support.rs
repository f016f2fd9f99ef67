//! What the tests share.

use std::fmt::Debug;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use supervisor::Scratch;
use toolbox::{Error, Found, Tool, Toolbox};

/// The user's own copy. A missing tool fails the test.
pub(crate) fn real(tool: Tool) -> Found {
    Toolbox::from_env().unwrap().find(tool, None).unwrap_or_else(|error| panic!("{error}"))
}

/// A machine without tools: the folder `tools`, and `bin` as the search path. Every path in it
/// has a space.
pub(crate) struct Machine {
    scratch: Scratch,
}

impl Machine {
    pub(crate) fn new() -> Machine {
        Machine { scratch: Scratch::new().unwrap() }
    }

    pub(crate) fn toolbox(&self) -> Toolbox {
        Toolbox::new(self.path("tools"), [self.path("bin")]).unwrap()
    }

    /// The path of `name`, whose folder then exists.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        let path = self.scratch.path().join("my home").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub(crate) fn script(&self, name: &str, body: &str) -> PathBuf {
        self.executable(name, &format!("#!/bin/sh\n{body}\n"))
    }

    pub(crate) fn executable(&self, name: &str, contents: &str) -> PathBuf {
        let path = self.path(name);
        fs::write(&path, contents).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub(crate) fn link(&self, name: &str, tool: Tool) -> PathBuf {
        let path = self.path(name);
        std::os::unix::fs::symlink(real(tool).path(), &path).unwrap();
        path
    }
}

#[track_caller]
pub(crate) fn assert_says(result: Result<impl Debug, Error>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "no {part:?} in: {message}");
    }
}

//! Rule and model files as plain trees, to be edited without the help of the program under test.

use std::fmt;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Tree {
    Atom(String),
    List(Vec<Tree>),
}

impl Tree {
    /// The top-level forms of a file.
    pub(crate) fn parse(text: &str) -> Result<Vec<Self>> {
        let (mut outer, mut items) = (Vec::new(), Vec::new());
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next() {
            let end = match first {
                '(' | ')' => Some(1),
                ';' => rest.find('\n'),
                '"' => rest[1..].find('"').map(|inside| inside + 2),
                _ => rest.find(|c: char| c.is_whitespace() || "();\"".contains(c)),
            };
            let (token, after) = rest.split_at(end.unwrap_or(rest.len()));
            match first {
                '(' => outer.push(std::mem::take(&mut items)),
                ')' => {
                    let parent = outer.pop().context("a `)` closes nothing")?;
                    let list = std::mem::replace(&mut items, parent);
                    items.push(Self::List(list));
                }
                ';' => {}
                _ => items.push(Self::Atom(token.to_owned())),
            }
            rest = after.trim_start();
        }
        ensure!(outer.is_empty(), "a `(` is never closed");
        Ok(items)
    }

    pub(crate) fn atom(&self) -> Option<&str> {
        match self {
            Self::Atom(text) => Some(text),
            Self::List(_) => None,
        }
    }

    /// The items of a list; none for an atom.
    pub(crate) fn items(&self) -> &[Self] {
        match self {
            Self::Atom(_) => &[],
            Self::List(items) => items,
        }
    }

    pub(crate) fn head(&self) -> Option<&str> {
        self.items().first()?.atom()
    }

    /// This tree and every list in it.
    pub(crate) fn lists(&self) -> Vec<&Self> {
        let own = matches!(self, Self::List(_)).then_some(self);
        own.into_iter().chain(self.items().iter().flat_map(Self::lists)).collect()
    }

    /// A copy that has `new` in the place of `old`, which is a part of this very tree.
    pub(crate) fn replacing(&self, old: &Self, new: &Self) -> Self {
        match self {
            _ if std::ptr::eq(self, old) => new.clone(),
            Self::Atom(_) => self.clone(),
            Self::List(items) => {
                Self::List(items.iter().map(|it| it.replacing(old, new)).collect())
            }
        }
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Atom(text) => f.write_str(text),
            Self::List(items) => {
                write!(f, "({})", items.iter().map(Self::to_string).collect::<Vec<_>>().join(" "))
            }
        }
    }
}

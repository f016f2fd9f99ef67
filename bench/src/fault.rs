//! A t27c with one fault: it runs the real one, and spoils its Zig wherever the fault applies.
//!
//! A fault's Zig stays in the statement that it spoils, so that a trap which it does not touch is
//! still found on the right line.

mod list;
mod site;
mod syntax;
#[cfg(test)]
mod tests;
mod token;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use supervisor::Job;

use list::FAULTS;
use site::Site;
use syntax::{Kind, Node};
use xtask::child;

/// The command that a wrapper script calls. It is no use by hand, so the usage leaves it out.
pub(crate) const COMMAND: &str = "faulty-t27c";

/// One fault in this many is held out.
const HELD_OUT_EVERY: usize = 3;

/// Whether the generator may be tuned on a fault.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Group {
    Tuning,
    HeldOut,
}

/// A way to miscompile.
///
/// Its templates are Zig. `$0` and `$1` are the site's parts, and `$$` is the whole site. `$T` is
/// the site's type, `$L` and `$R` are those of its parts, and `$P` is the type that they share.
/// `$N` is a name that no site inside this one uses, and `$G` is the first mutable global.
pub(crate) struct Fault {
    pub(crate) name: &'static str,
    site: Site,
    /// Conditions on types, which zig decides at compile time. All must hold.
    guards: &'static [&'static str],
    edit: Edit,
}

#[derive(Clone, Copy)]
enum Edit {
    /// The template takes the site's place.
    Whole(&'static str),
    /// The template takes the place of the part with this index.
    Part(usize, &'static str),
    /// These two parts change places.
    Swap(usize, usize),
}

/// The faults in their fixed order.
pub(crate) fn all() -> impl Iterator<Item = (&'static Fault, Group)> {
    let group = |number| if number % HELD_OUT_EVERY == 0 { Group::HeldOut } else { Group::Tuning };
    FAULTS.iter().zip((1..).map(group))
}

pub(crate) fn named(name: &str) -> Result<&'static Fault> {
    let fault = FAULTS.iter().find(|fault| fault.name == name);
    fault.with_context(|| format!("there is no fault `{name}`"))
}

/// `FAULT T27C ARGUMENT...`
pub(crate) fn run(args: &[OsString]) -> Result<cli_output::Exit> {
    let [fault, t27c, args @ ..] = args else { bail!("`{COMMAND}` needs a fault and a t27c") };
    let fault = named(&fault.to_string_lossy())?;
    let job = Job::new(t27c).args(args).inherit_stderr();
    let ran = job.run()?;
    let exit = child::verdict(&job, ran.exit)?;
    let mut output = String::from_utf8(ran.stdout)?;
    if ran.exit.success() && args.first().is_some_and(|subcommand| subcommand == "gen") {
        output = fault.inject(&output)?;
    }
    cli_output::verbatim(&output);
    Ok(exit)
}

impl Fault {
    /// Writes a script into `folder` that behaves as `t27c` with this fault.
    pub(crate) fn wrap(&self, t27c: &Path, folder: &Path) -> Result<PathBuf> {
        let command = Job::new(std::env::current_exe()?).args([COMMAND, self.name]).arg(t27c);
        let script = folder.join(self.name);
        storage::write_executable(&script, format!("#!/bin/sh\nexec {command} \"$@\"\n"))?;
        Ok(script)
    }

    /// Whether `zig` has a site of this fault. Its guards may still leave each one as it was.
    pub(crate) fn applies_to(&self, zig: &str) -> Result<bool> {
        Ok(self.inject(zig)? != zig)
    }

    fn inject(&self, zig: &str) -> Result<String> {
        let file = syntax::parse(zig)?;
        let global = file.parts.iter().find(|item| item.kind == Kind::Global { mutable: true });
        Ok(self.print(&file, global.map(|global| global.parts[0].text)))
    }

    fn print(&self, node: &Node<'_>, global: Option<&str>) -> String {
        let parts = self.site.parts(node);
        let is_site = parts.is_some();
        let parts = parts.unwrap_or_else(|| node.parts.iter().collect());
        let printed: Vec<_> = parts.iter().map(|part| self.print(part, global)).collect();
        let spoiled = is_site.then(|| self.spoil(node, &parts, &printed, global)).flatten();
        spoiled.unwrap_or_else(|| splice(node, &parts, &printed))
    }

    /// Gives nothing where the site lacks a part, or the module a global, that the fault needs.
    fn spoil(
        &self,
        node: &Node<'_>,
        parts: &[&Node<'_>],
        printed: &[String],
        global: Option<&str>,
    ) -> Option<String> {
        let right = splice(node, parts, printed);
        let fill = |template: &str| {
            let type_of = |index: usize| Some(format!("@TypeOf({})", parts.get(index)?.text));
            expand(template, |key| match key {
                '$' => Some(right.clone()),
                'T' => Some(format!("@TypeOf({})", node.text)),
                'L' => type_of(0),
                'R' => type_of(1),
                'P' => Some(format!("@TypeOf({}, {})", parts.first()?.text, parts.get(1)?.text)),
                'N' => Some(format!("fault{}", height(node))),
                'G' => global.map(str::to_owned),
                digit => printed.get(digit.to_digit(10)? as usize).cloned(),
            })
        };
        let mut edited = printed.to_vec();
        let wrong = match self.edit {
            Edit::Whole(template) => fill(template)?,
            Edit::Part(index, template) => {
                *edited.get_mut(index)? = fill(template)?;
                splice(node, parts, &edited)
            }
            Edit::Swap(first, second) => {
                let [first, second] = edited.get_disjoint_mut([first, second]).ok()?;
                std::mem::swap(first, second);
                splice(node, parts, &edited)
            }
        };
        if self.guards.is_empty() {
            return Some(wrong);
        }
        let guard = fill(&self.guards.join(" and "))?;
        Some(match node.kind {
            Kind::Assign(_) => format!("(if ({guard}) {{ {wrong}; }} else {{ {right}; }})"),
            _ => format!("(if ({guard}) ({wrong}) else ({right}))"),
        })
    }
}

/// The text of `node`, with `printed` in the places of its `parts`.
fn splice(node: &Node<'_>, parts: &[&Node<'_>], printed: &[String]) -> String {
    let (mut text, mut done) = (String::new(), 0);
    for (part, printed) in parts.iter().zip(printed) {
        text += &node.text[done..part.span.start - node.span.start];
        text += printed;
        done = part.span.end - node.span.start;
    }
    text + &node.text[done..]
}

fn expand(template: &str, value: impl Fn(char) -> Option<String>) -> Option<String> {
    let (mut text, mut chars) = (String::new(), template.chars());
    while let Some(next) = chars.next() {
        match next {
            '$' => text += &value(chars.next()?)?,
            _ => text.push(next),
        }
    }
    Some(text)
}

/// Unlike its offset, this is the same for an expression in a module and in its twin.
fn height(node: &Node<'_>) -> usize {
    node.parts.iter().map(|part| height(part) + 1).max().unwrap_or(0)
}

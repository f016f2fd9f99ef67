//! `cargo xtask test-models [NAME] [FLAGS]`: `rucc-verify --test-model` with each description of
//! `specs/machines/`, or with the one that is named.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use cli_output::{Exit, line, note};
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use xtask::machines::MACHINES;
use xtask::{child, published, workspace};

pub(crate) fn run(args: &[OsString]) -> Result<Exit> {
    let names = MACHINES.map(|machine| machine.name).join(", ");
    if ["--help", "-h"].into_iter().any(|name| child::has(args, name)) {
        line(format!(
            "Usage: cargo xtask test-models [NAME] [FLAGS]\n\nNAME is one of {names}; the default \
             is each. FLAGS go to rucc-verify.\nAnother architecture than this CPU's needs the \
             package `qemu-user`."
        ));
        return Ok(Exit::Clean);
    }
    let name = args.first().filter(|first| !first.to_string_lossy().starts_with('-'));
    let flags = &args[usize::from(name.is_some())..];
    let chosen = MACHINES.iter().filter(|machine| name.is_none_or(|name| name == machine.name));
    let chosen: Vec<_> = chosen.collect();
    ensure!(!chosen.is_empty(), "the descriptions are {names}");

    Toolbox::from_env()?.ensure(Tool::Z3)?;
    // They stay, so that a message's places can be looked up, and its command run again.
    let rucc = workspace::target_folder()?.join("rucc");
    if chosen.iter().any(|machine| machine.is_published) {
        published::lay_out(&rucc)?;
    }
    let verifier = Job::new(workspace::build_in("dev", "rucc-verify", "rucc-verify")?);
    let mut exits = Vec::new();
    for machine in chosen {
        let root = if machine.is_published { &rucc } else { workspace::root() };
        let job = machine.testing(verifier.clone(), &root.join(machine.rules))?.args(flags);
        note(format!("\n{job}"));
        exits.push(child::hand_over(job)?);
    }
    let worst = [Exit::Unchecked, Exit::Finding].into_iter().find(|it| exits.contains(it));
    Ok(worst.unwrap_or(Exit::Clean))
}

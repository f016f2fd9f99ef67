//! Where tools are looked for, and what is said of those that will not do.

use std::fs;
use std::path::Path;

use toolbox::Tool;

use crate::support::{Machine, assert_says, real};

const MEND: &str = "`macroonz tools install t27c`";

#[test]
fn the_real_tools_have_their_pinned_versions() {
    for &tool in Tool::ALL.iter().chain(Tool::SECOND_SOLVERS) {
        let found = real(tool);
        let major = found.version().split('.').next().unwrap();
        assert!([found.version(), major].contains(&tool.pin()), "{tool} is {}", found.version());
        assert!(found.path().is_absolute());
    }
}

#[test]
fn a_flag_comes_first_then_the_tool_folder_then_the_search_path() {
    let machine = Machine::new();
    let find = |flag| machine.toolbox().find(Tool::Zig, flag).unwrap().path().to_owned();
    for place in ["bin/zig-0", "bin/zig", "tools/zig-0.16.0/ziglang/zig"] {
        let path = machine.link(place, Tool::Zig);
        assert_eq!(find(None), path);
    }
    let own = machine.link("own/zig", Tool::Zig);
    assert_eq!(find(Some(&own)), own);
    assert_eq!(find(Some(Path::new("zig-0"))), machine.path("bin/zig-0"));
}

#[test]
fn another_version_counts_as_missing_and_is_named() {
    let machine = Machine::new();
    let find = || machine.toolbox().find(Tool::T27c, None);
    assert_says(find(), &["t27c 0.5.2 is not in", MEND]);

    machine.script("bin/t27c", "echo t27c 0.4.0");
    machine.script("tools/t27c-0.5.2/bin/t27c", "kill -KILL $$");
    assert_says(find(), &["bin/t27c` is version 0.4.0, not 0.5.2", "killed by SIGKILL", MEND]);

    let good = machine.link("bin/t27c-0", Tool::T27c);
    assert_eq!(find().unwrap().path(), good);
}

#[test]
fn a_zig_named_by_flag_must_be_the_pin() {
    let machine = Machine::new();
    for (body, cause) in [
        ("echo 0.15.2", "is version 0.15.2, not 0.16.0"),
        ("echo 0.16.0-dev.1+abc", "is version 0.16.0-dev.1+abc, not 0.16.0"),
        (r"printf '\033[2J\377rubbish'", "printed no version (it said \"\\u{1b}[2J\u{fffd}rubbish"),
        ("echo oops >&2; exit 1", "exited with code 1 when asked for its version (it said \"oops"),
        ("yes", "passed its output limit"),
    ] {
        let zig = machine.script("zig", body);
        let found = machine.toolbox().find(Tool::Zig, Some(&zig));
        assert_says(found, &["my home/zig", cause, "`macroonz tools install zig`"]);
    }
}

#[test]
fn a_t27c_named_by_flag_may_be_any_build_or_a_wrapper() {
    let machine = Machine::new();
    machine.link("real", Tool::T27c);
    for (body, version) in [
        (r#"exec "${0%/*}/real" "$@""#, "0.5.2"),
        ("echo t27c 0.6.0-dev", "0.6.0-dev"),
        ("echo rubbish", "unknown"),
        ("exit 2", "unknown"),
    ] {
        let t27c = machine.script("t27c", body);
        assert_eq!(machine.toolbox().find(Tool::T27c, Some(&t27c)).unwrap().version(), version);
    }
}

#[test]
fn a_program_that_cannot_run_is_refused_with_the_cause() {
    let machine = Machine::new();
    fs::write(machine.path("folder/plain"), "#!/bin/sh\n").unwrap();
    for (path, cause) in [
        (machine.path("absent"), "does not exist"),
        (machine.path("folder"), "is not a file"),
        (machine.path("folder/plain"), "is not executable"),
        (machine.executable("orphan", "#!/no/such/shell\n"), "its interpreter"),
        (machine.executable("foreign", "\x7fELF for another machine"), "cannot be started"),
    ] {
        assert_says(machine.toolbox().find(Tool::T27c, Some(&path)), &[cause, MEND]);
        assert_says(machine.toolbox().identify(&path, &[]), &[cause]);
    }
    let wrapper = machine.script("wrapper", "exec /no/such/t27c");
    assert_says(machine.toolbox().find(Tool::T27c, Some(&wrapper)), &["127", "/no/such/t27c"]);
}

#[test]
fn a_tool_that_hangs_is_refused() {
    let machine = Machine::new();
    let t27c = machine.script("t27c", "sleep 600");
    let result = machine.toolbox().find(Tool::T27c, Some(&t27c));
    assert_says(result, &["timed out when asked for its version", MEND]);
}

#[test]
fn identifies_a_program_through_its_runner() {
    let machine = Machine::new();
    let toolbox = machine.toolbox();
    let program = machine.path("t27b");
    fs::write(&program, "").unwrap();
    machine.script("bin/emulator", r#"[ "$1" = -L ] && [ -f "$2" ] && echo "t27b 1.2.3""#);

    let found = toolbox.identify(&program, &["emulator".into(), "-L".into()]).unwrap();
    assert_eq!((found.path(), found.version()), (&*program, "1.2.3"));
    // The published BLAKE3 hash of no bytes: the program's, not the runner's.
    let empty = "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262";
    assert_eq!(found.hash().unwrap(), empty);

    assert_eq!(toolbox.identify(&program, &["emulator".into()]).unwrap().version(), "unknown");
    assert_says(toolbox.identify(&program, &["qemu-none".into()]), &["qemu-none", "not exist"]);
}

#[test]
fn a_file_in_the_working_folder_is_not_the_program_on_the_search_path() {
    // Cargo runs a test in its package's folder.
    let (machine, name) = (Machine::new(), "Cargo.toml");
    assert_says(machine.toolbox().identify_on_path(name), &["does not exist"]);
    let program = machine.script(&format!("bin/{name}"), "echo tool 1.2.3");
    assert_eq!(machine.toolbox().identify_on_path(name).unwrap().path(), program);
}

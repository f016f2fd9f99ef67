use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use supervisor::{Job, Scratch};
use toolbox::{Tool, Toolbox};

use super::{FAULTS, named};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(600);

fn tool(tool: Tool) -> Job {
    Job::new(Toolbox::from_env().unwrap().find(tool, None).unwrap().path()).deadline(PATIENCE)
}

fn output(job: Job) -> String {
    let ran = job.run().unwrap();
    assert!(ran.exit.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap()
}

fn real_zig() -> String {
    let module = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/every-site.t27");
    output(tool(Tool::T27c).args(["gen", module]))
}

#[test]
fn each_fault_changes_the_module_in_its_own_way_and_nothing_else() {
    let zig = real_zig();
    let prelude = &zig[..zig.find("pub const").unwrap()];
    let test = &zig[zig.find("test \"").unwrap()..];
    assert!(prelude.contains("fn assert_eq(") && test.contains(" + "), "{zig}");
    let mut seen = BTreeSet::from([zig.clone()]);
    for fault in FAULTS {
        let spoiled = fault.inject(&zig).unwrap();
        assert!(spoiled.starts_with(prelude) && spoiled.ends_with(test), "{}", fault.name);
        assert!(seen.insert(spoiled), "{} changes nothing of its own in:\n{zig}", fault.name);
        assert!(std::ptr::eq(named(fault.name).unwrap(), fault), "{} is there twice", fault.name);
    }
}

#[test]
fn each_fault_leaves_zig_that_compiles() {
    let (zig, scratch) = (real_zig(), Scratch::new().unwrap());
    let mut root = String::new();
    for fault in FAULTS {
        let file = format!("{}.zig", fault.name);
        fs::write(scratch.path().join(&file), fault.inject(&zig).unwrap()).unwrap();
        root += &format!("comptime {{ _ = @import(\"{file}\"); }}\n");
    }
    fs::write(scratch.path().join("root.zig"), root).unwrap();
    let check = tool(Tool::Zig).args(["test", "root.zig", "-fno-emit-bin", "--test-no-exec"]);
    output(check.args(["--global-cache-dir", "cache"]).current_dir(scratch.path()));
}

#[test]
fn a_fault_applies_wherever_it_can_and_by_precedence() {
    let zig = "fn f() u8 { return g(a -% b * c) -% 'd'; } // a -% b";
    let spoiled = named("wrap-sub-swaps-operands").unwrap().inject(zig).unwrap();
    assert_eq!(spoiled, "fn f() u8 { return 'd' -% g(b * c -% a); } // a -% b");
}

#[test]
fn zig_that_cannot_be_read_is_an_error() {
    let error = FAULTS[0].inject("fn f() void {\n while (x; }").unwrap_err();
    assert_eq!(error.to_string(), "expected `)` in line 2 of the Zig, found `;`");
}

//! A small library is recorded, and then changed. The real rustdoc reads it, and rustc judges.

use std::path::Path;

use supervisor::{Finished, Job, Scratch};

const LIBRARY: &str = "
    pub fn gone() {}
    pub fn wide(_: u32) {}
    pub fn any(_: impl Into<u8>) {}
    pub const fn early() {}
    pub const LIMIT: u8 = 1;
    #[derive(Clone)] pub struct Open { pub field: String }
    pub struct Closed(u16);
    impl Closed { pub fn name(&self, _: &str) -> &str { loop {} } }
    pub enum Whole { A, B(i8) }
    #[non_exhaustive] pub enum Growing { C }
    pub trait Job { fn run(&self); fn stop(&self) {} }
    #[macro_export] macro_rules! shout { () => {} }
    pub mod also { pub use crate::Whole; }
";

/// Runs a tool that stands beside the cargo that built this test.
fn run(tool: &str, folder: &Path, args: &str) -> Finished {
    let job = Job::new(Path::new(env!("CARGO")).with_file_name(tool)).current_dir(folder);
    let job = if tool == "rustdoc" { job.env("RUSTC_BOOTSTRAP", "1") } else { job };
    job.args(["--edition=2024", "--crate-type=lib"]).args(args.split(' ')).run().unwrap()
}

/// The errors of the record in `folder`, against this library. It may use the crate `moved`.
fn errors(folder: &Path, library: &str) -> String {
    std::fs::write(folder.join("sample.rs"), library).unwrap();
    let built = run("rustc", folder, "--emit=metadata -L. --extern=moved sample.rs");
    assert!(built.exit.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let judged = run("rustc", folder, "--emit=metadata -L. --extern=sample lib.rs");
    String::from_utf8(judged.stderr).unwrap()
}

#[test]
fn each_kind_of_break_is_named_and_a_move_is_none() {
    let scratch = Scratch::new().unwrap();
    let folder = scratch.path();
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    write("sample.rs", LIBRARY);
    run("rustdoc", folder, "-Zunstable-options --output-format=json -o docs sample.rs");
    write("api.rs", &super::record(&folder.join("docs")).unwrap());
    write("examples.rs", "");
    write("lib.rs", include_str!("../../release/lib.rs"));

    write("moved.rs", &LIBRARY.replace("{ C }", "{ C, D }").replace("(u16)", "(u16, u8)"));
    run("rustc", folder, "--emit=metadata moved.rs");
    assert_eq!(errors(folder, "pub use moved::*;"), "");

    // rustc reports missing names before it looks at types, so these take two rounds.
    let missing = [("pub fn gone", "fn gone", "gone"), ("#[macro_export]", "", "shout")];
    let changed = [
        ("_: u32", "_: u64", "sample::wide"),
        ("Into<u8>", "Into<u8> + Copy", "sample::any"),
        ("const fn", "fn", "non-const function `early`"),
        ("LIMIT: u8", "LIMIT: i8", "sample::LIMIT"),
        ("#[derive(Clone)]", "", "`Open: Clone`"),
        ("field: String", "field: String, pub more: u8", "field `more`"),
        ("(u16)", "(*const u16)", "`*const u16` cannot be sent"),
        ("&self, _: &str) -> &str", "&self, _: &'static str) -> &str", "Closed>::name"),
        ("B(i8)", "B(i8), E", "Whole::E"),
        ("stop(&self) {}", "stop(&self);", "missing: `stop`"),
    ];
    let another = [("pub use crate::Whole;", "pub struct Whole;", "also::Whole")];
    for breaks in [&missing[..], &changed, &another] {
        let edit = |text: String, (old, new, _): &(&str, &str, &str)| text.replace(old, new);
        let errors = errors(folder, &breaks.iter().fold(LIBRARY.to_owned(), edit));
        for (_, _, name) in breaks {
            assert!(errors.contains(name), "no {name:?} in:\n{errors}");
        }
    }
}

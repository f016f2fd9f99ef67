//! What a fingerprint keeps of a program, and that it never changes.

use std::collections::HashSet;

use t27_reduce::{Fingerprint, fingerprint};

use crate::parse;

fn of_functions(functions: &str) -> Fingerprint {
    fingerprint(&parse(&format!("module M; {functions}")))
}

#[test]
fn a_fingerprint_ignores_what_is_incidental() {
    for [one, other] in [
        [
            "fn f(a: i8, b: i8) -> i8 { return -(a + b); } test t { assert_eq(f(1, 2), -3); }",
            "fn g(x: i64) -> i64 { return -(x + x); } test u { assert_eq(g(9), -18); }",
        ],
        [
            "fn f(a: u16) -> u8 { return (a + 1) as u8; }",
            "fn f(a: u64) -> u32 { return (9 + a) as u32; }",
        ],
        ["fn f(a: [1]u8) -> u8 { return a[0]; }", "fn f(a: [5]usize) -> usize { return a[3]; }"],
        [
            "const G: u8 = 1; fn f() -> u8 { return ~G; }",
            "fn f() -> u8 { return ~H; } const H: u8 = 0;",
        ],
    ] {
        assert_eq!(of_functions(one), of_functions(other), "{one}\n{other}");
    }
}

#[test]
fn a_fingerprint_tells_shapes_apart() {
    let all = [
        "fn f(a: i8, b: i8) -> i8 { return -(a + b); }",
        "fn f(a: i8, b: i8) -> i8 { return -a + b; }",
        "fn f(a: i8, b: i8) -> i8 { return a / b; }",
        "fn f(a: i8, b: i8) -> i8 { return a % b; }",
        "fn f(a: u8, b: u8) -> u8 { return a / b; }",
        "fn f(a: u8) -> u8 { return a / 2; }",
        "fn f(a: u8) -> u8 { return 2 / a; }",
        "fn f(a: u8) -> u16 { return a as u16; }",
        "fn f(a: u16) -> u8 { return a as u8; }",
        "fn f(a: i16) -> u8 { return a as u8; }",
        "fn f(a: bool) -> u8 { return a as u8; }",
        "fn f(a: u8) -> u8 { var b: u8 = a; return ~b; }",
        "fn f(a: u8) -> u8 { const b: u8 = a; return ~b; }",
        "fn f() -> u8 { for (0..1) |_| { continue; } return 0; }",
        "fn f() -> u8 { for (0..1) |_| { break; } return 0; }",
        "fn f() -> u8 { for _ in 0..1 { break; } return 0; }",
    ];
    let distinct: HashSet<_> = all.into_iter().map(of_functions).collect();
    assert_eq!(distinct.len(), all.len());
}

/// Fingerprints are stored with findings, so they must not change from release to release.
#[test]
fn a_fingerprint_is_stable_and_reads_back() {
    let print = of_functions("fn f(a: i8, b: i8) -> i8 { return -(a + b); }");
    assert_eq!(print.to_string(), "f457d38c10c8e152");
    assert_eq!(print.to_string().parse(), Ok(print));
    for wrong in ["", "f457d38c", "+457d38c10c8e152", "f457d38c10c8e15z", "f457d38c10c8e1520"] {
        let error = wrong.parse::<Fingerprint>().unwrap_err();
        assert!(error.to_string().contains("16 hex digits"), "{error}");
    }
}

/// Each line has the fingerprint that version 0.1.0 gives, and then the items of a module. Add lines
/// for a new construct; never change one.
#[test]
fn the_released_fingerprints_stand() {
    let lines: Vec<_> = include_str!("fingerprints.txt").lines().collect();
    assert!(lines.len() > 100);
    for line in lines {
        let (pinned, items) = line.split_once(' ').unwrap();
        assert_eq!(of_functions(items).to_string(), pinned, "{items}");
    }
}

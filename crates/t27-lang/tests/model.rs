//! The model against the written rules, a row a claim.

use t27_lang::{Construct, Ending, Fuel, Gap, Line, Overflow, Program, Rule, TestRun, TrapKind};

fn run(source: &str) -> Vec<TestRun> {
    let source = format!("module M;\n{source}");
    let program = Program::parse(&source).unwrap_or_else(|e| panic!("{}", e.render("-", &source)));
    program.run(Fuel(100_000))
}

const TYPES: &str = "const E = enum(i8) { p = -3, q = 9 }; enum U { x, y, z } const N = 2;
    const Pair = [N]u8; struct S { v: u8 = 7, w: Pair, next: ?*S = null }
    fn add(to: *u8, from: *const u8) { to.* += from.*; to.* += from.*; }";

/// What `f(arguments)` gives: its value, or the kind of its trap.
fn call(signature: &str, body: &str, arguments: &str) -> String {
    // No number equals its own successor, so the test always shows the result.
    let other = if signature.ends_with("bool") { "!r" } else { "r +% 1" };
    let runs = run(&format!(
        "{TYPES} fn f{signature} {{ {body} }} test t {{ const r = f({arguments}); assert_eq(r, {other}); }}"
    ));
    assert!(runs[0].gaps.is_empty(), "{body} touched {:?}", runs[0].gaps);
    shown(&runs[0].ending)
}

fn shown(ending: &Ending) -> String {
    match ending {
        Ending::Unequal { left, .. } => left.to_string(),
        Ending::Trapped(trap) => trap.kind.to_string(),
        other => format!("{other:?}"),
    }
}

#[test]
fn operators_follow_the_rules() {
    for (signature, expression, arguments, expected) in [
        ("(a: u8, b: u8) -> u8", "a + b", "200, 55", "255"),
        ("(a: u8, b: u8) -> u8", "a + b", "200, 56", "overflow"),
        ("(a: u8, b: u8) -> u64", "a + b", "200, 56", "overflow"),
        ("(a: u8, b: u16) -> u16", "a + b", "200, 56", "256"),
        ("(a: u8, b: u8) -> u8", "a - b", "0, 1", "overflow"),
        ("(a: u64) -> u64", "a * a", "0xFFFFFFFFFFFFFFFF", "overflow"),
        ("(a: u64) -> u64", "a *% a", "0xFFFFFFFFFFFFFFFF", "1"),
        ("(a: i8) -> i8", "-a", "-128", "overflow"),
        ("(a: i8) -> i8", "a +% 1", "127", "-128"),
        ("(a: u8) -> u8", "0 -% a", "1", "255"),
        ("(a: i8, b: i8) -> i8", "a / b", "-7, 2", "-3"),
        ("(a: i8, b: i8) -> i8", "a / b", "-128, -1", "overflow"),
        ("(a: i8, b: i8) -> i8", "a / b", "1, 0", "division-by-zero"),
        ("(a: i8, b: i8) -> i8", "a % b", "-7, 2", "-1"),
        ("(a: i8, b: i8) -> i8", "a % b", "7, -2", "1"),
        ("(a: i8, b: i8) -> i8", "a % b", "-128, -1", "0"),
        ("(a: i8, b: i8) -> i8", "a % b", "1, 0", "division-by-zero"),
        ("(a: i8, n: i64) -> i8", "a << n", "3, 7", "-128"),
        ("(a: i8, n: i64) -> i8", "a << n", "3, 8", "shift-amount"),
        ("(a: i8, n: i64) -> i8", "a >> n", "-7, 1", "-4"),
        ("(a: i8, n: i64) -> i8", "a >> n", "-7, -1", "shift-amount"),
        ("(a: u32) -> u8", "a as u8", "300", "44"),
        ("(a: usize) -> u32", "a as u32", "4294967297", "1"),
        ("(a: u32) -> i8", "a as i8", "128", "cast-range"),
        ("(a: i32) -> u8", "a as u8", "256", "cast-range"),
        ("(a: i8) -> u64", "a as u64", "-1", "cast-range"),
        ("(a: bool) -> i8", "a as i8", "true", "1"),
        ("(a: f64) -> u8", "a as u8", "255.9", "255"),
        ("(a: f64) -> u8", "a as u8", "-0.9", "0"),
        ("(a: f64) -> u8", "a as u8", "256.0", "float-range"),
        ("(a: f64, b: f64) -> u64", "(a / b) as u64", "1.0, 0.0", "float-range"),
        ("(a: u64) -> u64", "(a as f64) as u64", "9007199254740993", "9007199254740992"),
        ("(a: f64) -> i64", "@bitCast(-a)", "0.0", "-9223372036854775808"),
        ("(a: f64) -> bool", "a / a == a / a", "0", "false"),
        ("(a: i16) -> i16", "~a", "5", "-6"),
        ("(a: i64, b: u32) -> bool", "a < b", "-1, 4294967295", "true"),
        ("(a: u8) -> bool", "a == 0 or 1 / a == 1", "0", "true"),
        ("(a: u8) -> bool", "a != 0 and 1 / a == 1", "0", "false"),
        ("(a: u8) -> u8", "a + (1 << 70 >> 68)", "1", "5"),
        ("(a: u8) -> u8", "a + 2 * 3 << 1 | 1", "1", "15"),
        ("(a: i8) -> i16", "-a as i16", "-128", "128"),
        ("(o: ?u8) -> u8", "o.?", "null", "null-unwrap"),
        ("(a: [2]u8, i: u8) -> u8", "a[i]", "[1, 2], 2", "index-bounds"),
        ("(a: i8) -> u8", "switch (a) { -1 => 1 / (a + 1) as u8, else => 7 }", "3", "7"),
        ("(a: u3) -> u3", "a + 1", "7", "overflow"),
        ("(a: i5) -> i5", "a *% a", "15", "1"),
        ("(a: u3, n: u8) -> u3", "a << n", "1, 3", "shift-amount"),
        ("(a: i128) -> i128", "a * a", "1 << 64", "overflow"),
        ("(a: i128) -> i128", "@divTrunc(a * a, -a)", "1 << 62", "-4611686018427387904"),
        ("(a: u128) -> u128", "~a / 2 + ~a / 2", "0", "340282366920938463463374607431768211454"),
        ("(a: u128) -> i128", "(~a) as i128", "0", "cast-range"),
        ("(a: f32) -> bool", "a + 1.0 == a", "16777216.0", "true"),
        ("(a: f32) -> u32", "@bitCast(a)", "0.1", "1036831949"),
        ("(a: f32, b: f64) -> bool", "a == b", "0.1, 0.1", "false"),
        ("(a: f64) -> bool", "a == 0.1 + 0.2", "0.3", "true"),
        ("(a: f64) -> bool", "a == (1.0e20 + 1) - 1.0e20", "1.0", "true"),
        ("(a: u8) -> u32", "70000u32 + a", "1", "70001"),
        ("(a: u8) -> u64", "1 << a", "32", "shift-amount"),
        ("(a: i32, b: u32) -> bool", "a < b", "-1, 0", "true"),
        ("(a: bool) -> bool", "(a ^ a) & a", "true", "false"),
        ("(o: ?u8) -> bool", "o == 3", "null", "false"),
        ("(a: u32) -> u8", "@intCast(a)", "256", "cast-range"),
        ("(a: i32) -> i8", "@truncate(a)", "255", "-1"),
        ("(a: i8) -> u8", "@abs(a)", "-128", "128"),
        ("(a: u32) -> u32", "@min(a, 10) + 10", "50", "overflow"),
        ("(a: f64) -> bool", "@max(a / a, -1.0) == -1.0", "0.0", "true"),
        ("(a: f64) -> i8", "@intFromFloat(@round(a) + @ceil(a))", "-2.5", "-5"),
        ("(a: u8) -> u8", "a + @sizeOf(u24) + @intFromBool(a == 0)", "0", "5"),
        ("(e: E) -> i8", "@intFromEnum(e)", ".p", "-3"),
        ("(a: u8) -> i8", "@intFromEnum(@as(E, @enumFromInt(a)))", "1", "enum-value"),
        ("(e: U) -> u8", "@intFromEnum(e) + 2", ".z", "overflow"),
        ("(s: str) -> usize", "s.len + s[1]", "\"a\\n\"", "12"),
        ("(s: str) -> bool", "s[1..] == \"bc\"", "\"abc\"", "true"),
        ("(s: []u8, i: usize) -> u8", "s[i..2][0]", "[1, 2, 3], 3", "index-bounds"),
        ("(s: []u8, i: usize) -> u8", "s[1..i][1]", "[1, 2, 3], 2", "index-bounds"),
        ("(s: S) -> u8", "s.v + s.w[1]", "S { w: [1] ** N }", "8"),
    ] {
        let got = call(signature, &format!("return {expression};"), arguments);
        assert_eq!(got, expected, "{expression} of ({arguments})");
    }
}

#[test]
fn statements_follow_the_rules() {
    for (body, expected) in [
        ("var a: [2]u8 = [n, 2]; a = [a[1], a[0]]; return a[0] * 10 + a[1];", "23"),
        ("var a: [2][2]u8 = [[n; 2]; 2]; a[0][1] += 1; return a[0][1] * 10 + a[1][1];", "43"),
        ("var x: u8 = 0; x = n * 100; return 1;", "overflow"),
        ("var i: u8 = 0; while (i < n) : (i += 1) { continue; } return i;", "3"),
        ("var s: u8 = 0; for (1..n) |i| { s += i as u8; } return s;", "3"),
        ("for i in 0..9 { if (i == n) { break; } if (i > n) { return 0; } } return 1;", "1"),
        ("const o: ?u8 = n; if (o) |v| { return v; } return 0;", "3"),
        ("assert(n != 3); return 0;", "assert"),
        ("if (n == 0) { return 0; }", "missing-return"),
        ("var x: u8 = n; add(&x, &x); return x;", "12"),
        ("var s = S { w: [1, n] }; add(&s.v, &s.w[1]); const c = s; s.v = 0; return c.v;", "13"),
        (
            "var a = S { w: [0, 0] }; var b = S { w: [0, 0], next: &a }; b.next.?.v = n; return a.v;",
            "3",
        ),
        (
            "var a: [3]u8 = [1, 2, 3]; const s = a[1..]; s[0] = 9; a[2] = 4; return a[1] + s[1];",
            "13",
        ),
        ("var a: Pair = [1, 2]; var r: u8 = 0; for (a) |x| { a[1] = n; r += x; } return r;", "4"),
        (
            "const a: Pair = [1, 2]; for (a, a[0..n - 2]) |x, y| { return x + y; } return 0;",
            "for-length",
        ),
        ("for (n..2) |_| {} return 0;", "overflow"),
        ("var (a, b) = (n, n + 1); a += 1; const t = (a, b); return t.0 * t.1;", "16"),
        ("var x: u8 = 0; if (n == 3) { defer x = 9; } n += x; return n;", "3"),
        ("const w: u64 = 1 << (n + 37); return @intCast(w >> 39);", "2"),
        ("@panic(\"no\");", "assert"),
    ] {
        assert_eq!(call("(n: u8) -> u8", body, "3"), expected, "{body}");
    }
}

#[test]
fn a_trap_has_the_line_of_the_innermost_running_statement() {
    let source = "fn g(a: u8) -> u8 {
        return a - 1;
    }
    fn f(a: u8) -> void {
        var i: u8 = 253;
        if (a == 9) {
        } else if (g(a) * 255 == 0) {
            while (true) : (i += 1) {
                g(i);
            }
        }
    }
    test callee { f(0); }
    test after_the_call { f(3); }
    test step { f(1); }";
    let traps = run(source).into_iter().map(|run| match run.ending {
        Ending::Trapped(trap) => (trap.kind, trap.line, trap.rule),
        other => panic!("{other:?}"),
    });
    let overflow = |line| (TrapKind::Overflow, Line(line), Rule::Checked);
    assert_eq!(traps.collect::<Vec<_>>(), [overflow(3), overflow(8), overflow(9)]);
}

#[test]
fn gaps_are_reported_only_when_touched() {
    let prelude = "var G: u8 = 0; var H: u8 = 0; var A: [2]u8 = [1, 2]; var F: f64 = 0.0;
        var X: f32 = 2.0; struct S { x: f64 } fn wide(a: f64) {}
        fn root(a: f32) -> ?f64 { return @sqrt(a); }
        fn bump() -> u8 { G += 1; return 1; }
        fn set(p: *u8) -> u8 { p.* = 1; return 1; }
        fn own() -> u8 { var x: u8 = 0; return set(&x); }
        fn escape() -> *u8 { var x: u8 = 0; const p = &x; return p; }
        fn computed(a: u8) -> []u8 { return [a, a]; }";
    for (body, expected) in [
        ("_ = G + bump();", Some(Gap::OperandOrder)),
        ("_ = bump() + bump();", Some(Gap::OperandOrder)),
        ("G += bump();", Some(Gap::OperandOrder)),
        ("_ = (1 / G) + (H - 1);", Some(Gap::OperandOrder)),
        ("A[H + 2] = 1 / G;", Some(Gap::OperandOrder)),
        ("_ = (G - 1) + (H - 1);", None),
        ("_ = H + bump();", None),
        ("G = bump();", None),
        ("_ = G == 0 and bump() == 1;", None),
        ("_ = (F / F) as u8;", Some(Gap::NanToInt)),
        ("const b: u64 = @bitCast(F / F);", Some(Gap::NanBits)),
        ("F = 0.1 + 0.2;", None),
        ("for (A) |x| { A[1] = x; }", None),
        ("var x: u8 = 0; _ = x + set(&x);", Some(Gap::OperandOrder)),
        ("var x: u8 = 0; var y: u8 = 0; _ = y + set(&x);", None),
        ("_ = own() + own();", None),
        ("var x: u8 = undefined; _ = x + 1;", Some(Gap::UndefinedRead)),
        ("var x: u8 = undefined; x += 1;", Some(Gap::UndefinedRead)),
        ("var b: bool = undefined; if (b) {}", Some(Gap::UndefinedRead)),
        ("var a: [2]u8 = undefined; a[0] = 1; const c = a; _ = c[0] + 1;", None),
        ("var a: [2]u8 = undefined; a[0] = 1; _ = a[0..] == \"ab\";", Some(Gap::UndefinedRead)),
        (
            "var p = &G; if (H == 0) { var x: u8 = 1; p = &x; } var y: u8 = 2; _ = p.*;",
            Some(Gap::DanglingPointer),
        ),
        ("escape().* = 1;", Some(Gap::DanglingPointer)),
        ("_ = computed(1)[0];", Some(Gap::DanglingPointer)),
        ("const s: []u8 = [1, 2]; s[0] = 3;", Some(Gap::ConstantStore)),
        ("const a: u8 = 1; const b: u8 = 1; _ = &a == &b;", Some(Gap::ConstantAddress)),
        ("_ = &G == &H;", None),
        ("_ = @exp(F + 1.0);", Some(Gap::Libm)),
        ("_ = @log(X);", Some(Gap::Libm)),
        ("_ = @log(@exp(F));", None),
        ("_ = @min(F, -F);", Some(Gap::ZeroSign)),
        ("_ = root(2.0);", Some(Gap::FloatWidening)),
        ("F = sqrt(X);", Some(Gap::FloatWidening)),
        ("F += @sqrt(X);", Some(Gap::FloatWidening)),
        ("wide(if (G == 0) @sqrt(X) else F);", Some(Gap::FloatWidening)),
        ("_ = S { x: @floor(@sqrt(X)) };", Some(Gap::FloatWidening)),
        ("_ = [_]f64{ @sqrt(X) };", Some(Gap::FloatWidening)),
        ("_ = @as(f64, @round(if (G == 0) 0.1 else X));", Some(Gap::FloatWidening)),
        ("F *= switch (G) { 0 => 0.1, else => X, };", Some(Gap::FloatWidening)),
        ("_ = root(4.0); _ = root(-1.0); F = @round(if (G == 0) 0.5 else X);", None),
        ("X = @sqrt(X); F = F + @sqrt(X); F = -@sqrt(X); F = @abs(@sqrt(X));", None),
        ("F = @sqrt(X) as f64; F = @floatCast(@sqrt(X)); F = @max(@sqrt(X), F);", None),
    ] {
        let runs = run(&format!("{prelude} test t {{ {body} }}"));
        assert_eq!(runs[0].gaps, expected.into_iter().collect(), "{body}");
        let stops = [Gap::UndefinedRead, Gap::DanglingPointer, Gap::ConstantStore];
        let has_stopped = matches!(runs[0].ending, Ending::Undefined { .. });
        assert_eq!(has_stopped, expected.is_some_and(|gap| stops.contains(&gap)), "{body}");
    }
    let runs = run(&format!("{prelude} test a {{ bump(); }} test c {{ assert_eq(G, 0); }}"));
    assert!(runs[1].ending == Ending::Passed && runs[1].gaps.is_empty());
    let global = Program::parse("const X: f32 = 2.0; const R: f64 = @sqrt(X);").unwrap_err();
    assert!(global.message().contains("an `f32` builtin in the value of a global"), "{global}");
}

#[test]
fn wrap_mode_keeps_the_low_bits_and_the_other_traps() {
    for (expression, expected) in [
        ("a + 100", "-29"),
        ("a * a", "1"),
        ("-(a + 1)", "-128"),
        ("(a + 1) / (126 - a)", "-128"),
        ("a >> (a - 118)", "63"),
        ("a << (126 - a)", "-128"),
        ("((a as i16) * 2) as i8", "-2"),
        ("@intCast((a as u16) + 2)", "-127"),
        ("a / (a - a)", "division-by-zero"),
        ("((a as f64) * 2.0) as i8", "float-range"),
    ] {
        let source = format!(
            "fn f(a: i8) -> i8 {{ return {expression}; }} test t {{ assert_eq(f(127), 0); }}"
        );
        let runs = Program::parse(&source).unwrap().run_with(Fuel::DEFAULT, Overflow::Wrap);
        assert_eq!(shown(&runs[0].ending), expected, "{expression}");
    }
}

#[test]
fn an_invariant_runs_apart_and_a_bench_never() {
    let program = Program::parse(
        "const N = 4; invariant holds { N > 0; } invariant broken: N > 9 bench b { assert(false); } test t {}",
    );
    let program = program.unwrap();
    let runs = [program.run(Fuel::DEFAULT), program.run_invariants(Fuel::DEFAULT, Overflow::Trap)];
    let passed = runs.iter().flatten().map(|run| (run.name.as_str(), run.ending == Ending::Passed));
    assert_eq!(passed.collect::<Vec<_>>(), [("t", true), ("holds", true), ("broken", false)]);
}

#[test]
fn endless_loops_and_recursion_run_out_of_fuel() {
    let runs = run("fn f(n: u64) -> u64 { return 1 + f(n + 1); }
        test loop { while (true) {} }
        test range { for (0..0xFFFFFFFFFFFFFFFF) |_| {} }
        test recursion { f(0); }
        test toggle { var i: u8 = 0; while (i != 1) { i = i +% 2; } }
        test count { var i: u64 = 1; while (i != 0) { i += 1; } }");
    assert_eq!(
        runs.iter().map(|run| run.endless).collect::<Vec<_>>(),
        [true, false, false, true, false]
    );
    assert!(runs.iter().all(|run| run.ending == Ending::OutOfFuel), "{runs:?}");
}

#[test]
fn only_what_ran_counts_as_executed() {
    let runs = run(
        "fn f(a: u8) -> u8 {\nif (a > 1) {\nreturn a / 2;\n}\nreturn a +% 1;\n}\ntest t { f(0); }",
    );
    assert!(runs[0].executed.contains(Construct::WrapAdd));
    assert!(!runs[0].executed.contains(Construct::Div));
    assert_eq!(runs[0].lines, [3, 6, 8].map(Line).into());
}

#[test]
fn the_spec_states_each_rule_and_gap_once() {
    let spec = include_str!("../../../specs/t27/rules.md");
    let (rules, rest) = spec.split_once("## Spellings").unwrap();
    let (spellings, gaps) = rest.split_once("## Gaps").unwrap();
    for spelling in t27_lang::Constructs::spellings().iter() {
        assert!(spellings.contains(&format!("`{spelling}`")), "{spelling}");
    }
    let lines = rules.lines().chain(gaps.lines());
    let stated = lines.filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let (_, closed) = gaps.split_once("Stored reports").unwrap();
    let open = Gap::ALL.iter().map(|gap| gap.name()).filter(|gap| !closed.contains(gap));
    let cited = Rule::ALL.iter().map(|rule| rule.name()).chain(open);
    assert_eq!(stated.collect::<Vec<_>>(), cited.collect::<Vec<_>>());
}

//! What is read, what is refused, and what the refusal says.

use std::path::Path;

use t27_lang::ast::Item;
use t27_lang::{Constructs, Ending, ErrorKind, Fuel, Line, Program};

fn samples(folder: &str) -> Vec<String> {
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/t27-samples").join(folder);
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<_> = files.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    assert!(sources.len() > 10);
    sources
}

#[test]
fn every_sample_ends_as_its_header_says_and_prints_back() {
    for source in [samples("agree"), samples("disagree")].concat() {
        let program =
            Program::parse(&source).unwrap_or_else(|e| panic!("{}", e.render("-", &source)));
        match &program.run(Fuel::DEFAULT)[0].ending {
            Ending::Trapped(_) => assert!(source.contains("expected=trap"), "{source}"),
            ending => {
                assert!(*ending == Ending::Passed && !source.contains("expected=trap"), "{source}")
            }
        }
        assert_eq!(Program::from_module(program.module()).unwrap().module(), program.module());
    }
}

#[test]
fn a_file_as_editors_save_it_reads_the_same() {
    let clean = "module M;\n// note\nfn f(a: u8) -> u8 {\n    return a - 1;\n}\ntest t { f(0); }\n";
    let expected = Program::parse(clean).unwrap().run(Fuel::DEFAULT);
    for saved in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.trim_end().replace("    ", "\t"),
    ] {
        assert_eq!(Program::parse(&saved).unwrap().run(Fuel::DEFAULT), expected);
    }
}

#[test]
fn invalid_programs_are_refused_with_the_cause() {
    for (body, cause) in [
        ("_ = a + i;", "neither `u8` nor `i8`"),
        ("_ = a + 256;", "256 does not fit `u8`"),
        ("_ = a < -1;", "-1 does not fit `u8`"),
        ("_ = -a;", "applies `-` to `u8`"),
        ("_ = b + 1;", "expected `bool`"),
        ("_ = b < b;", "applies `<` to `bool`"),
        ("_ = a as bool;", "no rule casts"),
        ("_ = -1 << a;", "only a literal without a sign"),
        ("_ = -128 as i8;", "cast-range"),
        ("_ = a / 0;", "division-by-zero"),
        ("_ = a / (a * 0);", "division-by-zero"),
        ("_ = @max(a, 255) + 1;", "overflow"),
        ("_ = (@min(a, 0) as u8) + 1;", "can only be 0"),
        ("_ = a << 8;", "shift-amount"),
        ("const c: u8 = 255; _ = c + 1;", "overflow"),
        ("const c: [2]u8 = [a, a]; _ = c[2];", "index-bounds"),
        ("const c: [2]u8 = [a, a]; _ = c[i];", "cannot be an index"),
        ("const c: [2]u8 = [a, a, a];", "found `[3]u8`"),
        ("_ = a + (if (b) 1 else 2);", "no branch has a type"),
        ("_ = (if (true) 1 else a) << a;", "must have the type `u8`"),
        ("_ = switch (a) { 1 => a };", "have no arm"),
        ("_ = switch (a) { 1 => a, 1 => a, else => a };", "out of place"),
        ("const a = 1;", "shadows"),
        ("var x = -1;", "gives the name no type"),
        ("const c = a; c = 1;", "is not a `var`"),
        ("const p = &a; p.* = 1;", "is not a `var`"),
        ("const s = \"ab\"; s[0] = 1;", "is not a `var`"),
        ("const p: *u8 = &a;", "found `*const u8`"),
        ("_ = \"ab\"[2];", "index-bounds"),
        ("const c: [2]u8 = [a, a]; _ = c[a..3];", "index-bounds"),
        ("const c: [2]u8 = [a, a]; for (c, c[1..]) |_, _| {}", "for-length"),
        ("const c: u16 = 256; const d: u8 = c;", "found `u16`"),
        ("const c: u8 = (a as u16) * 0;", "found `u16`"),
        ("const (x, y, z) = (a, a);", "not a tuple of 3"),
        ("_ = @intCast(a);", "where no type is wanted"),
        ("_ = 256u8;", "256 does not fit"),
        ("/* never closed", "never closed"),
        ("var x: u8 = 0; x += a as u16;", "cannot store `u16`"),
        ("for (0..2) |k| {}", "`k` is unused"),
        ("return; f(a, i, b);", "unreachable"),
        ("break;", "no loop"),
        ("f(a);", "takes 3 arguments"),
        ("const x: T = 1.0;", "no type `T`"),
        ("a <<= 1;", "expected an expression, found `=`"),
        ("_ = [3]u8{ a, a };", "expected 3 elements, found 2"),
        ("for k in 0..=a { _ = k; }", "`..=` before what is no literal"),
        ("a }", "expected an assignment"),
        ("_ = (-2 << 126) + 1 < 0;", "overflow"),
        ("_ = 0x;", "is not an integer"),
        ("_ = 010;", "leading zero"),
        ("_ = 0_x1;", "leading zero"),
        ("_ = 1__0;", "stray `_`"),
        ("_ = 10_;", "stray `_`"),
        ("_ = 0x_A;", "stray `_`"),
        ("_ = 0b_1;", "stray `_`"),
        ("_ = 1_.5;", "stray `_`"),
        ("_ = 1.0e_5;", "stray `_`"),
        ("_ = if (b) { a } else { a } + 1;", "parentheses around this `if`"),
        ("_ = if (b) a else { a } as u16;", "parentheses around this `if`"),
        ("/* one /* two */ _ = a;", "inside a comment"),
        ("/* one /*/ _ = a;", "inside a comment"),
    ] {
        let source = format!("module M;\nfn f(a: u8, i: i8, b: bool) {{\n{body}\n}}");
        let error = Program::parse(&source).expect_err(body);
        assert!(error.message().contains(cause), "{body}: {error}");
        assert_eq!(error.line(), Line(3), "{body}");
    }
    let cyclic = Program::parse("module M; struct A { b: B } struct B { a: A }").unwrap_err();
    assert!(cyclic.message().contains("holds itself"));
    Program::parse("module M; struct A { b: B } struct B { a: u8 }").unwrap();
}

#[test]
fn a_spelling_reads_as_its_plain_form_and_prints_as_it_was() {
    let module = |text: &str| {
        let (items, body) = text.split_once('$').unwrap_or(("", text));
        let head = "fn f(a: u8, c: bool, r: [2]u8) -> u8 {";
        let source = format!("module M; struct S {{ x: u8 }} {items} {head} {body} }}");
        Program::parse(&source).unwrap_or_else(|error| panic!("{text}: {error}"))
    };
    let mut seen = Constructs::default();
    for (spelled, plain) in [
        ("return 0xFF;", "return 255;"),
        ("return 0b101;", "return 5;"),
        ("return (0xA_BC / 0xFF) as u8;", "return (2748 / 255) as u8;"),
        ("pub const K = 1; $ return a;", "const K = 1; $ return a;"),
        ("return (-0x12_34 / -1_000) as u8;", "return (-4660 / -1000) as u8;"),
        ("return 'a';", "return 97;"),
        ("_ = c && (c || c); return a;", "_ = c and (c or c); return a;"),
        ("return a | a ^ a & a << a + 1;", "return a | (a ^ (a & (a << (a + 1))));"),
        ("return ~a / a as u8 / (a / a);", "return ((~a) / (a as u8)) / (a / a);"),
        ("return if (c) { 1 } else { a };", "return if (c) 1 else a;"),
        ("_ = S { .x = a, }; return a;", "_ = S { x: a }; return a;"),
        ("_ = [1][2]u8{ r, }; return a;", "_ = [_][2]u8{ r }; return a;"),
        ("let mut b: u8 = a; let d = b; return d;", "var b: u8 = a; const d = b; return d;"),
        ("const _ = a; return a;", "_ = a; return a;"),
        ("assert !c; return a;", "assert(!c); return a;"),
        ("while c { break; } if c { } return a;", "while (c) { break; } if (c) { } return a;"),
        ("for x in r { _ = x; } return a;", "for (r) |x| { _ = x; } return a;"),
        ("for (0..=4) |_| { } return a;", "for (0..5) |_| { } return a;"),
        ("f(a, c, r)", "return f(a, c, r);"),
        ("pub fn g() u8 { return 1; } $ return a;", "fn g() -> u8 { return 1; } $ return a;"),
        ("pub const T = struct { y: u8, }; $ return a;", "struct T { y: u8 } $ return a;"),
        (
            "pub enum E(i8) { p = -1, q = 0 } $ return a;",
            "const E = enum(i8) { p, q }; $ return a;",
        ),
        ("return '\\n' + '+';", "return 10 + 43;"),
        (
            "return switch (a) { 'a' => 1, else => 2, };",
            "return switch (a) { 97 => 1, else => 2 };",
        ),
        ("if (c) return 1; return a;", "if (c) { return 1; } return a;"),
        ("if (c) { } else a = 1; return a;", "if (c) { } else { a = 1; } return a;"),
        ("if (a >> 1) == 1 { } return a;", "if ((a >> 1) == 1) { } return a;"),
        ("if (c) { 1 } else { a }", "if (c) { return 1; } else { return a; }"),
        ("return a as u16 as u8;", "return (a as u16) as u8;"),
        ("var b: u8; b = a; return b;", "var b: u8 = undefined; b = a; return b;"),
        ("invariant a > 1; return a;", "assert(a > 1); return a;"),
        (
            "test t { try std.testing.expect(true); } $ return a;",
            "test t { assert(true); } $ return a;",
        ),
        (
            "test t given b = 1 then b == 1\n$ return a;",
            "test t { const b = 1; assert(b == 1); } $ return a;",
        ),
        ("// it's \"{ v0; ] *\n /* it's \"{ v0; ] * */ return a;", "return a;"),
    ] {
        let (program, plain) = (module(spelled), module(plain));
        let printed = program.module().to_string();
        let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(spelled.split('$').all(|part| flat(&printed).contains(&flat(part))), "{printed}");
        assert_eq!(Program::parse(&printed).unwrap().constructs(), program.constructs());
        assert_eq!(program.module(), plain.module());
        seen |= program.constructs();

        let mut stripped = program.module().clone();
        for item in &mut stripped.items {
            item.respell(Constructs::default(), |own, none| *own = none);
        }
        assert_eq!(stripped.to_string(), plain.module().to_string());
        assert!((plain.constructs() & Constructs::spellings()).is_empty(), "{spelled}");
    }
    assert_eq!(Constructs::spellings() - seen, Constructs::default());
    let twice = Program::parse("module M; enum E(u8) { p = 1, q, r = 2 }").unwrap_err();
    assert!(twice.message().starts_with("`r` is 2"), "{twice}");
}

#[test]
fn the_forms_of_real_specs_read_as_plain_ones() {
    for (form, plain) in [
        ("# a\nmodule M {\n; b\n  const A = 1\n}\nendmodule", "const A = 1;"),
        (
            "use a::b::{C,\n D};\nstruct S {\n pub a: [u8; 2];\n test: [i8]\n b: u8? }",
            "struct S { a: [2]u8, test: []i8, b: ?u8 }",
        ),
        (
            "test t\n  given a = 1, b = 2\n  and c = a\n  then a < b and b > c\n  and a == c\nconst K = 1;",
            "test t { const a = 1; const b = 2; const c = a; assert(a < b and b > c); assert(a == c); } const K = 1;",
        ),
        (
            "test \"t\"\n  const a = 1;\n  assert(a == 1, \"why\");\nbench b\n  target: < 5 µs",
            "test t { const a = 1; assert(a == 1); }",
        ),
        ("fn t()\n  given a = 1\n  then a == 1", "test t { const a = 1; assert(a == 1); }"),
        (
            "test t { y = 1u8; y = 2; assert (y) == 2; }",
            "test t { var y = 1u8; y = 2; assert(y == 2); }",
        ),
        (
            "fn f(s: str) u64 { if (s.len() > 1) && true { len(s) } else { max(1, 2) } }",
            "fn f(s: str) -> u64 { if (s.len > 1 and true) { return s.len; } else { return @max(1, 2); } }",
        ),
    ] {
        let [form, plain] = [form, plain]
            .map(|text| Program::parse(text).unwrap_or_else(|e| panic!("{text}: {e}")));
        assert_eq!(form.module(), plain.module());
    }
}

#[test]
fn what_the_model_lacks_is_named_and_is_not_the_writers_fault() {
    for (body, construct) in [
        ("outer: while (true) {}", Some("a label")),
        ("_ = a.get();", Some("a method, or a function of another module")),
        ("_ = @popCount(a);", Some("`@popCount`")),
        ("const x: f16 = 1.0;", Some("the type `f16`")),
        ("const x = [1, 2];", Some("an array literal where no type is wanted")),
        ("max(a, 1);", Some("a value as a statement")),
        ("_ = a +;", None),
        ("_ = b;", None),
    ] {
        let error = Program::parse(&format!("fn f(a: u8) {{ {body} }}")).unwrap_err();
        assert_eq!(
            (error.construct(), error.kind() == ErrorKind::Unsupported),
            (construct, construct.is_some()),
            "{error}"
        );
    }
}

#[test]
fn a_spec_is_read_as_far_as_its_tests_reach() {
    let spec = |called: &str| {
        Program::parse_spec(&format!(
            "fn good() {{}}\nfn lacked() {{ _ = @clz(1); }}\nfn wrong() {{ _ = 1 + true; }}\n\
             invariant all\n  forall x in xs: x > 0\ntest t {{ {called}(); }}"
        ))
    };
    let faults =
        spec("good").unwrap().passed_over().iter().map(|it| it.line().0).collect::<Vec<_>>();
    assert_eq!(faults, [2, 3, 5]);
    assert_eq!(spec("lacked").unwrap_err().construct(), Some("`@clz`"));
    assert_eq!(spec("wrong").unwrap_err().kind(), ErrorKind::Invalid);
    let loose = Program::parse_spec("test t { let a = 1u8; a += 1; assert(a == 2); } test t {}");
    let runs = loose.unwrap().run(Fuel::DEFAULT);
    assert_eq!((&runs[0].ending, runs[1].name.as_str()), (&Ending::Passed, "t__dup2"));
    let broken = Program::parse_spec("fn f() { _ = ; } test t {}");
    assert_eq!(broken.unwrap_err().kind(), ErrorKind::Syntax);
}

#[test]
fn a_use_brings_what_is_mentioned_and_unambiguous() {
    let load = |path: &[String]| {
        Some(match &*path.join("/") {
            "lib/a" => "module a {\n  use lib::b;\n  pub fn one() -> u8 { return K; }\n  const X = 1;\n  const OWN = 1;\n  fn spare() {}\n}",
            "lib/b" => "use lib::a;\nconst K: u8 = 1;\nconst X = 2;\nvar V: u8 = 0;",
            _ => return None,
        }.to_owned())
    };
    let read = |head: &str, value: &str| {
        let source =
            format!("{head}\nconst OWN = 2;\ntest t {{ assert_eq({value}, OWN); }}\nendmodule");
        Program::parse(&t27_lang::resolve_uses(&source, load).unwrap())
    };
    for (head, value) in [
        ("use lib::a;", "a::one()"),
        ("use lib.a;", "a.one()"),
        ("use lib::a::{one};", "one()"),
        ("use lib::b::K;", "K"),
    ] {
        let program = read(head, value).unwrap();
        let ending = &program.run(Fuel::DEFAULT)[0].ending;
        assert!(matches!(ending, Ending::Unequal { line: Line(3), .. }), "{head}: {ending:?}");
        assert!(!program.source().contains("spare"));
    }
    for (head, value) in [("use lib::a;", "X"), ("use lib::b;", "V"), ("use lib::c;", "K")] {
        assert!(read(head, value).unwrap_err().message().starts_with("no variable"), "{value}");
    }
}

#[test]
fn an_error_shows_its_place() {
    let source = "module M;\nfn f() -> u8 {\n    return é;\n}\n";
    let shown = Program::parse(source).unwrap_err().render("my file.t27", source);
    let expected = "error: unexpected character 'é'\n --> my file.t27:3:12\n  |\n3 |     return é;\n  |            ^";
    assert_eq!(shown, expected);
}

#[test]
fn every_prefix_of_a_module_is_read_or_refused_without_a_panic() {
    for source in samples("agree") {
        let whole = source.trim_end();
        for (end, _) in whole.char_indices() {
            match Program::parse(&whole[..end]) {
                Ok(program) => assert_eq!(program.module().tests().count(), 0),
                Err(error) => assert!(error.render("-", &whole[..end]).starts_with("error")),
            }
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let many = |text: &str| text.repeat(50_000);
    let body = |text: String| format!("module M; fn f(a: u8) {{ {text} }}");
    for source in [
        " ".repeat(2 << 20),
        body(format!("_ = {};", many("("))),
        body(format!("_ = a{};", many(" + a"))),
        body(format!("_ = a{};", many(" as u8"))),
        body(format!("_ = {}a;", many("~"))),
        body(format!("_ = a{};", many(".b"))),
        body(many("if (true) {")),
        body(many("if (true) {} else ")),
        body(format!("const c: {}u8 = 0;", many("[1]"))),
        body("const c: [60000][60000]u8 = 0;".into()),
        body("const c: [2]u8 = [0; 99999999999];".into()),
        body((0..5000).map(|n| format!("const c{n} = a;")).collect()),
        format!("module M; {}", many("fn f() {}")),
    ] {
        let error = Program::parse(&source).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{:.60}: {error}", source);
    }
}

#[test]
fn a_tree_whose_printed_text_passes_a_limit_is_refused_by_that_limit() {
    let source = format!("module M; fn f(a: u8) -> u8 {{ return {}a; }}", "~".repeat(60));
    let program = Program::parse(&source).unwrap();
    assert_eq!(Program::from_module(program.module()).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn an_enum_keeps_its_numbers() {
    let program = Program::parse("module M; enum E(u8) { p = 5, q, r = 9 }").unwrap();
    let Item::Enum(mut declared) = program.module().items[0].clone() else { panic!("no enum") };
    assert_eq!(declared.numbers(), [5, 6, 9]);
    assert!(program.module().to_string().contains("{ p = 5, q, r = 9 }"));
    declared.remove_variant(&"p".into());
    assert!(Item::Enum(declared).to_string().contains("{ q = 6, r = 9 }"));
}

#[test]
fn a_stray_line_end_hides_nothing_in_a_comment() {
    let module = |end: &str| Program::parse(&format!("module M;\n// a{end}test t {{ }}\n"));
    for end in ["\r", "\u{b}", "\u{c}", "\u{85}", "\u{2028}", "\u{2029}"] {
        let error = module(end).unwrap_err();
        assert_eq!((error.kind(), error.line()), (ErrorKind::LineEnd, Line(2)), "{end:?}");
    }
    for prose in [
        "then the sum is kept",
        "and so on",
        "invariant: a < b",
        "test vectors",
        "assert that it's so",
        "try again",
        "callers must assert(a) first",
    ] {
        assert!(Program::parse_spec(&format!("; {prose}\ntest t {{ }}")).is_ok(), "{prose}");
    }
    for (body, is_prose) in
        [("assert 1 === 3", false), ("asert f(1) == 3", false), ("all sums are small", true)]
    {
        let read = Program::parse_spec(&format!("test t {{ }}\ninvariant i\n  {body}"));
        assert_eq!(read.is_ok(), is_prose, "{body}");
    }
    for hidden in [
        "/* a\ntest t { }",
        "test t {\n; assert(false);\n}",
        "; test t { }",
        "; then f(x) == 3",
        "; assert ok",
        "; and x < 2",
        "; try std.testing.expect(a);",
        "; if (a) { assert(b); }",
        "; invariant i { assert(a); }",
        "; invariant i: a == 1",
        "; assert(a); // It must hold.",
        "; and x == 3 // See the table.",
        "; @compileAssert(a);",
        "; let y = f(1); assert y == 3;",
        "; for i in 0..3 { assert(f(i) == 3); }",
        "\u{feff}; a\u{b}test t { }",
        "bench b measure: f test t { }",
        "invariant i\n    each line ends in {\ntest t { }",
        "bench b\n    each line ends in {\ntest t { }",
        "bench a\n    on a 5\" panel\ntest t { }\nbench b\n    on a 7\" panel",
        "use a test t { }",
        "fn g() { errdefer f(1); }\n@compileAssert(a);",
        "bench b\n    each call is quick\n\nassert(f(1) == 3);",
    ] {
        assert_eq!(Program::parse_spec(hidden).unwrap_err().kind(), ErrorKind::LineEnd, "{hidden}");
    }
    for end in ["\n", "\r\n", "\r\r\n", "\n\r"] {
        assert_eq!(module(end).unwrap().module().tests().count(), 1, "{end:?}");
    }
}

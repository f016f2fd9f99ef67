//! One small program for each construct, to ask an engine whether it has that construct.
//!
//! Each is a fixed piece of source, set in the same frame of `f`, `run` and a test. They are
//! written and not generated, so that an engine that refuses one has refused that construct and
//! little else.

use t27_lang::{Construct, Program, TrapKind};

/// A program that executes one construct, and as few others as it can.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// What it asks about.
    pub construct: Construct,
    /// The program. Its test passes under the written rules, unless the construct is a trap or it is
    /// one of the [`failing_probes`].
    pub program: Program,
}

/// For each construct: declarations, the body of `fn f(a: u64) -> u64`, and the value of `f(6)`.
fn source(construct: Construct) -> (String, String, u64) {
    use Construct as C;
    const ENUM_TEST: &str = "var r: u64 = 1; const e: E = E.y; if (e == E.y) { r = a; } return r;";
    const POINT: &str = "pub struct P { x: u64, y: u64, }";
    const PAIR: &str = "fn g(b: u64) -> (u64, u64) { return (1, b); }";
    const SECOND: &str = "fn g(s: []const u64) -> u64 { return s[1]; }";
    let (declarations, body, value) = match construct {
        C::U8
        | C::U16
        | C::U32
        | C::U64
        | C::Usize
        | C::I8
        | C::I16
        | C::I32
        | C::I64
        | C::Isize => {
            return (
                format!("fn g(b: {construct}) -> {construct} {{ return b; }}"),
                format!("const c: {construct} = g(1); const d: {construct} = c; return a;"),
                6,
            );
        }
        C::Bool => (
            "fn g(b: bool) -> bool { return b; }",
            "const c: bool = g(true); const d: bool = c; return a;",
            6,
        ),
        C::F64 => (
            "fn g(b: f64) -> f64 { return b; }",
            "const c: f64 = g(1.5); const d: f64 = c; return a;",
            6,
        ),
        C::Add => ("", "return a + 3;", 9),
        C::Sub => ("", "return a - 2;", 4),
        C::Mul => ("", "return a * 3;", 18),
        C::Neg => ("fn g(b: i64) -> i64 { return -b; }", "return g(-4) as u64;", 4),
        C::WrapAdd => ("", "return a +% 18446744073709551615;", 5),
        C::WrapSub => ("", "return a -% 7;", u64::MAX),
        C::WrapMul => ("", "return a *% 9223372036854775809;", 6),
        C::Div => ("", "return a / 4;", 1),
        C::Rem => ("", "return a % 4;", 2),
        C::BitAnd => ("", "return a & 3;", 2),
        C::BitOr => ("", "return a | 3;", 7),
        C::BitXor => ("", "return a ^ 3;", 5),
        C::BitNot => ("", "return ~a;", u64::MAX - 6),
        C::Shl => ("", "return a << a;", 384),
        C::Shr => ("", "return a >> 1;", 3),
        C::Compare | C::If => ("", "var r: u64 = 1; if (a > 5) { r = 2; } return r;", 2),
        C::Logic => {
            ("", "var r: u64 = 1; if (a > 5 and (a == 0 or a < 7)) { r = 2; } return r;", 2)
        }
        C::Not => ("", "var r: u64 = 1; const b: bool = a < 5; if (!b) { r = 2; } return r;", 2),
        C::FloatArithmetic => (
            "fn g(b: f64) -> f64 { return b * 3.0; }",
            "const c: f64 = g(1.5); return c as u64;",
            4,
        ),
        C::LiteralArithmetic => ("", "return 2 + 3;", 5),
        C::MixedWidths => ("fn g(b: u8) -> u64 { return b; }", "return g(7);", 7),
        C::CastWiden => ("fn g(b: u8) -> u64 { return b as u64; }", "return g(7);", 7),
        C::CastTruncate => ("fn g(b: u64) -> u8 { return b as u8; }", "return g(300) as u64;", 44),
        C::CastChecked => ("fn g(b: i64) -> u64 { return b as u64; }", "return g(7);", 7),
        C::CastBool => ("fn g(b: bool) -> u64 { return b as u64; }", "return g(true);", 1),
        C::CastToFloat => ("", "const c: f64 = a as f64; return c as u64;", 6),
        C::CastFromFloat => ("fn g(b: f64) -> u64 { return b as u64; }", "return g(2.5);", 2),
        C::BitCast => (
            "fn g(b: f64) -> u64 { const c: u64 = @bitCast(b); return c; }",
            "return g(2.0);",
            1 << 62,
        ),
        C::ElseIf => {
            ("", "var r: u64 = 1; if (a < 5) { r = 2; } else if (a < 7) { r = 3; } return r;", 3)
        }
        C::IfExpression => ("", "const r: u64 = if (a > 5) 2 else 3; return r;", 2),
        C::IfCapture => {
            ("", "var r: u64 = 1; const o: ?u64 = a; if (o) |v| { r = v; } return r;", 6)
        }
        C::SwitchInt => ("", "return switch (a) { 6 => 2, else => 3, };", 2),
        C::SwitchEnum => (
            "pub const E = enum(u8) { x, y }; fn g(e: E) -> u64 { return switch (e) { .x => 2, .y => 3, }; }",
            "return g(E.y);",
            3,
        ),
        C::ForRange => ("", "var r: u64 = a; for (0..5) |k| { r = k as u64; } return r;", 4),
        C::ForIn => ("", "var r: u64 = a; for k in 0..5 { r = k as u64; } return r;", 4),
        C::ForArray => {
            ("", "var r: u64 = 0; const b: [2]u64 = [1, a]; for (b) |x| { r = x; } return r;", 6)
        }
        C::While => ("", "var r: u64 = 0; while (r < a) { r = r + 4; } return r;", 8),
        C::WhileStep => (
            "",
            "var r: u64 = 0; var s: u64 = 0; while (r < a) : (r = r + 4) { s = r; } return s;",
            4,
        ),
        C::Break => {
            ("", "var r: u64 = 0; while (r < a) { r = r + 1; if (r == 2) { break; } } return r;", 2)
        }
        C::Continue => (
            "",
            "var r: u64 = 0; var s: u64 = 0; while (r < a) { r = r + 1; if (r > 2) { continue; } s = r; } return s;",
            2,
        ),
        C::Struct => (POINT, "var p: P = P { x: a, y: 1 }; p.y = 2; return p.y;", 2),
        C::NestedStruct => (
            "pub struct P { x: u64, } pub struct Q { p: P, }",
            "const q: Q = Q { p: P { x: a } }; return q.p.x;",
            6,
        ),
        C::StructParameter => {
            return (
                format!("{POINT} fn g(p: P) -> u64 {{ return p.y; }}"),
                "return g(P { x: 1, y: a });".into(),
                6,
            );
        }
        C::StructResult => {
            let declarations =
                format!("{POINT} fn g(b: u64) -> P {{ return P {{ x: 1, y: b }}; }}");
            return (declarations, "const p: P = g(a); return p.y;".into(), 6);
        }
        C::Enum => ("pub const E = enum(u8) { x, y };", ENUM_TEST, 6),
        C::Array => ("", "var b: [2]u64 = [1, 2]; b[1] = a; return b[1];", 6),
        C::NestedArray => ("", "const b: [2][2]u64 = [[1, 2], [a, 4]]; return b[1][0];", 6),
        C::ArrayRepeat => ("", "const b: [2]u64 = [7; 2]; return b[1];", 7),
        C::ArrayCopy => {
            ("", "var b: [2]u64 = [a, 2]; const c: [2]u64 = b; b[0] = 1; return c[0];", 6)
        }
        C::ArrayParameter => {
            ("fn g(b: [2]u64) -> u64 { return b[1]; }", "const c: [2]u64 = [1, a]; return g(c);", 6)
        }
        C::ArrayResult => {
            ("fn g(b: u64) -> [2]u64 { return [1, b]; }", "const c: [2]u64 = g(a); return c[1];", 6)
        }
        C::RunTimeIndex => {
            ("fn g(k: usize) -> u64 { const b: [2]u64 = [4, 5]; return b[k]; }", "return g(1);", 5)
        }
        C::Optional => {
            ("", "var r: u64 = 1; var o: ?u64 = null; if (o == null) { r = a; } return r;", 6)
        }
        C::Unwrap => ("", "const o: ?u64 = a; return o.?;", 6),
        C::ConstGlobal => ("const K: u64 = 7;", "return K;", 7),
        C::VarGlobal => ("var G: u64 = 7;", "G = a; return G;", 6),
        C::UntypedLocal => ("fn g(b: u64) -> u64 { return b; }", "const c = g(a); return c;", 6),
        C::CompoundAssign => ("", "var r: u64 = a; r += 3; return r;", 9),
        C::Discard => ("fn g(b: u64) -> u64 { return b; }", "_ = g(a); return a;", 6),
        C::CallStatement => ("fn g(b: u64) -> void { return; }", "g(a); return a;", 6),
        C::Recursion => ("", "var r: u64 = 1; if (a > 5) { r = f(5); } return r;", 1),
        C::EarlyReturn => ("", "if (a > 5) { return 2; } return 3;", 2),
        C::Assert => ("", "assert(a > 5); return a;", 6),
        C::MissingReturn => ("", "if (a < 5) { return 0; }", 0),
        C::HexLiteral => ("", "return a ^ 0xFB;", 253),
        C::BinaryLiteral => ("", "return a ^ 0b101;", 3),
        C::DigitGroups => ("", "return a + 1_000;", 1006),
        C::CharLiteral => ("", "return a + 'a';", 103),
        C::SymbolicLogic => ("", "return if (a > 5 && (a == 0 || a < 7)) 2 else 3;", 2),
        C::FewParentheses => ("", "return a | a & 3 ^ 9;", 15),
        C::BracedBranches => ("", "const r: u64 = if (a > 5) { 2 } else { 3 }; return r;", 2),
        C::DottedFields => (POINT, "const p: P = P { .x = 1, .y = a }; return p.y;", 6),
        C::SizedArray => ("", "const b: [2]u64 = [2]u64{ 1, a }; return b[1];", 6),
        C::TrailingComma => ("fn g(b: u64) -> u64 { return b; }", "return g(a,);", 6),
        C::LetKeyword => ("", "let b: u64 = a + 1; let mut r: u64 = 1; r = r + b; return r;", 8),
        C::DeclaredDiscard => ("fn g(b: u64) -> u64 { return b; }", "const _ = g(a); return a;", 6),
        C::BareAssert => ("", "assert a > 5; return a;", 6),
        C::BareCondition => ("", "var r: u64 = 1; if a > 5 { r = 2; } return r;", 2),
        C::ForInArray => {
            ("", "var r: u64 = 0; const b: [2]u64 = [1, a]; for x in b { r = x; } return r;", 6)
        }
        C::InclusiveRange => ("", "var r: u64 = a; for k in 0..=4 { r = k as u64; } return r;", 4),
        C::TailExpression => ("", "a + 1", 7),
        C::LineComment => ("", "// note\nreturn a;", 6),
        C::BlockComment => ("", "/* note */ return a;", 6),
        C::Public => ("pub fn g(b: u64) -> u64 { return b; }", "return g(a);", 6),
        C::ShortSignature => ("fn g(b: u64) u64 { return b; }", "return g(a);", 6),
        C::ConstStruct => {
            ("const P = struct { x: u64 };", "const p: P = P { x: a }; return p.x;", 6)
        }
        C::EnumKeyword => ("enum E(u8) { x, y }", ENUM_TEST, 6),
        C::EnumValues => ("const E = enum(u8) { x = 0, y = 1 };", ENUM_TEST, 6),
        C::F32 => (
            "fn g(b: f32) -> f32 { return b; }",
            "const c: f32 = g(1.5); const d: f32 = c; return a;",
            6,
        ),
        C::I128 => (
            "",
            "var w: i128 = a; w = w * 18446744073709551615; return @intCast((w >> 64) & 255);",
            5,
        ),
        C::U128 => (
            "",
            "var w: u128 = a; w = w * 18446744073709551615; return @intCast((w >> 64) & 255);",
            5,
        ),
        C::OddWidth => ("fn g(b: u3) -> u3 { return b ^ 5; }", "return g(6) as u64;", 3),
        C::LiteralSuffix => ("", "return a + 3u64;", 9),
        C::LiteralShift => ("", "const r: u64 = 1 << a; return r;", 64),
        C::UntypedVar => ("", "var n = 1; n = n + 2; return n as u64;", 3),
        C::ConstantNarrowing => {
            ("const K: u64 = 7;", "var b: u8 = K; b = b + 1; return b as u64;", 8)
        }
        C::ImplicitFloat => {
            ("fn g(b: u8) -> f64 { return b; }", "const c: f64 = g(7); return c as u64;", 7)
        }
        C::MixedSignCompare => {
            ("fn g(b: i64, c: u64) -> bool { return b < c; }", "return if (g(-1, a)) 2 else 3;", 2)
        }
        C::BoolBits => (
            "fn g(b: bool, c: bool) -> bool { return b ^ c; }",
            "return if (g(true, false)) 2 else 3;",
            2,
        ),
        C::OptionalCompare => (
            "fn g(b: u64) -> ?u64 { return b; }",
            "const o: ?u64 = g(a); return if (o == a) 2 else 3;",
            2,
        ),
        C::ManyParameters => (
            "fn g(b: u64, c: u64, d: u64, e: u64, h: u64, i: u64, j: u64, k: u64, l: u64) -> u64 { return l; }",
            "return g(1, 1, 1, 1, 1, 1, 1, 1, a);",
            6,
        ),
        C::AssignedParameter => ("", "a = a + 1; return a;", 7),
        C::Shadowing => ("fn g() -> u64 { return 1; }", "const g: u64 = a + 1; return g;", 7),
        C::Pointer | C::AddressOf | C::Deref => {
            ("", "var b: u64 = 1; const p: *u64 = &b; b = a; return p.*;", 6)
        }
        C::PointerMember => {
            (POINT, "var b: P = P { x: 1, y: a }; const p: *P = &b; return p.y;", 6)
        }
        C::PointerStore => {
            ("fn g(p: *u64) -> void { p.* = 7; }", "var b: u64 = a; g(&b); return b;", 7)
        }
        C::PointerCompare => (
            "",
            "var b: u64 = a; var c: u64 = a; const p: *u64 = &b; const q: *u64 = &c; return if (p == q) 2 else 3;",
            3,
        ),
        C::Slice | C::Slicing => {
            ("", "var b: [3]u64 = [1, a, 3]; const s: []u64 = b[1..2]; return s[0];", 6)
        }
        C::OpenSlicing => {
            ("", "var b: [3]u64 = [1, a, 3]; const s: []u64 = b[1..]; return s[0];", 6)
        }
        C::ArrayToSlice => (SECOND, "var b: [2]u64 = [1, a]; return g(&b);", 6),
        C::SliceLiteral => (SECOND, "return g([1, 7]);", 7),
        C::Len => ("", "const b: [2]u64 = [1, a]; return b.len as u64;", 2),
        C::String => ("", "const s: str = \"ab\"; return s[1] as u64;", 98),
        C::StringEscape => ("", "const s: str = \"a\\n\"; return s[1] as u64;", 10),
        C::StringCompare => {
            ("fn g(s: str) -> bool { return s == \"ab\"; }", "return if (g(\"ab\")) 2 else 3;", 2)
        }
        C::ForSlice => (
            "",
            "var r: u64 = 0; var b: [2]u64 = [1, a]; const s: []u64 = b[0..2]; for (s) |x| { r = x; } return r;",
            6,
        ),
        C::ForMulti => (
            "",
            "var r: u64 = 0; const b: [2]u64 = [1, a]; const c: [2]u64 = [2, 3]; for (b, c) |x, y| { r = x + y; } return r;",
            9,
        ),
        C::Tuple => (PAIR, "const p = g(a); return p.1;", 6),
        C::Destructure => (PAIR, "const (b, c) = g(a); return b + c;", 7),
        C::Alias => ("const T = u64;", "const b: T = a; return b;", 6),
        C::NamedLength => ("const N: usize = 2;", "const b: [N]u64 = [1, a]; return b[1];", 6),
        C::FieldDefault => {
            ("pub struct P { x: u64, y: u64 = 7, }", "const p: P = P { x: a }; return p.y;", 7)
        }
        C::Undefined => ("", "var b: u64 = undefined; b = a; return b;", 6),
        C::SparseEnum => ("const E = enum(u8) { x = 7, y = 3 };", ENUM_TEST, 6),
        C::UntaggedEnum => ("const E = enum { x, y };", ENUM_TEST, 6),
        C::ArrayPower => ("", "const b: [4]u64 = [_]u64{ 1, a } ** 2; return b[3];", 6),
        C::Defer => ("", "var b: u64 = a; if (a > 5) { defer b = 1; } return b;", 6),
        C::Invariant => ("const K: u64 = 7; invariant holds { assert(K == 7); }", "return a;", 6),
        C::Bench => ("bench speed { const r: u64 = f(1); }", "return a;", 6),
        C::Panic => ("", "if (a > 5) { @panic(\"stop\"); } return a;", 0),
        C::ScalarBitCast => (
            "fn g(b: i64) -> u64 { const c: u64 = @bitCast(b); return c; }",
            "return g(-1);",
            u64::MAX,
        ),
        C::BuiltinAs => ("", "return @as(u64, 3) + a;", 9),
        C::IntCast => ("", "const b: u8 = @intCast(a); return b as u64;", 6),
        C::Truncate => ("", "const b: u8 = @truncate(a + 256); return b as u64;", 6),
        C::FloatCast => (
            "fn g(b: f64) -> f32 { return @floatCast(b); }",
            "const c: f32 = g(2.5); return c as u64;",
            2,
        ),
        C::FloatFromInt => ("", "const c: f64 = @floatFromInt(a); return c as u64;", 6),
        C::IntFromFloat => {
            ("fn g(b: f64) -> u64 { return @intFromFloat(b); }", "return g(2.5);", 2)
        }
        C::IntFromBool => ("", "return @intFromBool(a > 5);", 1),
        C::IntFromEnum => (
            "pub const E = enum(u8) { x, y }; fn g(e: E) -> u8 { return @intFromEnum(e); }",
            "return g(E.y) as u64;",
            1,
        ),
        C::EnumFromInt => (
            "pub const E = enum(u8) { x, y }; fn g(b: u8) -> E { return @enumFromInt(b); }",
            "return if (g(1) == E.y) 2 else 3;",
            2,
        ),
        C::MinMax => ("", "return @max(a, 7);", 7),
        C::Abs => ("fn g(b: i64) -> u64 { return @abs(b); }", "return g(-4);", 4),
        C::BuiltinDivision => ("", "return @divTrunc(a, 4);", 1),
        C::Sqrt => (
            "fn g(b: f64) -> f64 { return @sqrt(b); }",
            "const c: f64 = g(9.0); return c as u64;",
            3,
        ),
        C::Libm => (
            "fn g(b: f64) -> f64 { return @exp(@log(b)); }",
            "const c: f64 = g(1.0); return c as u64;",
            1,
        ),
        C::Rounding => (
            "fn g(b: f64) -> f64 { return @ceil(b); }",
            "const c: f64 = g(2.5); return c as u64;",
            3,
        ),
        C::SizeOf => ("", "return a + @sizeOf(u16);", 8),
        C::CharEscape => ("", "return a + '\\n';", 16),
        C::CharLabel => ("", "return switch (a + 91) { 'a' => 2, else => 3, };", 2),
        C::BareBranch => ("", "if (a > 5) return 2; return 3;", 2),
        C::NoInitialiser => ("", "var b: u64; b = a; return b;", 6),
        C::InvariantAssert => ("", "invariant a > 5; return a;", 6),
        C::Call | C::TestStatements | C::StdTesting | C::Clauses => ("", "return a;", 6),
        _ => unreachable!(),
    };
    (declarations.into(), body.into(), value)
}

/// A probe for every construct, in the order of [`Construct::ALL`].
pub fn probes() -> Vec<Probe> {
    let probe = |construct: Construct| {
        let (declarations, body, value) = source(construct);
        let test = if construct == Construct::TestStatements {
            format!("{{ const r: u64 = run(); assert_eq(r, {value}); }}")
        } else if construct == Construct::StdTesting {
            format!("{{ try std.testing.expectEqual({value}, run()); }}")
        } else if construct == Construct::Clauses {
            format!("\n    given r = run()\n    then r == {value}\n")
        } else {
            format!("{{ assert_eq(run(), {value}); }}")
        };
        let text = format!(
            "module M; {declarations} fn f(a: u64) -> u64 {{ {body} }}
             fn run() -> u64 {{ return f(6); }} test t {test}"
        );
        let laid_out =
            Program::parse(&text).and_then(|program| Program::from_module(program.module()));
        Probe {
            construct,
            program: laid_out.unwrap_or_else(|error| panic!("the probe of `{construct}`: {error}")),
        }
    };
    Construct::ALL.iter().copied().map(probe).collect()
}

/// Programs that must fail, one for each way to assert that no case gets wrong on purpose. An
/// engine that drops such an assertion passes every probe.
pub fn failing_probes() -> Vec<Probe> {
    let rows = [
        (Construct::Assert, "test t { assert(f(6) == 7); }"),
        (Construct::BareAssert, "test t { assert f(6) == 7; }"),
        (Construct::InvariantAssert, "test t { invariant f(6) == 7; }"),
        (Construct::Clauses, "test t\n    given r = f(6)\n    then r == 7\n"),
        (Construct::StdTesting, "test t { try std.testing.expect(f(6) == 7); }"),
        (Construct::StdTesting, "test t { try std.testing.expectEqual(f(6), 7); }"),
        (Construct::Invariant, "invariant i { assert(f(6) == 7); } test t { assert_eq(f(6), 6); }"),
    ];
    rows.map(false_probe).into()
}

/// Likewise, a false `assert_eq` of each sort of operand that no checksum has.
pub fn false_comparisons() -> Vec<Probe> {
    let rows = [
        (Construct::Bool, "fn g() -> bool { return true; } test t { assert_eq(g(), false); }"),
        (Construct::I8, "fn g() -> i8 { return -1; } test t { assert_eq(g(), 1); }"),
        (Construct::F64, "fn g() -> f64 { return 1.25; } test t { assert_eq(g(), 1.5); }"),
        (
            Construct::Enum,
            "const E = enum(u8) { x, y }; fn g() -> E { return E.x; } test t { assert_eq(g(), E.y); }",
        ),
        (Construct::IfExpression, "test t { assert_eq(if (f(1) == 1) f(0) else f(6), 6); }"),
    ];
    rows.map(false_probe).into()
}

fn false_probe((construct, checks): (Construct, &str)) -> Probe {
    let text = format!("module M; fn f(a: u64) -> u64 {{ return a; }} {checks}");
    let laid_out = Program::parse(&text).and_then(|it| Program::from_module(it.module()));
    Probe { construct, program: laid_out.expect("it is valid") }
}

/// The plainest program that ends in each kind of trap, to ask whether a trigger leaves that kind in
/// a run. A missing `return` is a construct, and has its probe among the others.
pub fn trap_probes() -> Vec<(TrapKind, Program)> {
    let rows = [
        (TrapKind::Overflow, "u8", "return a + 250;"),
        (TrapKind::DivisionByZero, "u8", "return 9 / (a - 6);"),
        (TrapKind::ShiftAmount, "u8", "return a >> (a + 2);"),
        (TrapKind::CastRange, "i8", "return (a - 7) as u8;"),
        (TrapKind::FloatRange, "i8", "const b: f64 = (a - 9) as f64; return b as u8;"),
        (TrapKind::IndexBounds, "usize", "const b: [2]u8 = [1, 2]; return b[a];"),
        (TrapKind::NullUnwrap, "u8", "var b: ?u8 = a; b = null; return b.?;"),
        (TrapKind::Assert, "u8", "assert(a == 7); return a;"),
        (TrapKind::EnumValue, "u8", "const b: E = @enumFromInt(a); assert(b == E.y); return a;"),
        (
            TrapKind::ForLength,
            "usize",
            "var b: [9]u8 = [1; 9]; var c: u8 = 0;
             for (b[0..a], b[1..a]) |x, y| { c = x + y; } return c;",
        ),
    ];
    let probe = |(kind, ty, body): (TrapKind, &str, &str)| {
        let declared =
            if kind == TrapKind::EnumValue { "const E = enum(u8) { x, y };" } else { "" };
        let text = format!(
            "module M; {declared} fn f(a: {ty}) -> u8 {{ {body} }} test t {{ assert_eq(f(6), 1); }}"
        );
        let laid_out = Program::parse(&text).and_then(|it| Program::from_module(it.module()));
        (kind, laid_out.unwrap_or_else(|error| panic!("the probe of `{}`: {error}", kind.name())))
    };
    rows.map(probe).into()
}

#[test]
fn each_kind_of_trap_has_a_probe_that_ends_in_it() {
    let probes = trap_probes();
    for (kind, program) in &probes {
        let ending = &program.run(crate::CASE_FUEL)[0].ending;
        assert!(matches!(ending, t27_lang::Ending::Trapped(it) if it.kind == *kind), "{ending:?}");
    }
    assert_eq!(probes.len() + 1, TrapKind::ALL.len());
}

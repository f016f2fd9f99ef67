//! `--machine`, and `--test-model` with the real zig on this CPU.

use std::collections::BTreeMap;
use std::fs;

use rucc_verify::{Model, RuleFile};
use rule_machine::{Description, Fit};
use serde_json::Value;

use crate::support::{Folder, Ran, bare, fixtures};

const HEADING: &str = "machine = 1\narchitecture = \"x86-64\"\nprefix = \"x.\"\n";
const HOLD: [&str; 3] = ["--machine", "toy.toml", "toy.rules"];
const TEST: [&str; 4] = ["--machine", "toy.toml", "toy.rules", "--test-model"];

fn fixture(path: &str) -> String {
    fs::read_to_string(fixtures().join("..").join(path)).unwrap()
}

/// The sample description with its model and rules, after these edits of any of them.
fn toy(edits: &[(&str, &str)]) -> Folder {
    let mut files = [
        ("toy.toml", fixture("formats/machine/version-1.toml")),
        ("toy.model", fixture("machines/toy.model")),
        ("toy.rules", fixture("machines/toy.rules")),
    ];
    for (old, new) in edits {
        let (_, text) = files.iter_mut().find(|(_, text)| text.contains(old)).expect(old);
        *text = text.replacen(old, new, 1);
    }
    let folder = Folder::empty();
    files.iter().for_each(|(name, text)| folder.write(name, text));
    folder
}

/// A description of `x.add64` and of further entries `x.NAME`, each with its own assembly.
fn adders(rows: &[(&str, &str)], more: &str) -> Folder {
    let (mut description, mut model) = (HEADING.to_owned(), fixture("machines/toy.model"));
    for (name, asm) in rows {
        description += &format!(
            "[[instruction]]\nterm = '(x.{name} l:i64 r:i64)'\nresult = 'l'\nasm = '''{asm}'''\n"
        );
        model.extend((*name != "add64").then(|| format!("(semantics (x.{name} l r) (+ l r))\n")));
    }
    let folder = toy(&[]);
    folder.write("toy.toml", &(description + more));
    folder.write("toy.model", &model);
    folder.write("toy.rules", fixture("machines/toy.rules").lines().next().unwrap());
    folder
}

/// A description with these further lines, and the sample's model with these further entries.
fn described(lines: &str, entries: &str, rules: &[(&str, &str)]) -> Folder {
    let folder = adders(&[], "");
    let add = "[[instruction]]\nterm = '(x.add64 l:i64 r:i64)'\nresult = 'l'\nasm = 'add {l}, {r}'";
    folder.write("toy.toml", &format!("{HEADING}constants = ['imm.']\n{lines}\n{add}"));
    folder.write("toy.model", &(fixture("machines/toy.model") + entries));
    let rule = |(pattern, replacement): &(&str, &str)| {
        format!("(rule (lower {pattern}) {replacement} (spec (= (result) (result))))\n")
    };
    if !rules.is_empty() {
        folder.write("toy.rules", &String::from_iter(rules.iter().map(rule)));
    }
    folder
}

fn row(term: &str, result: &str, asm: &str) -> String {
    format!("[[instruction]]\nterm = '{term}'\nresult = '{result}'\nasm = '{asm}'\n")
}

impl Ran {
    fn entries(&self) -> BTreeMap<&str, &Value> {
        let entries = self.json["machine"]["test"]["models"][0]["entries"].as_array().unwrap();
        entries.iter().map(|entry| (entry["name"].as_str().unwrap(), entry)).collect()
    }

    fn with_status(&self, status: &str) -> String {
        let entries = self.entries().into_iter().filter(|(_, entry)| entry["status"] == status);
        Vec::from_iter(entries.map(|(name, _)| name)).join(" ")
    }

    fn not_held(&self) -> Vec<&str> {
        let rules = self.json["machine"]["not_held"].as_array().unwrap();
        rules.iter().map(|rule| rule["verdict"].as_str().unwrap()).collect()
    }
}

#[test]
fn the_sample_is_held_and_agrees_with_this_cpu() {
    let folder = toy(&[]);
    let ran = folder.run(&TEST).exits(0);
    let ran = ran
        .says("toy.toml: 3 rules: 2 held to it, 1 without an instruction")
        .says("ran x86_64 natively, 1000 values a form. Entries: 17 tested, 1 with a known")
        .says("`x.shl` has a known difference: the machine masks the count")
        .says("not tested, entries that stand for no instruction: x.low32")
        .says("leaves open for some values: x.truncate");
    assert_eq!(ran.with_status("known-difference"), "x.shl");
    assert_eq!(ran.with_status("other"), "add.i32 add.i64 bit.i1 imm.i32 imm.i64 reg.i32 reg.i64");
    let truncate = ran.entries()["x.truncate"];
    assert!(truncate["values"] == 1000 && truncate["unspecified"].as_u64() > Some(0));
    assert_eq!(ran.json["machine"]["test"]["runner"], Value::Null);

    let strict = folder.finish(folder.job().args(TEST).args(["--strict", "--runner", "env A=1"]));
    let strict = strict.exits(1).says("under `env 'A=1'`").says("--strict refuses entries of");
    assert_eq!(strict.json["machine"]["test"]["runner"], "env 'A=1'");
}

#[test]
fn each_kind_of_wrong_entry_differs() {
    let ran = toy(&[
        ("(x.subN l r) (bvsub l r)", "(x.subN l r) (ite (= l r) l (bvsub l r))"),
        // It would be right if the upper half of the operand's register were clear.
        ("mov {out:32}, {v}", "mov {out}, {v:64}"),
        ("(bit.i1 (bvult l r))", "(bit.i1 (bvuge l r))"),
        // It would be right if the carry were clear.
        ("add {l}, {k}", "adc {l}, {k}"),
        ("setl {out}", "setl {out}; or {out}, 2"),
        (" (traps (= r 0) 1)", ""),
        ("mov {out}, [{base} + {k}]", "mov {out:32}, [{base} + {k}]"),
        ("mov [{base} + {k}], {v}", "mov [{base} + {k}], {v}; mov byte ptr [{base} + {k} + 1], 0"),
        // It quiets a NaN, and changes nothing else.
        ("movq {out}, {v}", "mov rax, 0x3ff0000000000000; movq {out}, rax; mulsd {out}, {v}"),
        ("(fp.add l r)", "(ite (fp.isNaN r) l (fp.add l r))"),
        ("(bvuge r 32)", "(bvugt r 32)"),
    ])
    .run(&TEST)
    .exits(1)
    .says("toy.model:14:13: `x.div` differs from the machine\n  (x.div l:i32 r:i32), described at toy.toml:")
    .says("  ran: mov eax, r9d; xor edx, edx; div r10d; mov r8d, eax\n  l = 0x00000000 (0, i32), in r9 = ")
    .says("  the model gives   0xffffffff (-1, i32)\n  the machine gives a trap, SIGFPE\n")
    .says("which is no i1 with zeros up to 8 bits")
    .says("no pass");
    assert_eq!(ran.with_status("tested"), "x.add32 x.add64 x.field x.truncate");
    assert_eq!(ran.entries()["x.load16"]["difference"]["machine"], "a trap, SIGSEGV");
    assert_eq!(ran.entries()["x.movq"]["difference"]["model"], "0x7ff0000000000001 (NaN, f64)");
    assert_eq!(ran.json["accepted"], false);
}

#[test]
fn a_trap_of_another_kind_or_a_byte_beside_a_store_differs() {
    let beside = "mov [{base} + {k}], {v}; lea rax, [{base} + {k}]; and rax, -64; mov byte ptr [rax + 31], 7";
    let ran = toy(&[("SIGFPE", "SIGSEGV"), ("mov [{base} + {k}], {v}", beside)]).run(&TEST);
    let ran = ran
        .exits(1)
        .says("a trap of kind 1, SIGSEGV")
        .says("no trap, and leaves 07 at 0x300000001f");
    assert_eq!(ran.with_status("different"), "x.div x.store16");
}

#[test]
fn what_does_not_run_to_its_end_is_never_tested_and_costs_no_other_entry() {
    let rows = [
        ("add64", "add {l}, {r}"),
        ("unknown", "addd {l}, {r}"),
        ("unlinked", "add {l}, {r}; jmp elsewhere"),
        ("past", "add {l}, {r}; lea rax, [rip + 1f]; add rax, 64; jmp rax; 1: ret"),
        ("returns", "add {l}, {r}; ret"),
        ("idle", "nop"),
    ];
    let ran = adders(&rows, "").run(&TEST).exits(2);
    let ran = ran.says("the assembler refuses `addd r9, r10`: invalid instruction mnemonic");
    let ran = ran.says("undefined symbol: elsewhere").says("neither came to its end nor trapped");
    assert_eq!(ran.with_status("tested"), "x.add64");
    assert_eq!(ran.with_status("failed"), "x.past x.returns x.unknown x.unlinked");
    assert_eq!(ran.with_status("different"), "x.idle");
}

#[test]
fn what_is_lacking_or_undescribed_is_listed_and_alone_is_no_pass() {
    let more = "needs = 'future'\n[features]\nfuture = 'ud2'\n";
    let folder =
        adders(&[("add64", "add {l}, {r}"), ("new", "ud2"), ("newer", "add {l}, {r}")], more);
    let ran =
        folder.run(&TEST).exits(0).says("1 tested, 2 lacking on this CPU, 18 with no description");
    let ran = ran.says("x.new (it raises SIGILL for all values), x.newer (it needs `future`)");
    let ran = ran.says("not tested, entries with no description: x.add32, x.addi32,");
    assert_eq!(ran.entries()["x.new"]["values"], 0);
    folder.finish(folder.job().args(TEST).arg("--strict")).exits(2).says("2 lacking");
    adders(&[("add64", "ud2")], "").run(&TEST).exits(2).says("no entry of `toy.model` was tested");
}

#[test]
fn a_runner_that_runs_nothing_is_an_error() {
    let folder = adders(&[("add64", "add {l}, {r}")], "");
    for (runner, words) in [
        ("true", "the runner wrote 0 bytes"),
        ("sh -c cat", "neither came to its end nor trapped"),
        ("false", "the runner exited with code 1"),
        ("no-such-runner", "no-such-runner"),
        (" ", "the runner is no command"),
    ] {
        let ran = folder.finish(folder.job().args(TEST).args(["--runner", runner]));
        assert_eq!(ran.exits(2).says(words).json["machine"]["test"], Value::Null);
    }
    let other = fs::read_to_string(folder.path("toy.toml")).unwrap().replace("x86-64", "aarch64");
    folder.write("toy.toml", &other);
    folder
        .run(&TEST)
        .exits(2)
        .says("this CPU is no aarch64: give a runner, such as `qemu-aarch64`");
}

#[test]
fn a_true_rule_is_refused_for_a_sort_or_an_immediate() {
    let folder = toy(&[]);
    let rule = |pattern: &str, guard: &str, replacement: &str| {
        format!("(rule (lower {pattern}) {guard} {replacement} (spec (= (result) (result))))\n")
    };
    let (rr, ri) = ("(add.i64 (reg.i64 x) (reg.i64 y))", "(add.i64 (reg.i64 x) (imm.i64 k))");
    let (lowest, field) =
        ("(if (= k -2147483648))", "(x.field (reg.i64 x) (imm.i64 k) (imm.i64 8))");
    let rules = [
        rule(ri, "(if (and (>= k 0) (<= k 2147483648)))", "(x.addi64 x k)"),
        rule(ri, lowest, "(x.addi64 (x.addi64 (x.addi64 x k) k) (- 0 k))"),
        rule(field, "(if (and (>= k 0) (<= k 57)))", "(x.field x k 8)"),
        rule(rr, "", "(x.add32 x y)"),
        rule("(x.add64 (reg.i64 x) (reg.i64 y))", "", "(x.addi64 x y)"),
        rule(ri, lowest, "(x.add64 x k)"),
        rule(ri, lowest, "(x.offset x k)"),
    ];
    folder.write("toy.rules", &rules.concat());
    let ran = folder.run(&HOLD).exits(1);
    assert_eq!(ran.each("verdict"), ["discharged"; 7]);
    assert_eq!(ran.not_held(), [["unencodable"; 3].as_slice(), &["wrong-sort"; 4]].concat());
    assert_eq!(ran.json["files"][0]["accepted"], false);
    ran.says("toy.rules:1:99: `x.addi64` cannot encode 2147483648, and the guard does not rule that out: it must meet `simm32`")
        .says("toy.rules:2:110: `x.addi64` cannot encode 2147483648")
        .says("`x.field` cannot encode 57 with 8")
        .says("`x.add32` takes an i32 register here, and this is an i64 register")
        .says("`x.addi64` takes an i64 constant here, and this is an i64 register")
        .says("`x.add64` takes an i64 register here, and this is an i64 constant")
        .says("`x.offset` is described only as a part of an instruction")
        .says("`toy.toml` refuses 7 rules");
}

#[test]
fn a_constant_or_a_register_of_another_class_is_refused() {
    let rows = [
        row("(x.pand l:i32x2 r:i32x2)", "l", "pand {l}, {r}"),
        row("(x.cmp l:i32 r:i32)", "flags", "cmp {l}, {r}"),
        row("(x.setl f:flags)", "i1", "setl {out}"),
        row("(x.nibble v:i32)", "v:i4", "nop"),
    ];
    let entries = "
        (semantics (reg.i32x2 r) r) (semantics (cast.i64 v) v)
        (semantics (and.i32x2 l r) (bvand l r)) (semantics (x.pand l r) (bvand l r))
        (semantics (overflows.i1 (l i32) (r i32)) (extract 0 0 (x.cmp l r)))
        (semantics (x.nibble v) (extract 3 0 v))";
    let and = "(and.i32x2 (reg.i32x2 a) (reg.i32x2 b))";
    let ran = described(
        &rows.concat(),
        entries,
        &[
            (and, "(x.pand a b)"),
            ("(x.setl (x.cmp (reg.i32 a) (reg.i32 b)))", "(x.setl (x.cmp a b))"),
            ("(imm.i64 k)", "k"),
            ("(x.sub64 (reg.i64 a) (reg.i64 a))", "0"),
            ("(add.i64 (imm.i64 a) (imm.i64 b))", "(+ a b)"),
            (&format!("(add.i64 (cast.i64 {and}) (reg.i64 c))"), "(x.add64 (x.pand a b) c)"),
            (&format!("(cast.i64 {and})"), "(x.pand a b)"),
            ("(add.i64 (cast.i64 (reg.i32x2 a)) (reg.i64 c))", "(x.add64 a c)"),
            ("(overflows.i1 (reg.i32 a) (reg.i32 b))", "(x.cmp a b)"),
            ("(x.setl (x.nibble (reg.i32 a)))", "(x.setl (x.nibble a))"),
        ],
    );
    let ran = ran.run(&HOLD).exits(1).says("2 held to it");
    assert_eq!(ran.not_held(), ["wrong-sort"; 8]);
    ran.says("this is a constant, and no instruction puts it in a register")
        .says("`x.add64` takes this in a general register, and this is in a vector register")
        .says("the pattern's value is in a general register, and this is in the flags")
        .says("`x.setl` takes this in the flags, and this is in a general register");
}

#[test]
fn a_result_must_have_the_zeros_that_its_readers_count_on() {
    let lines = [
        "zero-extended = { i1 = 8, i16 = 64, i32 = 64 }\n".into(),
        row("(x.zext v:i32)", "v:i64", "nop"),
        row("(x.byte v:i8)", "v", "nop"),
        "[[pseudo]]\nterm = '(x.low32 v:i64)'\nresult = 'i32'".into(),
    ];
    let entries = "(semantics (low.i32 (v i64)) (extract 31 0 v)) (semantics (x.byte v) v)
        (semantics (reg.i8 r) r) (semantics (low.i1 (v i8)) (extract 0 0 v))";
    let ran = described(
        &lines.concat(),
        entries,
        &[
            ("(low.i32 (x.zext (reg.i32 a)))", "(x.zext a)"),
            ("(low.i1 (reg.i8 a))", "(if (= a 1)) (x.byte a)"),
            ("(low.i32 (add.i64 (reg.i64 a) (reg.i64 b)))", "(x.add64 a b)"),
            ("(low.i32 (reg.i64 a))", "a"),
            ("(low.i1 (reg.i8 a))", "(x.byte a)"),
            ("(x.low32 (reg.i64 a))", "(x.low32 a)"),
        ],
    );
    let ran = ran.run(&HOLD).exits(1).says("2 held to it");
    assert_eq!(ran.not_held(), ["not-extended", "not-extended", "not-extended", "wrong-sort"]);
    ran.says("an i32 in a register has zeros up to 64 bits, and this can be 0x")
        .says("`x.low32` stands for no instruction, so nothing gives its i32 the zeros above it");

    let lines = format!("zero-extended = {{ i1 = 32 }}\n{}", lines[2]);
    described(&lines, entries, &[("(low.i1 (reg.i8 a))", "(if (= a 1)) (x.byte a)")])
        .run(&HOLD)
        .exits(1)
        .says("zeros up to 32 bits, and this i8 may have anything above 8 bits");
}

#[test]
fn memory_is_an_operand_and_an_access_that_is_not_taken_may_not_fault() {
    let entries = "
        (semantics (dword (p i64)) (concat (x.load16 (+ p 2)) (x.load16 p)))
        (semantics (x.below p k) (bit.i1 (bvsle (dword p) k)))
        (semantics (x.rem a p) (bvsrem a (dword p)) (traps (= (dword p) 0)))
        (widths (N 8 16)
          (semantics (x.loadN_if c d p) (ite (= c 0) d (x.load16 p)))
          (semantics (x.storeN_if c p v) (ite (= c 0) (mem) (store (mem) p v)))
          (semantics (x.partN c p) (ite (= c 0) (zero_extend 8 16 (select (mem) p)) (x.load16 p))))";
    let part = "movzx eax, byte ptr [{p}]; test {c}, {c}";
    let rows = [
        "[encodings]\nbig = '(and (>= n 128) (<= n 2147483647))'\n".into(),
        row("(x.below p:i64 k:i32:big)", "i1", "cmp dword ptr [{p}], {k}; setl {out}"),
        row(
            "(x.rem a:i32 (x.offset p:i64 k:i64:big))",
            "a",
            "mov eax, {a}; cdq; idiv dword ptr [{p} + {k}]; mov {a}, edx",
        ),
        // Each of 8 branches around its access, and each of 16 always makes it.
        row("(x.load8_if c:i8 d:i16 p:i64)", "d", "test {c}, {c}; je 1f; mov {d}, [{p}]; 1:"),
        row("(x.load16_if c:i16 d:i16 p:i64)", "d", "test {c}, {c}; cmovne {d}, [{p}]"),
        row("(x.store8_if c:i8 p:i64 v:i8)", "memory", "test {c}, {c}; je 1f; mov [{p}], {v}; 1:"),
        row(
            "(x.store16_if c:i16 p:i64 v:i8)",
            "memory",
            &format!("{part}; cmovne eax, {{v:32}}; mov [{{p}}], al"),
        ),
        row(
            "(x.part8 c:i8 p:i64)",
            "i16",
            &format!("{part}; je 1f; mov ax, [{{p}}]; 1: mov {{out}}, ax"),
        ),
        row(
            "(x.part16 c:i16 p:i64)",
            "i16",
            &format!("{part}; cmovne ax, [{{p}}]; mov {{out}}, ax"),
        ),
    ];
    let ran = described(&rows.concat(), entries, &[]).run(&TEST).exits(1);
    assert_eq!(ran.with_status("tested"), "x.add64 x.load8_if x.part8 x.store8_if");
    let different = "x.below x.load16_if x.offset x.part16 x.rem x.store16_if";
    assert_eq!(ran.with_status("different"), different);
    assert_eq!(ran.entries()["x.rem"]["difference"]["machine"], "a trap, SIGFPE");
    ran.says("unreadable memory = 0x3000010000");
}

#[test]
fn a_trap_that_reads_an_open_result_is_counted_and_a_nan_still_decides_it() {
    let entries = "(widths (N 1 2) (semantics (x.exactN (v f64)) (signed_from_float 64 32 v)
        (traps (not (fp.eq (float_from_signed 32 64 (signed_from_float 64 32 v)) v)))))";
    let compare = "cvttsd2si {out}, {v}; cvtsi2sd xmm7, {out}; ucomisd xmm7, {v}";
    let rows = [
        row("(x.exact1 v:f64)", "i32", &format!("{compare}; jp 2f; je 1f; 2: ud2; 1:")),
        row("(x.exact2 v:f64)", "i32", &format!("{compare}; je 1f; ud2; 1:")),
    ];
    let ran = described(&rows.concat(), entries, &[]).run(&TEST).exits(1);
    assert_eq!(ran.with_status("different"), "x.exact2");
    let right = ran.entries()["x.exact1"];
    assert!(right["status"] == "tested" && right["unspecified"].as_u64() > Some(0));
}

#[test]
fn each_difference_of_an_entry_is_shown() {
    let rows = |bits: [u32; 2]| {
        let form = |(size, from): (u32, u32)| {
            row(&format!("(x.shl l:i{size} r:i{size})"), "l", "mov ecx, {r:32}; shl {l}, cl")
                + &format!(
                    "known-difference = {{ when = '(bvuge r {from})', why = 'masks {size}' }}\n"
                )
        };
        String::from_iter([32, 64].into_iter().zip(bits).map(form))
    };
    for (bits, exit, others) in [([32, 64], 0, 1), ([33, 65], 1, 3)] {
        let ran = described(&rows(bits), "", &[]).run(&TEST).exits(exit);
        let ran = ran.says("known difference: masks 32").says("known difference: masks 64");
        let shown = ran.entries()["x.shl"]["other_differences"].as_array().unwrap();
        assert_eq!((shown.len(), &shown[others - 1]["known"]), (others, &"masks 64".into()));
        if exit == 1 {
            ran.says("\n  and (x.shl l:i64 r:i64), described at toy.toml:");
        }
    }
}

#[test]
fn the_description_says_which_variables_are_constants() {
    let guarded = ("(x.add64 x y)", "(if (= y 1)) (x.addi64 x y)");
    toy(&[guarded])
        .run(&HOLD)
        .exits(1)
        .says("takes an i64 constant here, and this is an i64 register");
    toy(&[guarded, ("constants = [\"imm.\"]", "")]).run(&HOLD).exits(0);
}

#[test]
fn an_immediate_may_suit_any_form_and_the_one_that_suits_none_is_named() {
    let wide = "[[instruction]]\nterm = '(x.addi64 l:i64 k:i64:high)'\nresult = 'l'\nasm = 'nop'\n[[pseudo]]";
    let forms = [("[[pseudo]]", wide), ("[encodings]", "[encodings]\nhigh = '(= n 0x100000000)'")];
    let guard = ("(= k (sign_extend 32 64 (extract 31 0 k)))", "(= k 0x100000000)");
    toy(&[forms[0], forms[1], guard]).run(&HOLD).exits(0);
    let twice = ("(x.addi64 x k)", "(x.addi64 (x.addi64 (x.addi64 x k) (+ k 1)) (- -1 k))");
    toy(&[forms[0], forms[1], guard, twice]).run(&HOLD).exits(1).says("cannot encode 4294967297,");
}

#[test]
fn the_json_has_the_keys_and_types_of_its_sample() {
    let edits = [
        ("(x.add64 x y)", "(x.add32 x y)"),
        (" (traps (= r 0) 1)", ""),
        ("addsd xmm6, xmm6", "ud2"),
    ];
    let fresh = toy(&edits).run(&TEST).exits(1).json;
    let sample: Value =
        serde_json::from_str(&fixture("formats/rule-results/version-1-with-machine.json")).unwrap();
    let layout = json_shape::Layout { maps: &["operands"], opaque: &[] };
    assert_eq!(layout.shape(&fresh["machine"]), layout.shape(&sample["machine"]));
    assert_eq!(fresh["machine"]["not_held"], sample["machine"]["not_held"]);
}

#[test]
fn a_rule_that_is_not_held_is_no_pass() {
    let ran =
        toy(&[("(x.add64 x y)", "(x.add64 x (add.i64 y (x.sub64 x x)))")]).run(&HOLD).exits(2);
    assert_eq!(ran.not_held(), ["undescribed"]);
    ran.says("toy.rules:1:60: `add.i64` has no description").says("1 not checked");
    let folder = adders(&[("add64", "nop")], "");
    let rule = "(rule (simplify (add.i64 (reg.i64 x) (imm.i64 k))) (x.addi64 x k) (spec (= x x)))";
    folder.write("toy.rules", rule);
    assert_eq!(folder.run(&HOLD).exits(2).not_held(), ["undescribed"]);
    let rule =
        "(rule (simplify (add.i64 (reg.i64 x) (reg.i64 x))) (bvor (x.add64 x x) 0) (spec (= x x)))";
    folder.write("toy.rules", rule);
    assert_eq!(folder.run(&HOLD).exits(2).not_held(), ["undescribed"]);
    let folder = toy(&[]);
    folder.run(&["--machine=toy.toml", "toy.rules:6"]).exits(1).says("no rule has an instruction");
    folder.write("toy.model", crate::support::MODEL);
    folder.run(&HOLD).exits(2).says("no model of these rules has an instruction of `toy.toml`");
    bare(folder.job().args(HOLD).args(["--json", "toy.toml"])).exits(2).says("will not write");
}

#[test]
fn a_wrong_description_is_refused_at_its_place() {
    let (asm, term) = ("\"mov {out:32}, {v}\"", "(x.zext v:i32)");
    let many = format!("N = [{}]", "32, ".repeat(20_001));
    let deep = format!("{}v:i32{}", "(x.zext ".repeat(17), ")".repeat(17));
    for (old, new, words) in [
        ("machine = 1", "machine = 2", "1:11: this program reads format 1, not 2"),
        ("x86-64", "z80", "2:16: unknown variant `z80`"),
        ("prefix = \"x.", "prefix = \"x64.", "3:10: no instruction begins with `x64.`"),
        ("\"imm.\"", "\"imm.\", \"imm_\"", "4:22: no entry of the model begins with `imm_`"),
        ("needs", "need", "unknown field `need`"),
        ("SIGFPE", "SIGINT", "6:15: expected one of SIGILL"),
        ("(< n 64)", "(bvult n 64)", "10:9: this is no test that a guard compiles to"),
        ("(< n 64))", "(< n 64)) (> n 0)", "10:9: expected one term"),
        ("N = [32, 64]", "N = [32, 64]\nM = [1]", "15:1: a family's columns have one length"),
        ("N = [32, 64]", "N = ['{N}']", "20:8: a column's value names that column"),
        ("N = [32, 64]", &many, "19:33: this is past the limit of 20000 forms"),
        (term, &deep, "past the limit of 16 levels"),
        (term, "(x.zext v)", "37:8: `v` is neither NAME:SORT nor NAME:SORT:ENCODING"),
        (term, "(x.zext v:u32)", "37:8: `u32` is none of"),
        (term, "(x.zext v:i32:small)", "37:8: `[encodings]` has no `small`"),
        (term, "(x.zext{M} v:i32)", "37:8: the row's `for` has no column `M`"),
        (term, "(x.sext v:i32)", "37:8: in `(x.sext v:i32)`: the model has no entry `x.sext`"),
        (term, "(x.zext v:i16)", "takes i32, but was given i16, at toy.model:11:23"),
        ("result = \"i64\"", "result = \"i32\"", "the term is i64, not i32"),
        ("(x.low32 v:i64)", term, "`x.zext` is an instruction in another row"),
        (asm, "'mov {w}, {v}'", "39:7: `w` is neither an operand nor a result"),
        (asm, "' ; '", "39:7: there is no instruction here"),
        (asm, "'1:'", "39:7: there is no instruction here"),
        (asm, "'# mov {out}, {v}'", "39:7: `asm` holds only instructions, and cannot have '#'"),
        (asm, "'nop /* '", "cannot have '/'"),
        (asm, "'nop; .if 0'", "`.if 0` is no instruction"),
        (asm, "'jmp .Ldone'", "`.ldone` would leave the instruction that is tested"),
        (asm, "'SYSCALL'", "`syscall` would leave"),
        (asm, "'1: jmp 1f'", "`1f` has no label after it"),
        (asm, "'jmp 1b; 1:'", "`1b` has no label before it"),
        (asm, "'again: nop'", "a label is a number"),
    ] {
        let ran = toy(&[(old, new)]).run(&HOLD).exits(2).says("toy.toml:").says(words);
        assert_eq!(ran.json["proofs_started"], 0);
    }
}

#[test]
fn a_description_may_be_saved_on_windows() {
    let folder = toy(&[]);
    let lines = fixture("formats/machine/version-1.toml").trim_end().replace('\n', "\r\n");
    folder.write("toy.toml", &format!("\u{feff}{lines}"));
    folder.run(&HOLD).exits(0).says("2 held to it");
}

#[test]
fn the_shipped_descriptions_open_and_ours_has_the_sorts_of_our_rules() {
    let specs = fixtures().join("../../specs");
    let [.., ours] = ["rucc-x86-64", "rucc-aarch64", "t27-aarch64"]
        .map(|name| Description::read(&specs.join(format!("machines/{name}.toml"))).unwrap());
    let model = Model::load(specs.join("rules/aarch64.model")).unwrap();
    ours.check(&model).unwrap();
    for rule in RuleFile::read(specs.join("rules/aarch64.rules")).unwrap().rules() {
        let fit = ours.hold(rule, &model).unwrap();
        assert!(matches!(fit, Fit::Sorted(_)), "{}: {fit:?}", rule.span());
    }
}

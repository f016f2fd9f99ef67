//! How literals get their widths, at a rule's own width and at a narrow one.

use rule_lang::{Format, Sort};

use crate::{bits, holds, read, read_at, refusal, value};

#[test]
fn a_number_parameter_takes_the_width_of_its_sibling() {
    let model =
        "(semantics (toy.ea b i s) (bvadd b (bvmul i s))) (semantics (f.i16 b) (extract 15 0 b))";
    let rule = read("(rule (lower (f.i16 (reg.i64 b))) (toy.ea b b 65536) (spec (= b b)))", model);
    assert_eq!(value(&rule, rule.replacement(), &[3]), bits(64, 3 + 3 * 65536));
    assert!(holds(&rule, rule.agreement(), &[3]), "a wider term agrees on the pattern's bits");
}

#[test]
fn a_variable_takes_the_nearest_declared_sort() {
    let model = "(semantics (put.i8 v p x q) (store (mem) p v)) (semantics (any x) x)
        (semantics (reg.f80 x) x) (semantics (reg.i16x4 x) x) (address 32)";
    let pattern = "(put.i8 (any v) (reg.i32 (any p)) (reg.f80 x) (reg.i16x4 q))";
    let rule = read(&format!("(rule (lower {pattern}) (mem) (spec (= v -128)))"), model);
    let sorts: Vec<Sort> = rule.terms().variables().iter().map(|it| it.sort()).collect();
    assert_eq!(
        sorts,
        [Sort::Bits(8), Sort::Bits(32), Sort::Float(Format::Extended), Sort::Bits(64)]
    );
}

#[test]
fn scaling() {
    let text = "(rule (lower (reg.i16 v)) (if (< v 256))
        (concat (zero_extend 16 32 (bvand v 31)) (extract 15 8 v) (select (mem) 0))
        (spec (= (zero_extend 1 2 (extract 0 0 v)) (extract 1 0 v))))";
    let rule = read_at(text, "", Some(4)).unwrap();
    let terms = rule.terms();
    assert_eq!((rule.width(), terms.address_bits(), terms.byte_bits()), (4, 16, 2));
    let rule_lang::Value::Bits(result) = value(&rule, rule.replacement(), &[0b1001]) else {
        panic!()
    };
    assert_eq!((result.width(), result.to_u128().unwrap() >> 2), (12, 0b00_0010_0110));
    assert!(holds(&rule, rule.guard().unwrap(), &[7]));
}

#[test]
fn a_narrow_width_hides_no_error_and_may_add_one() {
    let rule = |claim: &str| format!("(rule (lower (reg.i64 v)) v (spec {claim}))");
    let hidden = rule("(= (extract 0 0 v) (extract 7 0 v))");
    assert!(refusal(read_at(&hidden, "", Some(4))).contains("i1, i8"));
    let added = rule("(= (concat (extract 7 0 v) (extract 7 0 v)) (extract 15 0 v))");
    assert!(refusal(read_at(&added, "", Some(4))).contains("scaled to 4 bits"));
    for width in [0, 65] {
        assert!(refusal(read_at(&added, "", Some(width))).contains("cannot be narrowed"));
    }
}

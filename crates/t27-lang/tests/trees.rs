//! Checking a tree without its text: ids, context types and limits.

use std::collections::HashSet;

use t27_lang::ast::{Expr, ExprKind, Item, Module, NodeId, UnaryOp};
use t27_lang::stepwise::Checker;
use t27_lang::{CheckedModule, ErrorKind, IntType, Program, visit};

fn tree(items: &str) -> Module {
    Program::parse(&format!("module M; {items}")).unwrap().module().clone()
}

fn ids(module: &Module) -> Vec<NodeId> {
    let statements = visit::statements(module).into_iter().map(|stmt| stmt.id);
    statements.chain(visit::expressions(module).iter().map(|expr| expr.id)).collect()
}

#[test]
fn a_node_keeps_its_id_and_no_id_is_given_out_twice() {
    let mut module = tree("fn f(a: u8) { _ = a; _ = a + 1; }");
    let before = ids(&module);
    let body = module.items[0].body_mut().unwrap();
    body[1] = body[0].clone();
    let after = ids(CheckedModule::new(module).unwrap().module());
    // Two statements, and then their expressions.
    assert_eq!([after[0], after[2]], [before[0], before[2]]);
    let all: HashSet<_> =
        [&before[..], &[after[1], after[3], NodeId::NONE]].concat().into_iter().collect();
    assert_eq!(all.len(), before.len() + 3);
}

#[test]
fn a_literal_has_the_type_of_its_context() {
    for (body, expected) in [
        ("const c: ?i16 = 7;", "?i16"),
        ("_ = a + (7 - 1);", "u8"),
        ("_ = 7 < a;", "u8"),
        ("_ = a << 7;", "u8"),
        ("_ = 7 as i64;", "i64"),
        ("f(7);", "u8"),
        ("_ = S { x: 7 };", "i32"),
        ("const c: [8]u16 = [7; 8];", "u16"),
        ("const c: [8]u8 = [a; 8]; _ = c[7];", "usize"),
        ("const c: u32 = if (a == 0) 7 else 1;", "u32"),
        ("assert_eq(a, 7);", "u8"),
        ("const c = 7;", "untyped integer"),
    ] {
        let module = tree(&format!("struct S {{ x: i32 }} fn f(a: u8) {{ {body} }}"));
        let seven = visit::expressions(&module).into_iter().find(|it| it.kind == ExprKind::Int(7));
        assert_eq!(seven.unwrap().type_in_context().to_string(), expected, "{body}");
    }
}

#[test]
fn a_tree_is_refused_for_what_its_text_would_be() {
    let mut deep = tree("fn f(a: u8) { _ = a; }");
    visit::rewrite_expressions(&mut deep, &mut |expr| {
        *expr = (0..200).fold(expr.clone(), |inner, _| Expr::unary(inner, UnaryOp::BitNot));
    });
    let mut long = tree("test t { }");
    long.items = vec![long.items[0].clone(); 5000];
    let mut narrowed = tree("enum E(u16) { p = 300 }");
    let Item::Enum(declared) = &mut narrowed.items[0] else { panic!("no enum") };
    declared.tag = IntType::U8;
    for (module, kind) in
        [(deep, ErrorKind::Limit), (long, ErrorKind::Limit), (narrowed, ErrorKind::Invalid)]
    {
        assert_eq!(Program::from_module(&module).unwrap_err().kind(), kind);
        assert_eq!(CheckedModule::new(module).unwrap_err().kind(), kind);
    }
}

#[test]
fn a_scope_that_is_entered_step_by_step_hides_no_item() {
    let module = tree("fn f(f: u8) { _ = f; }");
    let function = module.functions().next().unwrap();
    let mut checker = Checker::default();
    checker.declare_function(function).unwrap();
    assert!(checker.enter_function(function).unwrap_err().message().contains("shadows"));
    assert!(checker.enter_block(true, function.parameters.first()).is_err());
    checker.function(&mut function.clone()).unwrap();
}

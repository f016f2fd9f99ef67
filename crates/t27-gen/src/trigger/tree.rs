//! A syntax tree as triggers see it: nodes that have tags and children, and nothing else.
//!
//! It is built from a checked expression, statement or item. A node's tags come from its kind, its
//! type, its known value and the data flow before it. Nodes lie in one vector in preorder, and the
//! vector is used again, because the filter builds a tree for every candidate of the generator.

use t27_lang::ast::{
    Binding, Expr, ExprKind, Field, Item, Iterable, Module, NodeId, Origin, Qualifier, Stmt,
    StmtKind, UnaryOp,
};
use t27_lang::{Access, Construct, Constructs, Line, Name, Program, TrapKind, Type, Value};

use super::flow::{Context, DataFlow, Locals, RESERVED, declared_type};
use super::tag::{Needs, Tag, Tags};
use super::values::Values;
use super::{rewrite, values};

/// The most iterations that a loop has when it is `few`: what an optimiser would unroll.
const FEW_ITERATIONS: i128 = 4;

#[derive(Debug, Default)]
pub(crate) struct Tree {
    /// In preorder, each with the size of its subtree.
    nodes: Vec<(Tags, usize)>,
    /// The line of each statement, and its index in `nodes`.
    statements: Vec<(Line, usize)>,
    /// The operations that t27c would hoist and the loops that it would unroll, likewise.
    rewritten: Vec<(NodeId, usize)>,
    tags: Tags,
}

/// A node, with all that is below it.
#[derive(Clone, Copy)]
pub(super) struct Node<'a>(&'a [(Tags, usize)]);

impl<'a> Node<'a> {
    fn first_of(entries: &'a [(Tags, usize)]) -> Option<Self> {
        entries.first().map(|(_, size)| Self(&entries[..*size]))
    }

    pub(super) fn tags(self) -> Tags {
        self.0[0].0
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || {
            Self::first_of(rest).inspect(|child| rest = &rest[child.0.len()..])
        })
    }

    pub(super) fn subtree(self) -> impl Iterator<Item = Self> {
        (0..self.0.len()).filter_map(move |start| Self::first_of(&self.0[start..]))
    }
}

fn of_type(ty: &Type) -> Tags {
    if ty.parts().is_empty() {
        return of_outer_type(ty);
    }
    let holds = |test: fn(&Type) -> bool| ty.parts().iter().any(|part| part.any(&test));
    (of_outer_type(ty).with(Tag::OfArray, holds(|it| matches!(it, Type::Array(..)))))
        .with(Tag::OfOptional, holds(|it| matches!(it, Type::Optional(_))))
        .with(Tag::OfPointer, holds(|it| matches!(it, Type::Pointer(..))))
        .with(Tag::OfSlice, holds(|it| matches!(it, Type::Slice(..))))
        .with(
            Tag::DoublePointer,
            ty.any(
                &|it| matches!(it, Type::Pointer(inner, _) if matches!(**inner, Type::Pointer(..))),
            ),
        )
        .with(Tag::OfTuple, holds(|it| matches!(it, Type::Tuple(_))))
}

fn of_outer_type(ty: &Type) -> Tags {
    match ty {
        Type::Int(int) => {
            Tags::from(*int)
                | Tag::Integer
                | if int.is_signed() { Tag::Signed } else { Tag::Unsigned }
        }
        Type::UntypedInt => Tags::from(Tag::Integer) | Tag::Untyped,
        Type::F64 => Tag::Float.into(),
        Type::UntypedFloat => Tags::from(Tag::Float) | Tag::Untyped,
        Type::Null => Tags::from(Tag::Optional) | Tag::Untyped,
        Type::Bool => Tag::Bool.into(),
        Type::Struct(_) => Tag::Struct.into(),
        Type::Enum(_) => Tag::Enum.into(),
        Type::Array(element, _) | Type::NamedArray(element, _) => {
            let optional = Constructs::of_type(element).contains(Construct::Optional);
            Tags::from(Tag::Array).with(Tag::OptionalElement, optional)
        }
        Type::Optional(payload) => {
            let inner = of_type(payload).has_all(Tag::OptionalElement);
            let of_struct = Constructs::of_type(payload).contains(Construct::Struct);
            (Tags::from(Tag::Optional).with(Tag::OptionalElement, inner))
                .with(Tag::OptionalStruct, of_struct)
        }
        Type::Void => Tag::Void.into(),
        Type::F32 => Tags::from(Tag::Float) | Tag::F32,
        Type::Pointer(_, access) => {
            Tags::from(Tag::Pointer).with(Tag::ReadOnly, *access == Access::Const)
        }
        Type::Slice(_, access) => (Tags::from(Tag::Slice).with(Tag::String, ty.is_string()))
            .with(Tag::ReadOnly, *access == Access::Const),
        Type::Tuple(_) => Tag::Tuple.into(),
        Type::Alias(_) if Constructs::of_type(ty).contains(Construct::String) => {
            of_type(&Type::string())
        }
        Type::Alias(_) => Tags::default(),
        _ => unreachable!(),
    }
}

fn of_value(value: &Value) -> Tags {
    let tags = Tags::from(Tag::Constant);
    match *value {
        Value::Int(int) => (tags.with(Tag::Zero, int == 0).with(Tag::Negative, int < 0))
            .with(Tag::PowerOfTwo, int > 1 && int.count_ones() == 1)
            .with(Tag::Large, i32::try_from(int).is_err())
            .with(Tag::Huge, i64::try_from(int).is_err()),
        Value::Float(float) => {
            tags.with(Tag::Zero, float == 0.0).with(Tag::Negative, float.is_sign_negative())
        }
        Value::Void
        | Value::Bool(_)
        | Value::Variant(_)
        | Value::Null
        | Value::Array(_)
        | Value::Struct(_) => tags,
        Value::Huge(_) | Value::Undefined | Value::Pointer(_) | Value::Slice(_) => tags,
        _ => unreachable!(),
    }
}

fn of_binding(binding: Binding) -> Tags {
    let origin = match binding.origin {
        Origin::Global => Tag::Global,
        Origin::Parameter => Tag::Parameter,
        Origin::Capture => Tag::Capture,
        Origin::Local => Tag::Local,
        _ => unreachable!(),
    };
    Tags::from(origin).with(Tag::Mutable, binding.mutable).with(Tag::Annotated, binding.annotated)
}

fn of_trap(kind: TrapKind) -> Option<Tag> {
    Some(match kind {
        TrapKind::Overflow => Tag::TrapsOverflow,
        TrapKind::DivisionByZero => Tag::TrapsDivisionByZero,
        TrapKind::ShiftAmount => Tag::TrapsShiftAmount,
        TrapKind::CastRange => Tag::TrapsCastRange,
        TrapKind::FloatRange => Tag::TrapsFloatRange,
        TrapKind::IndexBounds => Tag::TrapsIndexBounds,
        TrapKind::NullUnwrap => Tag::TrapsNullUnwrap,
        TrapKind::Assert => Tag::TrapsAssert,
        // It happens in no statement. Its function has the construct of this name.
        TrapKind::MissingReturn => return None,
        TrapKind::EnumValue => Tag::TrapsEnumValue,
        TrapKind::ForLength => Tag::TrapsForLength,
        _ => unreachable!(),
    })
}

/// The tags of a name by its spelling. A field has to share its name with another to be a namesake.
fn of_name(name: &Name, is_field: bool, fields: &[Name]) -> Tags {
    let namesakes = fields.iter().filter(|field| *field == name).count();
    (Tags::default().with(Tag::Namesake, namesakes > is_field.into()))
        .with(Tag::Reserved, RESERVED.contains(&name.as_str()))
        .with(Tag::NamedMatch, name.as_str() == "match")
}

fn of_run(operation: &Expr, context: Context<'_>) -> Tags {
    context.values.tags(operation).fold(Tags::default(), |tags, tag| tags | tag)
}

fn of_expr(expr: &Expr, context: Context<'_>) -> Tags {
    let Context { flow, fields, .. } = context;
    let own = match &expr.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_) | ExprKind::Null => {
            let no_point = matches!(expr.kind, ExprKind::Int(_)) && expr.ty().is_float();
            Tags::from(Tag::Literal).with(Tag::NoPoint, no_point)
        }
        ExprKind::Name(name) => (of_name(name, false, fields) | Tag::Name)
            .with(Tag::Target, context.target == Some(name))
            .with(Tag::BoundToLiteral, flow.is_bound_to_literal(name))
            .with(Tag::Aliased, flow.aliased.contains(name))
            .with(Tag::Copy, flow.is_copy(name))
            .with(Tag::Stale, flow.copies.is_stale(name))
            .with(Tag::NeverRead, flow.never_read.contains(name)),
        ExprKind::Variant(qualifier, name) => (of_name(name, false, &[]) | Tag::Variant)
            .with(Tag::Inferred, *qualifier == Qualifier::Inferred),
        ExprKind::Unary(op, _) => {
            let operator = match op {
                UnaryOp::Neg => Tag::Neg,
                UnaryOp::Not => Tag::Not,
                UnaryOp::BitNot => Tag::BitNot,
                _ => unreachable!(),
            };
            Tags::from(operator) | Tag::Unary
        }
        ExprKind::Binary(op, ..) => {
            (of_run(expr, context) | *op | Tag::Binary).with(Tag::Repeated, flow.is_repeated(expr))
        }
        ExprKind::Cast(..) => of_run(expr, context) | Tag::As,
        ExprKind::Call(name, _) => of_name(name, false, &[]),
        ExprKind::Field(_, name) => of_name(name, true, fields) | Tag::Field,
        ExprKind::Index(..) => Tag::Index.into(),
        ExprKind::Switch(..) => Tag::Switch.into(),
        ExprKind::Struct(..) => Tag::StructLiteral.into(),
        ExprKind::Array(written, elements) => (Tags::from(Tag::ArrayLiteral))
            .with(Tag::Annotated, written.is_some())
            .with(Tag::Single, elements.len() == 1),
        // Each of these is tagged by its construct alone.
        ExprKind::BitCast(_) | ExprKind::Unwrap(_) | ExprKind::If(..) | ExprKind::Repeat(..) => {
            Tags::default()
        }
        ExprKind::String(text) => Tags::from(Tag::StringLiteral)
            .with(Tag::Empty, text.is_empty())
            .with(Tag::Digits, text.parse::<i64>().is_ok()),
        ExprKind::Tuple(_) => Tag::TupleLiteral.into(),
        ExprKind::Builtin(..) => of_run(expr, context) | Tag::Builtin,
        ExprKind::Suffixed(..)
        | ExprKind::Undefined
        | ExprKind::AddressOf(_)
        | ExprKind::Deref(_)
        | ExprKind::Slice(..)
        | ExprKind::Power(..) => Tags::default(),
        _ => unreachable!(),
    };
    let wrapped = expr.facts.uses.contains(Construct::Optional)
        && !Constructs::of_type(expr.ty()).contains(Construct::Optional);
    (own.with(Tag::Wrapped, wrapped) | expr.facts.uses | expr.spelling | of_type(expr.ty()))
        .with(Tag::Indirect, expr.is_indirect())
        .with(Tag::TopLevel, context.top_level)
        | expr.facts.known.as_ref().map(of_value).unwrap_or_default()
        | expr.facts.binding.map(of_binding).unwrap_or_default()
}

/// Whether an integer operation has an operator that is checked.
fn can_trap(expr: &Expr) -> bool {
    use t27_lang::ast::BinaryOp::{Add, Div, Mul, Rem, Shl, Shr, Sub};
    expr.any(&mut |it| {
        matches!(it.kind, ExprKind::Binary(Add | Sub | Mul | Div | Rem | Shl | Shr, ..))
            && it.ty().is_integer()
    })
}

fn of_declaration(mutable: bool, ty: Option<&Type>, value: &Expr) -> Tags {
    of_type(declared_type(value)).with(Tag::Mutable, mutable).with(Tag::Annotated, ty.is_some())
}

fn of_stmt(stmt: &Stmt, context: Context<'_>) -> Tags {
    let names = || {
        let all = stmt.declared().iter().chain(stmt.captures());
        all.fold(Tags::default(), |tags, name| tags | of_name(name, false, context.fields))
    };
    let own = match &stmt.kind {
        StmtKind::Let { name, mutable, ty, value } => {
            (of_declaration(*mutable, ty.as_ref(), value) | of_name(name, false, context.fields))
                .with(Tag::NeverRead, context.flow.never_read.contains(name))
                | Tag::Let
        }
        StmtKind::Assign { target, op, .. } => {
            of_type(target.ty())
                | op.map(|op| of_run(target, context) | op).unwrap_or_default()
                | Tag::Assign
        }
        StmtKind::For { capture, over, .. } => {
            let bound = |expr: &Expr| expr.facts.known.as_ref().and_then(Value::as_int);
            let iterations = match over {
                Iterable::Range(start, end, _) => bound(end).zip(bound(start)).map(|(e, s)| e - s),
                Iterable::Array(_) => None,
                _ => unreachable!(),
            };
            (of_name(capture, false, context.fields) | Tag::For)
                .with(
                    Tag::Few,
                    iterations.is_some_and(|iterations| (1..=FEW_ITERATIONS).contains(&iterations)),
                )
                .with(Tag::Single, iterations == Some(1))
        }
        StmtKind::Return(_) => Tag::Return.into(),
        StmtKind::AssertEq(..) => Tag::AssertEq.into(),
        StmtKind::If { .. }
        | StmtKind::While { .. }
        | StmtKind::Break
        | StmtKind::Continue
        | StmtKind::Call(_)
        | StmtKind::Discard(_)
        | StmtKind::Assert(_) => Tags::default(),
        StmtKind::Destructure { mutable, .. } => names().with(Tag::Mutable, *mutable),
        StmtKind::ForEach { .. } => names() | Tag::For,
        StmtKind::Defer(_) | StmtKind::Panic(_) => Tags::default(),
        _ => unreachable!(),
    };
    (own | stmt.uses | stmt.spelling)
        .with(Tag::TopLevel, context.top_level)
        .with(Tag::Diverges, stmt.diverges())
}

impl Tree {
    pub(super) fn of_module(module: &Module) -> Self {
        Self::of_run(module, Values::NONE)
    }

    fn of_run(module: &Module, values: &Values) -> Self {
        let structs = module.items.iter().filter_map(|item| {
            if let Item::Struct(declared) = item { Some(&declared.fields) } else { None }
        });
        let fields: Vec<_> = structs.flatten().map(|field| field.name.clone()).collect();
        let mut tree = Self::default();
        module.items.iter().for_each(|item| tree.add_item(item, &fields, values));
        tree
    }

    /// The tree of a whole program, which is run and rewritten as far as these `needs` ask.
    pub(crate) fn of_program(program: &Program, needs: Needs) -> Self {
        let module = program.module();
        let (traps, values) = match needs.traps || needs.values {
            true => values::run(module, needs.values),
            false => Default::default(),
        };
        let mut tree = Self::of_run(module, &values);
        traps.iter().for_each(|trap| tree.mark_trap(trap.kind, Some(trap.line)));
        for (id, index) in std::mem::take(&mut tree.rewritten) {
            let own = &mut tree.nodes[index].0;
            *own = match own.has_all(Tag::For) {
                true => own.with(
                    Tag::InvalidIfUnrolled,
                    needs.unrolling && rewrite::is_invalid_if_unrolled(module, id),
                ),
                false => own.with(
                    Tag::TrapsIfHoisted,
                    needs.hoisting && rewrite::traps_if_hoisted(module, id),
                ),
            };
            tree.tags |= *own;
        }
        tree
    }

    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.statements.clear();
        self.rewritten.clear();
        self.tags = Tags::default();
    }

    /// Tags the statements on `line`, or else the first statement, as ending the run in a trap.
    pub(crate) fn mark_trap(&mut self, kind: TrapKind, line: Option<Line>) {
        let Some(tag) = of_trap(kind).map(|tag| Tags::from(tag) | Tag::Traps) else { return };
        self.tags |= tag;
        for &(at, index) in &self.statements {
            if line.map_or(index == 0, |line| line == at) {
                self.nodes[index].0 |= tag;
            }
        }
    }

    /// The tags of all its nodes together.
    pub(super) fn tags(&self) -> Tags {
        self.tags
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        Node(&self.nodes).subtree()
    }

    fn add(&mut self, tags: Tags, add_children: impl FnOnce(&mut Self)) {
        let start = self.nodes.len();
        self.nodes.push((tags, 1));
        self.tags |= tags;
        add_children(self);
        self.nodes[start].1 = self.nodes.len() - start;
    }

    pub(crate) fn add_expr(&mut self, expr: &Expr, context: Context<'_>) {
        let tags = of_expr(expr, context);
        if tags.has_all(Tag::Repeated) && can_trap(expr) {
            self.rewritten.push((expr.id, self.nodes.len()));
        }
        self.add(tags, |tree| {
            expr.children().for_each(|child| tree.add_expr(child, context));
        });
    }

    /// Adds the statement that follows those which `context.flow` has noted.
    pub(crate) fn add_stmt(&mut self, stmt: &Stmt, context: Context<'_>) {
        // What the open blocks around a nested statement have done is not in the flow yet.
        let mut locals =
            if context.top_level { context.flow.locals.clone() } else { Locals::default() };
        if !context.flow.copies.has_fresh() {
            return self.add_nested(stmt, context, &mut locals);
        }
        let mut flow = context.flow.clone();
        flow.copies.note_stores(stmt);
        self.add_nested(stmt, Context { flow: &flow, ..context }, &mut locals);
    }

    fn add_nested(&mut self, stmt: &Stmt, context: Context<'_>, locals: &mut Locals) {
        self.statements.push((stmt.position.line, self.nodes.len()));
        let tags = of_stmt(stmt, context) | locals.tags_of(stmt);
        if tags.has_all(Tags::from(Tag::Few) | Tag::TopLevel | Constructs::from(Construct::ForIn)) {
            self.rewritten.push((stmt.id, self.nodes.len()));
        }
        locals.pass(stmt, &context.flow.never_read);
        let target = stmt.assigned();
        let inner = Context { top_level: false, ..context };
        self.add(tags, |tree| {
            stmt.expressions().for_each(|expr| tree.add_expr(expr, Context { target, ..context }));
            stmt.blocks().for_each(|block| tree.add_block(block, inner, locals));
            if let Some(joined) = stmt.joined() {
                tree.add_nested(joined, inner, locals);
            }
        });
    }

    fn add_block(&mut self, body: &[Stmt], context: Context<'_>, locals: &mut Locals) {
        let tags = (Tags::from(Tag::Block).with(Tag::Empty, body.is_empty()))
            .with(Tag::Diverges, body.last().is_some_and(Stmt::diverges));
        self.add(tags, |tree| body.iter().for_each(|stmt| tree.add_nested(stmt, context, locals)));
    }

    fn add_members(&mut self, members: &[Field], kind: Tag, fields: &[Name]) {
        let flow = DataFlow::default();
        let context = Context::new(&flow, fields, false, Values::NONE);
        for Field { name, ty, default, .. } in members {
            let tags = of_type(ty) | Constructs::of_type(ty) | Tag::Declaration | kind;
            self.add(tags | of_name(name, kind == Tag::Field, fields), |tree| {
                default.iter().for_each(|default| tree.add_expr(default, context));
            });
        }
    }

    fn add_body(&mut self, item: &Item, fields: &[Name], values: &Values) {
        let mut flow = DataFlow::entering(item);
        let top_level = matches!(item, Item::Function(_));
        self.add(Tags::from(Tag::Block).with(Tag::Empty, item.body().is_empty()), |tree| {
            for stmt in item.body() {
                tree.add_stmt(stmt, Context::new(&flow, fields, top_level, values));
                if top_level {
                    flow.note(stmt);
                }
            }
        });
    }

    pub(crate) fn add_item(&mut self, item: &Item, fields: &[Name], values: &Values) {
        let tags = of_name(item.name(), false, fields) | Tag::Declaration | item.spelling();
        match item {
            Item::Struct(declared) => self.add(tags | Tag::Struct, |tree| {
                tree.add_members(&declared.fields, Tag::Field, fields);
            }),
            Item::Enum(declared) => {
                self.add(tags | Tag::Enum | declared.tag | item.constructs(), |tree| {
                    for name in &declared.variants {
                        tree.add(
                            of_name(name, false, &[]) | Tag::Declaration | Tag::Variant,
                            |_| {},
                        );
                    }
                })
            }
            Item::Global(global) => {
                let own = of_declaration(global.mutable, global.ty.as_ref(), &global.value);
                let flow = DataFlow::default();
                let context = Context::new(&flow, fields, false, Values::NONE);
                self.add(tags | own | Tag::Global, |tree| tree.add_expr(&global.value, context));
            }
            Item::Function(function) => {
                self.add(
                    tags | of_type(&function.result) | function.uses | Tag::Function,
                    |tree| {
                        tree.add_body(item, fields, values);
                        tree.add_members(&function.parameters, Tag::Parameter, fields);
                    },
                );
            }
            Item::Test(test) => {
                let tags = Tags::from(Tag::Test) | Constructs::of_test(test) | test.spelling;
                self.add(tags, |tree| tree.add_body(item, fields, values));
            }
            Item::Alias(alias) => self.add(
                tags | of_type(&alias.ty)
                    | Constructs::of_type(&alias.ty)
                    | Constructs::from(Construct::Alias),
                |_| {},
            ),
            Item::Invariant(_) => self.add(Constructs::from(Construct::Invariant).into(), |tree| {
                tree.add_body(item, fields, values)
            }),
            Item::Bench(_) => self.add(Constructs::from(Construct::Bench).into(), |tree| {
                tree.add_body(item, fields, values)
            }),
            _ => unreachable!(),
        }
    }
}

//! The other ways to write a node. A spelling changes the text that a compiler reads, and never
//! what it means.
//!
//! Each node has the set of spellings that it is written with. The parser fills that in, and the
//! printer follows those that fit the node, so an edit that makes one unfit does no harm.

use crate::ast::{Arm, BinaryOp, Expr, ExprKind, Item, Iterable, Pattern, Stmt, StmtKind, Test};
use crate::construct::{Construct, Constructs};
use crate::rule::Rule;

impl Constructs {
    /// The constructs that are only another way to write something.
    pub fn spellings() -> Self {
        Construct::ALL.iter().copied().filter(|it| it.rule() == Rule::Spelling).collect()
    }
}

/// How an operand stands beside its operator.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Parentheses {
    Never,
    /// The rules do not need them, but C, Zig and Rust do not all agree.
    Usual,
    Needed,
}

pub(crate) fn parentheses(operand: &Expr, parent: BinaryOp, is_left: bool) -> Parentheses {
    let (level, additive) = (parent.precedence(), BinaryOp::Add.precedence());
    match &operand.kind {
        ExprKind::Binary(op, ..) => {
            let chains = is_left && !op.is_comparison();
            match op.precedence() + u8::from(chains) > level {
                true if level == additive => Parentheses::Never,
                true => Parentheses::Usual,
                false => Parentheses::Needed,
            }
        }
        ExprKind::Unary(..) | ExprKind::Cast(..) => Parentheses::Usual,
        ExprKind::If(..)
        | ExprKind::Power(..)
        | ExprKind::AddressOf(_)
        | ExprKind::Switch(..)
        | ExprKind::Struct(..)
        | ExprKind::Array(..)
        | ExprKind::Repeat(..) => Parentheses::Needed,
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Bool(_)
        | ExprKind::Null
        | ExprKind::Name(_)
        | ExprKind::Variant(..)
        | ExprKind::BitCast(_)
        | ExprKind::Call(..)
        | ExprKind::Field(..)
        | ExprKind::Index(..)
        | ExprKind::Unwrap(_)
        | ExprKind::String(_)
        | ExprKind::Suffixed(..)
        | ExprKind::Undefined
        | ExprKind::Deref(_)
        | ExprKind::Slice(..)
        | ExprKind::Tuple(_)
        | ExprKind::Builtin(..) => Parentheses::Never,
    }
}

/// Whether it has braces or brackets of its own, or reaches as far to the right as it can.
fn has_brackets(expr: &Expr) -> bool {
    use ExprKind::{Array, If, Repeat, Struct, Switch};
    matches!(expr.kind, If(..) | Switch(..) | Struct(..) | Array(..) | Repeat(..))
}

/// Whether it can follow a keyword, or stand before a block, with nothing around it.
fn stands_bare(expr: &Expr) -> bool {
    !expr.any(&mut has_brackets)
        && expr.to_string().starts_with(|c: char| c.is_ascii_alphanumeric() || c == '!')
}

/// Whether it is written `(a) == b`, which can stand before a block too.
fn compares_a_group(expr: &Expr) -> bool {
    let ExprKind::Binary(op, left, _) = &expr.kind else { return false };
    op.is_comparison()
        && parentheses(left, *op, true) == Parentheses::Usual
        && !expr.spelling.contains(Construct::FewParentheses)
        && !expr.any(&mut has_brackets)
}

/// The characters that are written with a backslash, each with the letter after that.
pub(crate) const ESCAPES: [(char, char); 5] =
    [('\n', 'n'), ('\t', 't'), ('\\', '\\'), ('\r', 'r'), ('\'', '\'')];

/// The same for a string, where t27c reads no others.
pub(crate) const STRING_ESCAPES: [(char, char); 4] =
    [('\n', 'n'), ('\t', 't'), ('\\', '\\'), ('"', '"')];

pub(crate) fn is_letter(value: i128) -> bool {
    u8::try_from(value).is_ok_and(|byte| byte.is_ascii_alphanumeric())
}

fn of_integer(value: i128) -> Constructs {
    let is_character = matches!(value, 9 | 10 | 13 | 32..=126);
    (Constructs::from(Construct::HexLiteral) | Construct::BinaryLiteral)
        .with(Construct::DigitGroups, value.unsigned_abs() >= 1000)
        .with(Construct::CharLiteral, is_letter(value))
        .with(Construct::CharEscape, is_character && !is_letter(value))
}

/// Those of `wanted` that an integer is written with: it has only one base.
pub(crate) fn integer_as_written(value: i128, wanted: Constructs) -> Constructs {
    const BASES: [Construct; 4] = [
        Construct::CharLiteral,
        Construct::CharEscape,
        Construct::HexLiteral,
        Construct::BinaryLiteral,
    ];
    let fit = of_integer(value) & wanted;
    let base: Constructs = BASES.into_iter().filter(|base| fit.contains(*base)).take(1).collect();
    base.with(Construct::DigitGroups, fit.contains(Construct::DigitGroups))
}

/// The spellings that a literal with a suffix can have.
pub(crate) const BEFORE_SUFFIX: &[Construct] =
    &[Construct::HexLiteral, Construct::BinaryLiteral, Construct::DigitGroups];

impl Expr {
    /// Those of `wanted` that it can be written with.
    pub(crate) fn fitting(&self, wanted: Constructs) -> Constructs {
        let none = Constructs::default();
        if wanted.is_empty() {
            return none;
        }
        let fit = match &self.kind {
            ExprKind::Int(value) => of_integer(*value),
            ExprKind::Binary(op, left, right) => {
                let usual = |side, is_left| parentheses(side, *op, is_left) == Parentheses::Usual;
                none.with(Construct::SymbolicLogic, op.is_logical())
                    .with(Construct::FewParentheses, usual(left, true) || usual(right, false))
            }
            ExprKind::Cast(inner, _) => {
                none.with(Construct::FewParentheses, matches!(inner.kind, ExprKind::Cast(..)))
            }
            ExprKind::If(..) => Construct::BracedBranches.into(),
            ExprKind::Struct(_, fields) if !fields.is_empty() => {
                none | Construct::DottedFields | Construct::TrailingComma
            }
            ExprKind::Call(_, all) => none.with(Construct::TrailingComma, !all.is_empty()),
            ExprKind::Array(ty, all) => none
                .with(Construct::TrailingComma, !all.is_empty())
                .with(Construct::SizedArray, ty.is_some()),
            ExprKind::Switch(_, arms) => {
                let has_letter =
                    |arm: &Arm| matches!(arm.pattern, Pattern::Int(it) if is_letter(it));
                none.with(Construct::CharLabel, arms.iter().any(has_letter))
            }
            ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Name(_)
            | ExprKind::Variant(..)
            | ExprKind::Unary(..)
            | ExprKind::BitCast(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Unwrap(_)
            | ExprKind::Struct(..)
            | ExprKind::Repeat(..)
            | ExprKind::String(_)
            | ExprKind::Suffixed(..)
            | ExprKind::Undefined
            | ExprKind::AddressOf(_)
            | ExprKind::Deref(_)
            | ExprKind::Slice(..)
            | ExprKind::Tuple(_)
            | ExprKind::Power(..)
            | ExprKind::Builtin(..) => none,
        };
        fit & wanted
    }

    fn respell(&mut self, wanted: Constructs, visit: &mut impl FnMut(&mut Constructs, Constructs)) {
        let inner = if matches!(self.kind, ExprKind::Suffixed(..)) {
            BEFORE_SUFFIX.iter().copied().collect::<Constructs>() & wanted
        } else {
            wanted
        };
        self.children_mut().for_each(|child| child.respell(inner, visit));
        let fitting = self.fitting(wanted);
        visit(&mut self.spelling, fitting);
    }
}

/// Where a statement stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    /// It is a loop's step, what a `defer` defers, or the `if` of an `else if`.
    Joined,
    OnItsLine,
    /// It is the last of a function's body, or of a branch of an `if` and `else` that is.
    Tail,
    /// It is directly in a test, where `try` can stand.
    InTest,
    /// It is a `given` or a `then`.
    Clause,
}

impl Standing {
    /// Of a statement in a block whose statements stand as `self`, or end in a tail.
    pub(crate) fn at(self, index: usize, length: usize) -> Self {
        if self == Self::Tail && index + 1 < length { Self::OnItsLine } else { self }
    }

    /// Of the branches of an `if` that stands as `self`, and has this `else` and these spellings.
    pub(crate) fn of_branches(self, otherwise: &[Stmt], spelling: Constructs) -> Self {
        let has_two_blocks = !otherwise.is_empty() && !spelling.contains(Construct::BareBranch);
        if self == Self::Tail && has_two_blocks { self } else { Self::OnItsLine }
    }
}

impl Test {
    /// Whether it can be written as clauses.
    fn has_clauses(&self) -> bool {
        let is_clause = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::Let { mutable: false, .. } | StmtKind::Assert(_))
        };
        !self.body.is_empty() && self.body.iter().all(is_clause)
    }

    pub(crate) fn standing(&self) -> Standing {
        let as_clauses = self.spelling.contains(Construct::Clauses) && self.has_clauses();
        if as_clauses { Standing::Clause } else { Standing::InTest }
    }
}

impl Stmt {
    /// Those of `wanted` that it can be written with.
    pub(crate) fn fitting(&self, wanted: Constructs, standing: Standing) -> Constructs {
        let none = Constructs::default();
        let bare =
            |spelling, expr| none.with(spelling, wanted.contains(spelling) && stands_bare(expr));
        let in_test = none.with(Construct::StdTesting, standing == Standing::InTest);
        let fit = match &self.kind {
            _ if standing == Standing::Clause => return none,
            StmtKind::Let { mutable, ty, value, .. } => {
                let is_bare = *mutable && ty.is_some() && value.kind == ExprKind::Undefined;
                Constructs::from(Construct::LetKeyword).with(Construct::NoInitialiser, is_bare)
            }
            StmtKind::Discard(_) => Construct::DeclaredDiscard.into(),
            StmtKind::Assert(condition) => {
                // An assertion has only one form.
                let as_invariant = wanted.contains(Construct::InvariantAssert)
                    && !condition.any(&mut has_brackets);
                let forms = [in_test & wanted, none.with(Construct::InvariantAssert, as_invariant)];
                let other = forms.into_iter().find(|form| !form.is_empty());
                other.unwrap_or_else(|| bare(Construct::BareAssert, condition))
            }
            StmtKind::AssertEq(..) => in_test,
            StmtKind::If { capture: None, then, otherwise, .. }
                if wanted.contains(Construct::BareBranch)
                    && (otherwise.is_empty() && is_one_jump(then)
                        || is_one_store_or_jump(otherwise)) =>
            {
                Construct::BareBranch.into()
            }
            StmtKind::If { condition, capture: None, .. }
            | StmtKind::While { condition, step: None, .. } => {
                bare(Construct::BareCondition, condition)
                    | none.with(Construct::BareCondition, compares_a_group(condition))
            }
            StmtKind::For { over: Iterable::Array(array), .. } => {
                bare(Construct::ForInArray, array)
            }
            StmtKind::For { over: Iterable::Range(_, end, _), .. } => {
                none.with(Construct::InclusiveRange, matches!(end.kind, ExprKind::Int(1..)))
            }
            StmtKind::Return(Some(value)) if standing == Standing::Tail => {
                bare(Construct::TailExpression, value)
            }
            StmtKind::Assign { .. }
            | StmtKind::If { .. }
            | StmtKind::While { .. }
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Return(_)
            | StmtKind::Call(_)
            | StmtKind::Destructure { .. }
            | StmtKind::ForEach { .. }
            | StmtKind::Defer(_)
            | StmtKind::Panic(_) => none,
        };
        let starts_line = standing != Standing::Joined;
        fit.with(Construct::LineComment, starts_line).with(Construct::BlockComment, starts_line)
            & wanted
    }

    fn respell(
        &mut self,
        wanted: Constructs,
        standing: Standing,
        visit: &mut impl FnMut(&mut Constructs, Constructs),
    ) {
        self.expressions_mut().for_each(|expr| expr.respell(wanted, visit));
        let fitting = self.fitting(wanted, standing);
        visit(&mut self.spelling, fitting);
        let spelling = self.fitting(self.spelling, standing);
        if let StmtKind::If { then, otherwise, .. } = &mut self.kind {
            let inner = standing.of_branches(otherwise, spelling);
            let last = if else_if(otherwise).is_some() { Standing::Joined } else { inner };
            for (block, standing) in [(then, inner), (otherwise, last)] {
                let length = block.len();
                for (index, child) in block.iter_mut().enumerate() {
                    child.respell(wanted, standing.at(index, length), visit);
                }
            }
            return;
        }
        let has_joined = self.joined().is_some();
        for (index, child) in self.children_mut().enumerate() {
            let standing =
                if has_joined && index == 0 { Standing::Joined } else { Standing::OnItsLine };
            child.respell(wanted, standing, visit);
        }
    }
}

/// Whether a block is one statement that can follow `else`.
fn is_one_store_or_jump(block: &[Stmt]) -> bool {
    matches!(block, [Stmt { kind: StmtKind::Assign { .. }, .. }]) || is_one_jump(block)
}

/// Whether a block is one statement that starts with a keyword, and so can follow a condition.
fn is_one_jump(block: &[Stmt]) -> bool {
    matches!(block, [Stmt { kind: StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue, .. }])
}

/// The `if` that is all of an `else` block.
pub(crate) fn else_if(otherwise: &[Stmt]) -> Option<&Stmt> {
    match otherwise {
        [only @ Stmt { kind: StmtKind::If { .. }, .. }] => Some(only),
        _ => None,
    }
}

impl Item {
    /// The spellings that its own head is written with.
    pub fn spelling(&self) -> Constructs {
        match self {
            Self::Struct(declared) => declared.spelling,
            Self::Enum(declared) => {
                declared.spelling.with(Construct::EnumValues, declared.is_numbered())
            }
            Self::Global(global) => global.spelling,
            Self::Function(function) => function.spelling,
            Self::Test(test) => test.spelling,
            Self::Alias(_) | Self::Invariant(_) | Self::Bench(_) => Constructs::default(),
        }
    }

    /// How the statements of its body stand.
    pub(crate) fn standing(&self) -> Standing {
        match self {
            Self::Function(_) => Standing::Tail,
            Self::Test(test) => test.standing(),
            Self::Struct(_)
            | Self::Enum(_)
            | Self::Global(_)
            | Self::Alias(_)
            | Self::Invariant(_)
            | Self::Bench(_) => Standing::OnItsLine,
        }
    }

    /// The spellings of its head, to change them, and all that it can have.
    pub(crate) fn head_spelling(&mut self) -> Option<(&mut Constructs, Constructs)> {
        use Construct::{ConstStruct, EnumKeyword, EnumValues, Public, ShortSignature};
        let (own, fitting): (_, &[Construct]) = match self {
            Self::Struct(declared) => (&mut declared.spelling, &[ConstStruct]),
            Self::Enum(declared) => (&mut declared.spelling, &[EnumKeyword, EnumValues]),
            Self::Function(function) => (&mut function.spelling, &[Public, ShortSignature]),
            Self::Global(global) => (&mut global.spelling, &[Public]),
            Self::Test(test) => {
                let fitting: &[_] = if test.has_clauses() { &[Construct::Clauses] } else { &[] };
                (&mut test.spelling, fitting)
            }
            Self::Alias(_) | Self::Invariant(_) | Self::Bench(_) => return None,
        };
        Some((own, fitting.iter().copied().collect()))
    }

    /// Calls `visit` with the spellings of each node, to change them, and with those of `wanted`
    /// that the node can be written with.
    pub fn respell(
        &mut self,
        wanted: Constructs,
        mut visit: impl FnMut(&mut Constructs, Constructs),
    ) {
        // A test that cannot change is not offered.
        let is_test = matches!(self, Self::Test(_));
        if let Some((own, fitting)) = self.head_spelling()
            && !(is_test && (*own | fitting & wanted).is_empty())
        {
            visit(own, fitting & wanted);
        }
        self.constants_mut().into_iter().for_each(|expr| expr.respell(wanted, &mut visit));
        let (standing, length) = (self.standing(), self.body().len());
        for (index, stmt) in self.body_mut().into_iter().flatten().enumerate() {
            stmt.respell(wanted, standing.at(index, length), &mut visit);
        }
    }
}

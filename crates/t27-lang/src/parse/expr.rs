//! Reading expressions.

use super::Parser;
use super::lex::{TokenKind, is_identifier};
use super::literal::{number, string};
use super::types::MAX_TOKENS;
use crate::ast::{Arm, BinaryOp, Builtin, Expr, ExprKind, Note, Pattern, Qualifier, UnaryOp};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::limits::MAX_SCALARS;
use crate::name::Name;
use crate::position::Position;
use crate::spelling::{Parentheses, parentheses};

fn height(expr: &Expr) -> usize {
    1 + expr.children().map(height).max().unwrap_or(0)
}

fn spelled(kind: ExprKind, spelling: Constructs) -> Expr {
    Expr { spelling, ..kind.into() }
}

pub(super) fn operator(symbol: &str) -> Option<BinaryOp> {
    match symbol {
        "&&" => Some(BinaryOp::And),
        "||" => Some(BinaryOp::Or),
        _ => BinaryOp::from_symbol(symbol),
    }
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.nested(|parser| parser.binary(0))
    }

    pub(super) fn parenthesised(&mut self) -> Result<Expr> {
        let start = self.next;
        self.expect("(")?;
        let mut inner = self.enclosed(Self::expr)?;
        if self.eat(",") {
            let position = inner.position;
            let rest = self.enclosed(|parser| parser.list(")", Self::expr))?;
            inner = self.around(
                position,
                ExprKind::Tuple([inner].into_iter().chain(rest).collect()).into(),
            )?;
        } else {
            self.expect(")")?;
        }
        self.group = start..self.next;
        Ok(inner)
    }

    /// An expression that a block follows.
    pub(super) fn before_block(&mut self) -> Result<Expr> {
        self.before_block = true;
        let inner = self.expr()?;
        self.before_block = false;
        Ok(inner)
    }

    pub(super) fn signed_integer(&mut self) -> Result<i128> {
        Ok(if self.eat("-") { -self.integer()? } else { self.integer()? })
    }

    /// The length of an array.
    pub(super) fn length(&mut self) -> Result<usize> {
        let position = self.peek().position;
        (usize::try_from(self.integer()?).ok())
            .filter(|length| *length <= MAX_SCALARS)
            .ok_or_else(|| Error::limit(position, MAX_SCALARS, "elements in an array"))
    }

    fn integer(&mut self) -> Result<i128> {
        let token = self.peek();
        match (token.kind == TokenKind::Number).then(|| number(token)).transpose()? {
            Some(Expr { kind: ExprKind::Int(value), .. }) => {
                self.advance();
                Ok(value)
            }
            _ => Err(self.unexpected("an integer literal")),
        }
    }

    /// Reads what stands between brackets, where a brace cannot open a loop's body.
    fn enclosed<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = (std::mem::take(&mut self.before_block), std::mem::take(&mut self.in_clause));
        let inner = read(self)?;
        (self.before_block, self.in_clause) = outer;
        Ok(inner)
    }

    /// Places a node that was built around one read earlier. Chains such as `a + b + c` grow
    /// this way, without recursion, so their depth is checked here.
    fn around(&self, position: Position, expr: Expr) -> Result<Expr> {
        self.within_nesting(self.depth + height(&expr))?;
        Ok(Expr { position, ..expr })
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn binary(&mut self, floor: u8) -> Result<Expr> {
        let start = self.next;
        let mut left = self.unary()?;
        loop {
            let symbol = self.peek();
            if symbol.text == "**" && floor < BinaryOp::Mul.precedence() {
                self.advance();
                let power = ExprKind::Power(Box::new(left), Box::new(self.nested(Self::unary)?));
                left = self.around(symbol.position, power.into())?;
                continue;
            }
            match symbol.text {
                "++" => return self.unsupported("`++`"),
                "orelse" | "catch" => return self.unsupported(&format!("`{}`", symbol.text)),
                "and" if self.in_clause && (symbol.starts_line || self.ahead(2).text == "=") => {
                    return Ok(left);
                }
                _ => {}
            }
            let op = operator(symbol.text);
            let Some(op) = op.filter(|op| op.precedence() > floor) else { return Ok(left) };
            let is_bare = |parser: &Self, operand: &Expr, start, is_left| {
                parser.group != (start..parser.next)
                    && parentheses(operand, op, is_left) == Parentheses::Usual
            };
            let bare_left = is_bare(self, &left, start, true);
            let (symbol, middle) = (self.advance(), self.next);
            let right = self.nested(|parser| parser.binary(op.precedence()))?;
            let spelling = (Constructs::default())
                .with(Construct::SymbolicLogic, symbol.text != op.symbol())
                .with(Construct::FewParentheses, bare_left || is_bare(self, &right, middle, false));
            left = self.around(symbol.position, Expr { spelling, ..left.binary(op, right) })?;
        }
    }

    fn unary(&mut self) -> Result<Expr> {
        let position = self.peek().position;
        if self.eat("&") {
            return Ok(Expr { position, ..self.nested(Self::unary)?.address() });
        }
        let Some(op) = UnaryOp::from_symbol(self.peek().text) else { return self.postfix() };
        self.advance();
        let is_sign = op == UnaryOp::Neg && self.peek().kind == TokenKind::Number;
        let operand = self.nested(Self::unary)?;
        let expr = match operand.kind {
            ExprKind::Int(value) if is_sign => spelled(ExprKind::Int(-value), operand.spelling),
            ExprKind::Float(value) if is_sign => {
                let mut literal = Expr::from(ExprKind::Float(-value));
                if let Some(Note::Exact(exact)) = operand.facts.note.as_deref() {
                    literal.facts.note = Some(Note::Exact(exact.negated()).into());
                }
                literal
            }
            _ => operand.unary(op),
        };
        Ok(Expr { position, ..expr })
    }

    /// A primary expression with its fields and indices, and then its casts.
    fn postfix(&mut self) -> Result<Expr> {
        let mut expr = self.primary()?;
        loop {
            let position = self.peek().position;
            let outer = if self.eat(".") {
                self.member_of(expr)?
            } else if self.eat("[") {
                self.enclosed(|parser| parser.element_of(expr))?
            } else if self.peek().text == "?" {
                return self.unsupported("`?` after an expression");
            } else {
                break;
            };
            expr = self.around(position, outer)?;
        }
        let mut spelling = Constructs::default();
        while self.peek().text == "as" {
            let position = self.advance().position;
            let cast = Expr { spelling, ..expr.cast(self.ty()?) };
            expr = self.around(position, cast)?;
            spelling = Construct::FewParentheses.into();
        }
        Ok(expr)
    }

    /// What follows the dot after `base`.
    fn member_of(&mut self, base: Expr) -> Result<Expr> {
        if self.eat("?") {
            return Ok(base.unwrapped());
        }
        if self.eat("*") {
            return Ok(base.dereferenced());
        }
        if self.peek().kind == TokenKind::Number
            && Name::from(self.peek().text).as_index().is_some()
        {
            return Ok(base.field(self.advance().text.into()));
        }
        let name = self.member()?;
        if !(name.as_str() == "len" && self.eat_all(&["(", ")"]))
            && self.peek().text == "("
            && !self.peek().starts_line
        {
            return self.unsupported("a method, or a function of another module");
        }
        Ok(base.field(name))
    }

    /// An index or the bounds of a slice, after the opening bracket.
    fn element_of(&mut self, base: Expr) -> Result<Expr> {
        let first = self.expr()?;
        let outer = if self.eat("..") || self.eat(":") {
            let end = if self.peek().text == "]" { None } else { Some(self.expr()?) };
            base.sliced(first, end)
        } else {
            base.at(first)
        };
        self.expect("]").map(|()| outer)
    }

    /// A builtin, after its `@`.
    fn builtin(&mut self) -> Result<ExprKind> {
        if self.eat("bitCast") {
            return Ok(ExprKind::BitCast(Box::new(self.parenthesised()?)));
        }
        let Some(builtin) = Builtin::from_name(self.peek().text) else {
            return match self.peek().kind {
                TokenKind::Word => self.unsupported(&format!("`@{:.40}`", self.peek().text)),
                _ => Err(self.unexpected("the name of a builtin")),
            };
        };
        self.advance();
        self.expect("(")?;
        let ty = if builtin.takes_type() { Some(self.ty()?) } else { None };
        if ty.is_some() && self.peek().text != ")" {
            self.expect(",")?;
        }
        Ok(ExprKind::Builtin(builtin, ty, self.enclosed(|parser| parser.list(")", Self::expr))?))
    }

    /// What the model has of Zig's library, after `std.`.
    fn library(&mut self) -> Result<Expr> {
        if self.eat_all(&["mem", ".", "eql", "(", "u8", ","]) {
            let [left, right] = self.arguments()?;
            return Ok(left.binary(BinaryOp::Eq, right));
        }
        for (name, value) in [("pi", std::f64::consts::PI), ("e", std::f64::consts::E)] {
            if self.eat_all(&["math", ".", name]) {
                return Ok(ExprKind::Float(value).into());
            }
        }
        self.unsupported(&format!("`std.{:.40}`", self.peek().text))
    }

    /// So many arguments, after the opening parenthesis.
    pub(super) fn arguments<const N: usize>(&mut self) -> Result<[Expr; N]> {
        let position = self.peek().position;
        let all = self.enclosed(|parser| parser.list(")", Self::expr))?;
        all.try_into().map_err(|all: Vec<_>| {
            Error::invalid(position, format!("expected {N} arguments, found {}", all.len()))
        })
    }

    /// `.{ .a = 1 }` or `.{ 1, 2 }`, after the brace. The checker finds its type.
    fn anonymous(&mut self) -> Result<ExprKind> {
        Ok(match self.peek().text == "." && self.ahead(2).text == "=" {
            true => ExprKind::Struct("".into(), self.list("}", Self::field_value)?),
            false => ExprKind::Array(None, self.list("}", Self::expr)?),
        })
    }

    fn primary(&mut self) -> Result<Expr> {
        let token = self.peek();
        let expr = match token.text {
            "(" => return self.parenthesised(),
            _ if token.kind == TokenKind::Number => number(self.advance())?,
            "true" | "false" => ExprKind::Bool(self.advance().text == "true").into(),
            _ if self.eat("null") => ExprKind::Null.into(),
            _ if token.kind == TokenKind::Text => ExprKind::String(string(self.advance())?).into(),
            _ if self.eat_all(&[".", "{"]) => self.enclosed(Self::anonymous)?.into(),
            _ if self.eat(".") => ExprKind::Variant(Qualifier::Inferred, self.member()?).into(),
            _ if self.eat("@") => self.builtin()?.into(),
            "std" if self.ahead(1).text == "." && !self.types.hides_std => {
                self.next += 2;
                self.library()?
            }
            "try" | "comptime" | "match"
                if self.ahead(1).kind == TokenKind::Word
                    && !matches!(self.ahead(1).text, "as" | "and" | "or" | "else")
                    && !self.ahead(1).starts_line =>
            {
                return self.unsupported(&format!("`{}`", token.text));
            }
            "unreachable" => return self.unsupported("`unreachable`"),
            "struct" | "enum" | "fn" | "?" | "*" => return self.unsupported("a type as a value"),
            "return" | "break" | "continue" | "{" | "for" | "while" => {
                return self.unsupported("a statement as a value");
            }
            "|" | "||" => return self.unsupported("a closure"),
            _ if self.eat("[") => self.enclosed(Self::array)?,
            _ if self.eat("if") => self.if_expression()?,
            _ if self.eat("switch") => self.switch()?,
            _ => {
                let name = self.name().map_err(|_| self.unexpected("an expression"))?;
                self.after_name(name)?
            }
        };
        Ok(Expr { position: token.position, ..expr })
    }

    fn after_name(&mut self, name: Name) -> Result<Expr> {
        Ok(if self.eat("(") {
            let arguments = self.enclosed(|parser| parser.list(")", Self::expr))?;
            spelled(ExprKind::Call(name, arguments), self.trailing_comma())
        } else if self.eat("::") {
            if !self.types.enums.contains(name.as_str()) || self.ahead(1).text == "(" {
                return self.unsupported("a name of another module, or of a type");
            }
            ExprKind::Variant(Qualifier::Colons(name), self.member()?).into()
        } else if self.types.enums.contains(name.as_str()) && self.eat(".") {
            ExprKind::Variant(Qualifier::Dot(name), self.member()?).into()
        } else if self.peek().text == ":" && self.ahead(1).text == "{" {
            return self.unsupported("a label");
        } else if !self.before_block && self.eat("{") {
            let dotted = self.peek().text == ".";
            let kind = ExprKind::Struct(
                name,
                self.enclosed(|parser| parser.list("}", Self::field_value))?,
            );
            spelled(kind, self.trailing_comma().with(Construct::DottedFields, dotted))
        } else {
            Expr::name(name)
        })
    }

    /// `field: value`, or as in Zig `.field = value`.
    fn field_value(&mut self) -> Result<(Name, Expr)> {
        self.eat(".");
        if self.peek().kind != TokenKind::Word || matches!(self.ahead(1).text, "," | "}") {
            return self.unsupported("a field of a literal without its name or value");
        }
        let name = self.member()?;
        if !self.eat(":") {
            self.expect("=")?;
        }
        Ok((name, self.expr()?))
    }

    fn if_expression(&mut self) -> Result<Expr> {
        let condition = self.condition()?.0;
        if self.peek().text == "|" {
            return self.unsupported("a capture in an `if` that gives a value");
        }
        let spelling =
            Constructs::default().with(Construct::BracedBranches, self.peek().text == "{");
        let then = self.branch()?;
        self.expect("else")?;
        Ok(Expr { spelling, ..condition.select(then, self.branch()?) })
    }

    fn branch(&mut self) -> Result<Expr> {
        if !self.eat("{") {
            return self.expr();
        }
        let value = self.enclosed(Self::expr)?;
        if matches!(self.peek().text, ";" | "=") {
            return self.unsupported("a statement as a value");
        }
        self.expect("}")?;
        // Without the braces, the operator would be part of the branch.
        let next = self.peek().text;
        if operator(next).is_some() || matches!(next, "as" | "." | "[") {
            return Err(self.unexpected("parentheses around this `if`"));
        }
        Ok(value)
    }

    fn switch(&mut self) -> Result<Expr> {
        let subject = self.condition()?.0;
        self.expect("{")?;
        let arms = self.enclosed(|parser| {
            parser.list("}", |parser| Ok((parser.peek().text.starts_with('\''), parser.arm()?)))
        })?;
        let spelling =
            Constructs::default().with(Construct::CharLabel, arms.iter().any(|arm| arm.0));
        Ok(spelled(
            ExprKind::Switch(Box::new(subject), arms.into_iter().map(|arm| arm.1).collect()),
            spelling,
        ))
    }

    fn arm(&mut self) -> Result<Arm> {
        let pattern = if self.eat("else") {
            Pattern::Else
        } else if self.eat(".") {
            Pattern::Variant(self.member()?)
        } else if matches!(self.peek().kind, TokenKind::Word | TokenKind::Text) {
            return self.unsupported("a name or a string as a pattern");
        } else {
            Pattern::Int(self.signed_integer()?)
        };
        if matches!(self.peek().text, "," | ".." | "|") {
            return self.unsupported("several values in one pattern");
        }
        self.expect("=>")?;
        Ok(Arm { pattern, value: self.expr()? })
    }

    /// An array literal, after its opening bracket.
    fn array(&mut self) -> Result<Expr> {
        if self.peek().text == "_" || self.is_length_of_a_type() {
            return self.typed_array();
        }
        if self.eat("]") {
            return Ok(ExprKind::Array(None, Vec::new()).into());
        }
        let first = self.expr()?;
        if self.eat(";") {
            if self.peek().kind != TokenKind::Number || self.ahead(1).text != "]" {
                let only =
                    Expr { position: first.position, ..ExprKind::Array(None, vec![first]).into() };
                let power = ExprKind::Power(Box::new(only), Box::new(self.expr()?));
                return self.expect("]").map(|()| power.into());
            }
            let count = self.length()?;
            self.expect("]")?;
            return Ok(ExprKind::Repeat(Box::new(first), count).into());
        }
        let mut elements = vec![first];
        if self.eat(",") {
            elements.extend(self.list("]", Self::expr)?);
        } else {
            self.expect("]")?;
        }
        Ok(spelled(ExprKind::Array(None, elements), self.trailing_comma()))
    }

    /// Tells `[2][3]u8{` from `[2][0]`: after the brackets comes a type, and then a brace.
    fn is_length_of_a_type(&self) -> bool {
        let past_length = |at: usize| {
            let has_length = matches!(self.ahead(at).kind, TokenKind::Number | TokenKind::Word);
            let close = at + usize::from(has_length);
            (self.ahead(close).text == "]").then_some(close + 1)
        };
        let mut next = past_length(0);
        while let Some(at) = next.filter(|at| *at < MAX_TOKENS) {
            next = match self.ahead(at).text {
                "?" | "*" | "**" | "&" | "const" if !self.ahead(at).starts_line => Some(at + 1),
                "[" => past_length(at + 1),
                "(" => return true,
                name => return is_identifier(name) && self.ahead(at + 1).text == "{",
            };
        }
        false
    }

    fn typed_array(&mut self) -> Result<Expr> {
        let position = self.peek().position;
        let length = match self.peek().kind {
            TokenKind::Number => Some(self.length()?),
            // A name stands for the length that the context has, which the checker compares.
            kind => {
                self.next += usize::from(kind == TokenKind::Word);
                None
            }
        };
        self.expect("]")?;
        self.eat("const");
        let element = self.ty()?;
        self.expect("{")?;
        let elements = self.list("}", Self::expr)?;
        if let Some(length) = length.filter(|length| *length != elements.len()) {
            let cause = format!("expected {length} elements, found {}", elements.len());
            return Err(Error::invalid(position, cause));
        }
        let spelling = self.trailing_comma().with(Construct::SizedArray, length.is_some());
        Ok(spelled(ExprKind::Array(Some(element), elements), spelling))
    }
}

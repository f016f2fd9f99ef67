//! Reading expressions.

use super::Parser;
use super::lex::{Token, TokenKind, is_identifier};
use crate::ast::{Arm, BinaryOp, Expr, ExprKind, Pattern, Qualifier, UnaryOp};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::limits::{MAX_NESTING, MAX_SCALARS};
use crate::name::Name;
use crate::position::Position;
use crate::spelling::{Parentheses, parentheses};

fn height(expr: &Expr) -> usize {
    1 + expr.children().map(height).max().unwrap_or(0)
}

fn spelled(kind: ExprKind, spelling: Constructs) -> Expr {
    Expr { spelling, ..kind.into() }
}

fn operator(symbol: &str) -> Option<BinaryOp> {
    match symbol {
        "&&" => Some(BinaryOp::And),
        "||" => Some(BinaryOp::Or),
        _ => BinaryOp::from_symbol(symbol),
    }
}

/// Whether each `_` stands between two digits, and no zero leads: C would read `010` as 8.
fn is_well_formed(number: &str) -> bool {
    let bytes = number.as_bytes();
    let radix = if number.starts_with("0x") { 16 } else { 10 };
    let is_digit = |at: usize| bytes.get(at).is_some_and(|byte| char::from(*byte).is_digit(radix));
    !matches!(bytes, [b'0', b'0'..=b'9' | b'_', ..])
        && (1..bytes.len()).all(|at| bytes[at] != b'_' || is_digit(at - 1) && is_digit(at + 1))
}

fn number(token: Token<'_>) -> Result<Expr> {
    if let [b'\'', letter, _] = token.text.as_bytes() {
        return Ok(spelled(ExprKind::Int((*letter).into()), Construct::CharLiteral.into()));
    }
    if !is_well_formed(token.text) {
        let message = format!("`{:.40}` has a leading zero or a stray `_`", token.text);
        return Err(Error::syntax(token.position, message));
    }
    let digits = token.text.replace('_', "");
    let integer = |digits: &str, radix| i128::from_str_radix(digits, radix).ok().map(ExprKind::Int);
    let literal = match digits.split_at_checked(2) {
        Some(("0x", rest)) => integer(rest, 16),
        Some(("0b", rest)) => integer(rest, 2),
        _ if digits.contains(['.', 'e', 'E']) => {
            digits.parse().ok().filter(|float: &f64| float.is_finite()).map(ExprKind::Float)
        }
        _ => integer(&digits, 10),
    };
    let spelling = (Constructs::default().with(Construct::HexLiteral, digits.starts_with("0x")))
        .with(Construct::BinaryLiteral, digits.starts_with("0b"))
        .with(Construct::DigitGroups, digits != token.text);
    literal.map(|kind| spelled(kind, spelling)).ok_or_else(|| {
        let message = format!("`{:.40}` is not an integer below 2^127 or a finite f64", token.text);
        Error::syntax(token.position, message)
    })
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.nested(|parser| parser.binary(0))
    }

    pub(super) fn parenthesised(&mut self) -> Result<Expr> {
        let start = self.next;
        self.expect("(")?;
        let inner = self.enclosed(Self::expr)?;
        self.expect(")")?;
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
        let outer = std::mem::take(&mut self.before_block);
        let inner = read(self)?;
        self.before_block = outer;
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
            let op = operator(self.peek().text);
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
        let Some(op) = UnaryOp::from_symbol(self.peek().text) else { return self.postfix() };
        self.advance();
        let is_sign = op == UnaryOp::Neg && self.peek().kind == TokenKind::Number;
        let operand = self.nested(Self::unary)?;
        let expr = match operand.kind {
            ExprKind::Int(value) if is_sign => spelled(ExprKind::Int(-value), operand.spelling),
            ExprKind::Float(value) if is_sign => ExprKind::Float(-value).into(),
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
                if self.eat("?") { expr.unwrapped() } else { expr.field(self.name()?) }
            } else if self.eat("[") {
                let index = self.enclosed(Self::expr)?;
                self.expect("]")?;
                expr.at(index)
            } else {
                break;
            };
            expr = self.around(position, outer)?;
        }
        while self.peek().text == "as" {
            let position = self.advance().position;
            let cast = expr.cast(self.ty()?);
            expr = self.around(position, cast)?;
        }
        Ok(expr)
    }

    fn primary(&mut self) -> Result<Expr> {
        let token = self.peek();
        let expr = match token.text {
            "(" => return self.parenthesised(),
            _ if token.kind == TokenKind::Number => number(self.advance())?,
            "true" | "false" => ExprKind::Bool(self.advance().text == "true").into(),
            _ if self.eat("null") => ExprKind::Null.into(),
            _ if self.eat(".") => ExprKind::Variant(Qualifier::Inferred, self.name()?).into(),
            _ if self.eat("@") => {
                self.expect("bitCast")?;
                ExprKind::BitCast(Box::new(self.parenthesised()?)).into()
            }
            _ if self.eat("[") => self.enclosed(Self::array)?,
            _ if self.eat("if") => self.if_expression()?,
            _ if self.eat("switch") => self.switch()?.into(),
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
            ExprKind::Variant(Qualifier::Colons(name), self.name()?).into()
        } else if self.enums.contains(name.as_str()) && self.eat(".") {
            ExprKind::Variant(Qualifier::Dot(name), self.name()?).into()
        } else if !self.before_block && self.eat("{") {
            let dotted = self.peek().text == ".";
            let kind = ExprKind::Struct(name, self.list("}", Self::field_value)?);
            spelled(kind, self.trailing_comma().with(Construct::DottedFields, dotted))
        } else {
            Expr::name(name)
        })
    }

    /// `field: value`, or as in Zig `.field = value`.
    fn field_value(&mut self) -> Result<(Name, Expr)> {
        let separator = if self.eat(".") { "=" } else { ":" };
        let name = self.name()?;
        self.expect(separator)?;
        Ok((name, self.expr()?))
    }

    fn if_expression(&mut self) -> Result<Expr> {
        let condition = self.parenthesised()?;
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
        self.expect("}")?;
        // Without the braces, the operator would be part of the branch.
        let next = self.peek().text;
        if operator(next).is_some() || matches!(next, "as" | "." | "[") {
            return Err(self.unexpected("parentheses around this `if`"));
        }
        Ok(value)
    }

    fn switch(&mut self) -> Result<ExprKind> {
        let subject = self.parenthesised()?;
        self.expect("{")?;
        let arms = self.enclosed(|parser| parser.list("}", Self::arm))?;
        Ok(ExprKind::Switch(Box::new(subject), arms))
    }

    fn arm(&mut self) -> Result<Arm> {
        let pattern = if self.eat("else") {
            Pattern::Else
        } else if self.eat(".") {
            Pattern::Variant(self.name()?)
        } else {
            Pattern::Int(self.signed_integer()?)
        };
        self.expect("=>")?;
        Ok(Arm { pattern, value: self.expr()? })
    }

    /// An array literal, after its opening bracket.
    fn array(&mut self) -> Result<Expr> {
        if self.peek().text == "_" || self.is_length_of_a_type() {
            return self.typed_array();
        }
        let first = self.expr()?;
        if self.eat(";") {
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

    /// Tells `[2][3]u8{` from `[2][0]`: after the brackets comes a name, and then a brace.
    fn is_length_of_a_type(&self) -> bool {
        let is_length =
            |at| self.ahead(at).kind == TokenKind::Number && self.ahead(at + 1).text == "]";
        let mut at = 2;
        while is_length(0) && at < 3 * MAX_NESTING {
            match self.ahead(at).text {
                "?" => at += 1,
                "[" if is_length(at + 1) => at += 3,
                name => return is_identifier(name) && self.ahead(at + 1).text == "{",
            }
        }
        false
    }

    fn typed_array(&mut self) -> Result<Expr> {
        let position = self.peek().position;
        let length = if self.eat("_") { None } else { Some(self.length()?) };
        self.expect("]")?;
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

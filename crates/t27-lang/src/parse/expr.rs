//! Reading expressions.

use super::Parser;
use super::lex::{Token, TokenKind};
use crate::ast::{Arm, BinaryOp, Expr, ExprKind, Pattern, Qualifier, UnaryOp};
use crate::error::{Error, Result};
use crate::limits::MAX_SCALARS;
use crate::name::Name;
use crate::position::Position;

fn height(expr: &Expr) -> usize {
    1 + expr.children().map(height).max().unwrap_or(0)
}

fn number(token: Token<'_>) -> Result<ExprKind> {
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
    literal.ok_or_else(|| {
        let message = format!("`{:.40}` is not an integer below 2^127 or a finite f64", token.text);
        Error::syntax(token.position, message)
    })
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.nested(|parser| parser.binary(0))
    }

    pub(super) fn parenthesised(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let inner = self.enclosed(Self::expr)?;
        self.expect(")")?;
        Ok(inner)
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
            Some(ExprKind::Int(value)) => {
                self.advance();
                Ok(value)
            }
            _ => Err(self.unexpected("an integer literal")),
        }
    }

    /// Reads what stands between brackets, where a brace cannot open a loop's body.
    fn enclosed<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::take(&mut self.in_range);
        let inner = read(self)?;
        self.in_range = outer;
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
        let mut left = self.unary()?;
        loop {
            let op = match self.peek().text {
                "&&" => Some(BinaryOp::And),
                "||" => Some(BinaryOp::Or),
                symbol => BinaryOp::from_symbol(symbol),
            };
            let Some(op) = op.filter(|op| op.precedence() > floor) else { return Ok(left) };
            let position = self.advance().position;
            let right = self.nested(|parser| parser.binary(op.precedence()))?;
            left = self.around(position, left.binary(op, right))?;
        }
    }

    fn unary(&mut self) -> Result<Expr> {
        let position = self.peek().position;
        let Some(op) = UnaryOp::from_symbol(self.peek().text) else { return self.postfix() };
        self.advance();
        let is_sign = op == UnaryOp::Neg && self.peek().kind == TokenKind::Number;
        let operand = self.nested(Self::unary)?;
        let expr = match operand.kind {
            ExprKind::Int(value) if is_sign => Expr::int(-value),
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
        let kind = match token.text {
            "(" => return self.parenthesised(),
            _ if token.kind == TokenKind::Number => number(self.advance())?,
            "true" | "false" => ExprKind::Bool(self.advance().text == "true"),
            _ if self.eat("null") => ExprKind::Null,
            _ if self.eat(".") => ExprKind::Variant(Qualifier::Inferred, self.name()?),
            _ if self.eat("@") => {
                self.expect("bitCast")?;
                ExprKind::BitCast(Box::new(self.parenthesised()?))
            }
            _ if self.eat("[") => self.enclosed(Self::array)?,
            _ if self.eat("if") => self.if_expression()?,
            _ if self.eat("switch") => self.switch()?,
            _ => {
                let name = self.name().map_err(|_| self.unexpected("an expression"))?;
                self.after_name(name)?
            }
        };
        Ok(Expr { position: token.position, ..kind.into() })
    }

    fn after_name(&mut self, name: Name) -> Result<ExprKind> {
        Ok(if self.eat("(") {
            ExprKind::Call(name, self.enclosed(|parser| parser.list(")", Self::expr))?)
        } else if self.eat("::") {
            ExprKind::Variant(Qualifier::Colons(name), self.name()?)
        } else if self.enums.contains(name.as_str()) && self.eat(".") {
            ExprKind::Variant(Qualifier::Dot(name), self.name()?)
        } else if !self.in_range && self.eat("{") {
            ExprKind::Struct(name, self.list("}", Self::field_value)?)
        } else {
            ExprKind::Name(name)
        })
    }

    /// `field: value`, or as in Zig `.field = value`.
    fn field_value(&mut self) -> Result<(Name, Expr)> {
        let separator = if self.eat(".") { "=" } else { ":" };
        let name = self.name()?;
        self.expect(separator)?;
        Ok((name, self.expr()?))
    }

    fn if_expression(&mut self) -> Result<ExprKind> {
        let condition = self.parenthesised()?;
        let then = self.expr()?;
        self.expect("else")?;
        Ok(condition.select(then, self.expr()?).kind)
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
        } else if self.eat("-") {
            Pattern::Int(-self.integer()?)
        } else {
            Pattern::Int(self.integer()?)
        };
        self.expect("=>")?;
        Ok(Arm { pattern, value: self.expr()? })
    }

    /// An array literal, after its opening bracket.
    fn array(&mut self) -> Result<ExprKind> {
        if self.eat("_") {
            self.expect("]")?;
            let element = self.ty()?;
            self.expect("{")?;
            return Ok(ExprKind::Array(Some(element), self.list("}", Self::expr)?));
        }
        let first = self.expr()?;
        if self.eat(";") {
            let count = self.length()?;
            self.expect("]")?;
            return Ok(ExprKind::Repeat(Box::new(first), count));
        }
        let mut elements = vec![first];
        if self.eat(",") {
            elements.extend(self.list("]", Self::expr)?);
        } else {
            self.expect("]")?;
        }
        Ok(ExprKind::Array(None, elements))
    }
}

//! Reading the items of a module.

use std::collections::HashSet;

use super::Parser;
use super::lex::{TokenKind, is_identifier};
use super::literal::string;
use super::skip::Unread;
use super::stmt::check_tails;
use crate::ast::{
    Alias, Enum, ExprKind, Field, Function, Global, Item, Module, StmtKind, Struct, Test,
};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_NAMES;
use crate::name::Name;
use crate::position::Position;
use crate::types::{IntType, Type};
use crate::visit;

/// In an invariant, a call alone is asserted if it gives a `bool`. Only the whole module shows that.
fn assert_predicates(module: &mut Module) {
    let predicates = module.functions().filter(|it| it.result == Type::Bool);
    let predicates: HashSet<_> = predicates.map(|it| it.name.clone()).collect();
    for item in &mut module.items {
        let Item::Invariant(invariant) = item else { continue };
        visit::rewrite_blocks_in(&mut invariant.body, &mut |block| {
            for stmt in block {
                if let StmtKind::Call(call) = &stmt.kind
                    && matches!(&call.kind, ExprKind::Call(name, _) if predicates.contains(name))
                {
                    stmt.kind = StmtKind::Assert(call.clone());
                }
            }
        });
    }
}

impl Parser<'_> {
    pub(super) fn module(mut self) -> Result<(Module, Vec<Unread>)> {
        let (mut name, mut items, mut unread, mut open) = (None, Vec::new(), Vec::new(), 0);
        while self.peek().kind != TokenKind::End {
            if items.len() + unread.len() == MAX_NAMES {
                return Err(Error::limit(self.peek().position, MAX_NAMES, "items in a module"));
            }
            if self.eat("module")
                || self.eat_all(&["pub", "module"])
                || self.ahead(2).text == "{" && self.eat("spec")
            {
                if self.peek().text != ";" {
                    name.get_or_insert(self.path()?);
                }
                if self.eat("{") {
                    open += 1;
                } else {
                    self.end()?;
                }
            } else if open > 0 && self.eat("}") {
                open -= 1;
            } else if matches!(self.peek().text, "use" | "using") {
                let start = self.next;
                self.skip_use();
                self.check_skipped(start)?;
            } else if !self.eat("endmodule") && !self.eat(";") {
                let start = self.next;
                match self.item() {
                    Ok(item) => items.extend(item),
                    Err(error) if error.kind() == ErrorKind::Unsupported => {
                        unread.push(self.give_up(start, error)?)
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        if open > 0 {
            return Err(self.unexpected("`}`"));
        }
        let mut module = Module::new(name.unwrap_or_else(|| "M".into()), items);
        assert_predicates(&mut module);
        Ok((module, unread))
    }

    /// A name such as `a`, `a-b`, `a.b` or `a::b`.
    fn path(&mut self) -> Result<Name> {
        let mut path = self.member()?.to_string();
        while matches!(self.peek().text, "-" | "." | "::")
            && matches!(self.ahead(1).kind, TokenKind::Word | TokenKind::Number)
        {
            path.extend([self.advance().text, self.advance().text]);
        }
        Ok(path.into())
    }

    /// Nothing for a bench in prose, which no engine reads.
    fn item(&mut self) -> Result<Option<Item>> {
        let (start, position) = (self.next, self.peek().position);
        // A type is always printed with `pub`, so there it is no spelling.
        let public = Constructs::default().with(Construct::Public, self.eat("pub"));
        let item = if self.eat("struct") {
            let name = self.name()?;
            self.structure(name, position, Constructs::default())?
        } else if self.eat("enum") {
            let name = self.name()?;
            self.enumeration(name, position, Construct::EnumKeyword.into())?
        } else if self.eat("fn") {
            self.function(position, public)?
        } else if self.eat("test") {
            let name = self.label()?;
            Item::Test(self.root(name, position)?)
        } else if self.eat("invariant") {
            let name = self.label()?;
            self.in_invariant = true;
            let invariant = self.root(name, position)?;
            self.in_invariant = false;
            Item::Invariant(Test { spelling: Constructs::default(), ..invariant })
        } else if self.eat("bench") {
            let name = self.label()?;
            if self.peek().text != "{" {
                self.skip_item(start);
                self.check_skipped(start)?;
                return self.check_headings(start).map(|()| None);
            }
            Item::Bench(self.root(name, position)?)
        } else if matches!(self.peek().text, "const" | "var") {
            self.constant_or_variable(position, public)?
        } else {
            return match (self.peek().text, self.ahead(1).text) {
                (
                    word @ ("type" | "impl" | "trait" | "pragma" | "import" | "union" | "extern"
                    | "inline" | "export" | "comptime" | "packed"),
                    _,
                ) => self.unsupported(&format!("`{word}`")),
                ("assert" | "let" | "if" | "for" | "while" | "@" | "[", _)
                | (_, "(" | "=" | "." | ":") => self.unsupported("a statement outside a body"),
                _ => Err(self.unexpected("`fn`, `test`, `const`, `var`, `struct` or `enum`")),
            };
        };
        Ok(Some(item))
    }

    /// The name of a test, an invariant or a bench.
    fn label(&mut self) -> Result<Name> {
        match self.peek().kind {
            TokenKind::Text => Ok(Name::from(&*string(self.advance())?)),
            _ if self.peek().text == "{" => Ok("".into()),
            _ => self.path(),
        }
    }

    fn root(&mut self, name: Name, position: Position) -> Result<Test> {
        let has_braces = self.peek().text == "{";
        let body = if has_braces { self.block()? } else { self.clauses()? };
        let spelling = Constructs::default().with(Construct::Clauses, !has_braces);
        Ok(Test { name, body, position, spelling })
    }

    fn parameter(&mut self) -> Result<Field> {
        match (self.peek().text, self.ahead(1).text) {
            (keyword, ":") if self.peek().kind == TokenKind::Word && !is_identifier(keyword) => {
                return self.unsupported("a keyword as a name");
            }
            ("self", "," | ")") | ("&", _) => return self.unsupported("a method"),
            ("comptime", name) if name != ":" => return self.unsupported("a `comptime` parameter"),
            ("mut", name) if name != ":" => _ = self.advance(),
            _ => {}
        }
        let name = self.name()?;
        self.expect(":")?;
        let ty = self.ty()?;
        if self.peek().text == "=" {
            self.unsupported("a default for a parameter")
        } else {
            Ok(Field::new(name, ty))
        }
    }

    fn field(&mut self) -> Result<Field> {
        let name = self.member()?;
        self.expect(":")?;
        let ty = self.ty()?;
        let default = if self.eat("=") { Some(Box::new(self.expr()?)) } else { None };
        Ok(Field { name, ty, default })
    }

    /// The members of a struct or an enum, with its braces.
    fn members<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if matches!(self.peek().text, "(" | "<") {
            return self.unsupported("a generic type");
        }
        self.expect("{")?;
        let mut members = Vec::new();
        while !self.eat("}") {
            if self.ahead(1).kind == TokenKind::Word {
                self.eat("pub");
            }
            if matches!(self.peek().text, "fn" | "const" | "var" | "enum" | "struct")
                && self.ahead(1).kind == TokenKind::Word
            {
                return self.unsupported("a method, or another item inside a type");
            }
            members.push(read(self)?);
            if !self.eat(",") {
                self.end().map_err(|_| self.unexpected("`,` or `}`"))?;
            }
        }
        Ok(members)
    }

    fn function(&mut self, position: Position, spelling: Constructs) -> Result<Item> {
        let name = self.name()?;
        match self.peek().text {
            "<" => return self.unsupported("a generic function"),
            "." | "::" => return self.unsupported("a method"),
            _ => self.expect("(")?,
        }
        let parameters = self.list(")", Self::parameter)?;
        // t27c takes a function of clauses for a test.
        if self.peek().text == "given" {
            return self.root(name, position).map(Item::Test);
        }
        let spelling = spelling.with(Construct::ShortSignature, !self.eat("->"));
        self.eat(":");
        let result = if matches!(self.peek().text, "{" | ";") { Type::Void } else { self.ty()? };
        if self.peek().text == ";"
            || self.peek().kind != TokenKind::End && self.is_at_item(usize::MAX)
        {
            return self.unsupported("a function without a body");
        }
        self.owes_result = result != Type::Void;
        let function = Function::new(name, parameters, result, self.block()?);
        self.owes_result = false;
        check_tails(&function.body, true)?;
        Ok(Item::Function(Function { position, spelling, ..function }))
    }

    fn constant_or_variable(&mut self, position: Position, spelling: Constructs) -> Result<Item> {
        let mutable = self.advance().text == "var";
        let name = self.name()?;
        match (self.peek().text, self.ahead(1).text, self.ahead(2).text) {
            ("(", ..) => return self.unsupported("a generic type"),
            (
                "=",
                word @ ("packed" | "extern" | "union" | "error" | "opaque"),
                "struct" | "{" | "(",
            ) => return self.unsupported(&format!("`{word}`")),
            ("=", ..) if !mutable && self.types.aliases.contains(name.as_str()) => {
                self.advance();
                let ty = self.ty()?;
                return self.end().map(|()| Item::Alias(Alias { name, ty, position }));
            }
            _ => {}
        }
        if mutable || self.peek().text != "=" || !matches!(self.ahead(1).text, "enum" | "struct") {
            let (ty, value) = self.initialiser()?;
            self.end()?;
            let global = Global { name, mutable, ty, value, position, spelling };
            return Ok(Item::Global(Box::new(global)));
        }
        self.advance();
        let item = match self.advance().text {
            "enum" => self.enumeration(name, position, Constructs::default())?,
            _ => self.structure(name, position, Construct::ConstStruct.into())?,
        };
        Ok(item)
    }

    fn structure(&mut self, name: Name, position: Position, spelling: Constructs) -> Result<Item> {
        Ok(Item::Struct(Struct { name, fields: self.members(Self::field)?, position, spelling }))
    }

    fn enumeration(
        &mut self,
        name: Name,
        position: Position,
        spelling: Constructs,
    ) -> Result<Item> {
        let has_tag = self.eat("(");
        let mut tag = IntType::I32;
        if has_tag {
            tag = IntType::from_name(self.peek().text)
                .ok_or_else(|| self.unexpected("an integer type"))?;
            self.advance();
            self.expect(")")?;
        }
        let members = self.members(|parser| {
            let (at, name) = (parser.peek().position, parser.member()?);
            if matches!(parser.peek().text, "(" | "{" | ":") {
                return parser.unsupported("a variant with a payload");
            }
            if !parser.eat("=") {
                return Ok((at, name, None));
            }
            match parser.expr()?.kind {
                crate::ast::ExprKind::Int(number) => Ok((at, name, Some(number))),
                _ => Err(Error::unsupported(at, "a computed number of a variant")),
            }
        })?;
        let numbered = members.iter().any(|(.., number)| number.is_some());
        if numbered {
            let (mut taken, mut next) = (std::collections::HashSet::new(), 0);
            for (at, name, number) in &members {
                let number = number.unwrap_or(next);
                if !tag.holds(number) || !taken.insert(number) {
                    let cause = format!("`{name}` is {number}, which is taken or no `{tag}`");
                    return Err(Error::invalid(*at, cause));
                }
                next = number.saturating_add(1);
            }
        }
        let written = members.iter().filter(|_| numbered).map(|(.., number)| *number).collect();
        let variants = members.into_iter().map(|(_, name, _)| name).collect();
        let spelling = spelling.with(Construct::EnumValues, numbered);
        let mut declared =
            Enum { name, tag, has_tag, variants, written, pinned: false, position, spelling };
        declared.infer_tag();
        Ok(Item::Enum(declared))
    }
}

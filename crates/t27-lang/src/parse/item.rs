//! Reading the items of a module.

use super::Parser;
use super::lex::TokenKind;
use crate::ast::{Enum, Field, Function, Global, Item, Module, Struct, Test};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::limits::MAX_NAMES;
use crate::name::Name;
use crate::position::Position;
use crate::types::{IntType, Type};

impl Parser<'_> {
    pub(super) fn module(mut self) -> Result<Module> {
        self.expect("module")?;
        let name = self.name()?;
        self.expect(";")?;
        let mut items = Vec::new();
        while self.peek().kind != TokenKind::End {
            if items.len() == MAX_NAMES {
                return Err(Error::limit(self.peek().position, MAX_NAMES, "items in a module"));
            }
            items.push(self.item()?);
        }
        Ok(Module::new(name, items))
    }

    fn item(&mut self) -> Result<Item> {
        let position = self.peek().position;
        // A type is always printed with `pub`, so there it is no spelling.
        let public = Constructs::default().with(Construct::Public, self.eat("pub"));
        if self.eat("struct") {
            let name = self.name()?;
            self.structure(name, position, Constructs::default())
        } else if self.eat("enum") {
            let name = self.name()?;
            self.enumeration(name, position, Construct::EnumKeyword.into())
        } else if self.eat("fn") {
            self.function(position, public)
        } else if self.eat("test") {
            let name = match self.peek().kind {
                TokenKind::Text => self.advance().text.trim_matches('"').into(),
                _ => self.name()?,
            };
            Ok(Item::Test(Test { name, body: self.block()?, position }))
        } else if matches!(self.peek().text, "const" | "var") {
            self.constant_or_variable(position, public)
        } else {
            Err(self.unexpected("`fn`, `test`, `const`, `var`, `struct` or `enum`"))
        }
    }

    fn field(&mut self) -> Result<Field> {
        let name = self.name()?;
        self.expect(":")?;
        Ok(Field::new(name, self.ty()?))
    }

    fn function(&mut self, position: Position, spelling: Constructs) -> Result<Item> {
        let name = self.name()?;
        self.expect("(")?;
        let parameters = self.list(")", Self::field)?;
        let spelling = spelling.with(Construct::ShortSignature, !self.eat("->"));
        let result = if self.peek().text == "{" { Type::Void } else { self.ty()? };
        self.owes_result = result != Type::Void;
        let function = Function::new(name, parameters, result, self.block()?);
        self.owes_result = false;
        Ok(Item::Function(Function { position, spelling, ..function }))
    }

    fn constant_or_variable(&mut self, position: Position, spelling: Constructs) -> Result<Item> {
        let mutable = self.advance().text == "var";
        let name = self.name()?;
        if mutable || self.peek().text != "=" || !matches!(self.ahead(1).text, "enum" | "struct") {
            let (ty, value) = self.initialiser()?;
            let global = Global { name, mutable, ty, value, position, spelling };
            return Ok(Item::Global(Box::new(global)));
        }
        self.advance();
        let item = match self.advance().text {
            "enum" => self.enumeration(name, position, Constructs::default())?,
            _ => self.structure(name, position, Construct::ConstStruct.into())?,
        };
        self.expect(";")?;
        Ok(item)
    }

    fn structure(&mut self, name: Name, position: Position, spelling: Constructs) -> Result<Item> {
        self.expect("{")?;
        Ok(Item::Struct(Struct { name, fields: self.list("}", Self::field)?, position, spelling }))
    }

    fn enumeration(
        &mut self,
        name: Name,
        position: Position,
        spelling: Constructs,
    ) -> Result<Item> {
        self.expect("(")?;
        let tag = IntType::from_name(self.peek().text);
        let tag = tag.ok_or_else(|| self.unexpected("an integer type"))?;
        self.advance();
        self.expect(")")?;
        self.expect("{")?;
        let members = self.list("}", |parser| {
            let (at, name) = (parser.peek().position, parser.name()?);
            Ok((at, name, if parser.eat("=") { Some(parser.signed_integer()?) } else { None }))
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
                next = number + 1;
            }
        }
        let written = members.iter().filter(|_| numbered).map(|(.., number)| *number).collect();
        let variants = members.into_iter().map(|(_, name, _)| name).collect();
        let spelling = spelling.with(Construct::EnumValues, numbered);
        Ok(Item::Enum(Enum { name, tag, variants, written, position, spelling }))
    }
}

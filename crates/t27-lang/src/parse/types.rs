//! Reading types, and telling their names from those of values.

use std::collections::HashSet;

use super::Parser;
use super::lex::{Token, TokenKind, is_identifier};
use crate::error::Result;
use crate::limits::MAX_NESTING;
use crate::name::Name;
use crate::types::{Access, Type};

/// The most tokens that a type of the deepest nesting has.
pub(super) const MAX_TOKENS: usize = 4 * MAX_NESTING;

/// Zig's types that t27c hands on, and the model lacks.
const FOREIGN: &[&str] = &[
    "anyerror",
    "anyopaque",
    "anytype",
    "comptime_float",
    "comptime_int",
    "f128",
    "f16",
    "f80",
    "noreturn",
    "type",
    "GF16",
    "gf16",
];

/// The types that a module declares. `E.a` and `s.a` look alike, as do `const A = T;` and
/// `const a = b;`, and a type may be declared after its first use.
#[derive(Default)]
pub(super) struct TypeNames<'a> {
    pub(super) enums: HashSet<&'a str>,
    structs: HashSet<&'a str>,
    pub(super) aliases: HashSet<&'a str>,
    /// Whether a variable or a field is called `std`, so that this may not be Zig's library.
    pub(super) hides_std: bool,
}

impl<'a> TypeNames<'a> {
    pub(super) fn of(tokens: &[Token<'a>]) -> Self {
        let (mut names, mut candidates, mut values) = (Self::default(), Vec::new(), HashSet::new());
        for (at, three) in tokens.windows(3).enumerate() {
            match [three[0].text, three[1].text, three[2].text] {
                [name, "=", "enum"] | ["enum", name, "(" | "{"] => _ = names.enums.insert(name),
                [name, "=", "struct"] | ["struct", name, "{"] => _ = names.structs.insert(name),
                // This `const` is part of a type.
                ["const", ..]
                    if !three[0].starts_line
                        && at > 0
                        && matches!(tokens[at - 1].text, "*" | "**" | "]") => {}
                ["const", "std", "="]
                    if tokens.get(at + 4).is_some_and(|it| it.text == "import") => {}
                ["const", name, "="] => {
                    values.insert(name);
                    candidates.extend(last_name(&tokens[at + 3..]).map(|last| (name, last)));
                }
                ["as", ..] => {}
                ["const" | "var" | "let" | "mut" | "|" | "for" | "given", name, _]
                | [_, name, ":" | "|"] => _ = values.insert(name),
                _ => {}
            }
        }
        names.hides_std = values.contains("std");
        // Each round finds the aliases of those that the last one found.
        for _ in 0..MAX_NESTING {
            let before = candidates.len();
            candidates.retain(|(name, last)| {
                let is_type =
                    names.declares(last) || Type::is_builtin(last) && !values.contains(last);
                !(is_type && names.aliases.insert(name))
            });
            if candidates.len() == before {
                break;
            }
        }
        names
    }

    fn declares(&self, name: &str) -> bool {
        [&self.enums, &self.structs, &self.aliases].iter().any(|names| names.contains(name))
    }
}

/// The last name of a text up to its semicolon, if that has the form of a type.
fn last_name<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let (mut depth, mut last) = (0, None);
    for token in tokens.iter().take(MAX_TOKENS) {
        match token.text {
            ";" if depth == 0 => return last,
            "[" => depth += 1,
            "]" => depth -= 1,
            "?" | "*" | "**" | "&" | "const" | "(" | ")" | "," | ";" => {}
            name if is_identifier(name) => last = Some(name),
            _ if depth > 0 && token.kind == TokenKind::Number => {}
            _ => return None,
        }
    }
    None
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        if self.eat("?") {
            return Ok(Type::optional(self.nested(Self::ty)?));
        }
        if matches!(self.peek().text, "*" | "**") {
            let is_double = self.advance().text == "**";
            let access = self.access();
            let pointer = Type::pointer(self.nested(Self::ty)?, access);
            return Ok(if is_double { Type::pointer(pointer, Access::Mutable) } else { pointer });
        }
        if self.eat("[") {
            let ty = self.nested(Self::bracketed_type)?;
            return Ok(if self.eat("?") { Type::optional(ty) } else { ty });
        }
        if self.eat("(") {
            return match self.nested(|parser| parser.list(")", Self::tuple_part))? {
                parts if parts.is_empty() => Ok(Type::Void),
                mut parts if parts.len() == 1 => Ok(parts.remove(0)),
                parts => Ok(Type::Tuple(parts.into())),
            };
        }
        if self.eat_all(&["&", "str"]) {
            return Ok(Type::Alias("&str".into()));
        }
        match self.peek().text {
            _ if self.peek().kind == TokenKind::Text => self.unsupported("a type in quotes"),
            "&" => self.unsupported("a reference type"),
            "!" => self.unsupported("an error union"),
            "fn" => self.unsupported("a function type"),
            "struct" | "enum" => self.unsupported("a type without a name"),
            _ => self.named_type(),
        }
    }

    fn access(&mut self) -> Access {
        if self.eat("const") { Access::Const } else { Access::Mutable }
    }

    fn tuple_part(&mut self) -> Result<Type> {
        if self.ahead(1).text == ":" {
            self.unsupported("a tuple with named parts")
        } else {
            self.ty()
        }
    }

    fn named_type(&mut self) -> Result<Type> {
        let text = self.peek().text;
        let is_declared = self.types.declares(text);
        let is_wide = text.strip_prefix(['u', 'i']).is_some_and(|bits| bits.parse::<u16>().is_ok());
        if !is_declared && !Type::is_builtin(text) && (is_wide || FOREIGN.contains(&text)) {
            return self.unsupported(&format!("the type `{text}`"));
        }
        let name = self.name().map_err(|_| self.unexpected("a type"))?;
        match self.peek().text {
            "::" | "." if !self.peek().starts_line => {
                return self.unsupported("a type of another module");
            }
            "(" | "<" if !Type::is_builtin(text) => return self.unsupported("a generic type"),
            "!" => return self.unsupported("an error union"),
            _ => {}
        }
        let ty = match Type::primitive(text) {
            Some(primitive) => primitive,
            None if self.types.enums.contains(text) => Type::Enum(name),
            None if self.types.aliases.contains(text) || !is_declared && Type::is_builtin(text) => {
                Type::Alias(name)
            }
            None => Type::Struct(name),
        };
        Ok(if self.eat("?") { Type::optional(ty) } else { ty })
    }

    /// `[N]T`, `[]T`, `[T; N]` or `[T]`, after the opening bracket.
    fn bracketed_type(&mut self) -> Result<Type> {
        if self.eat("]") {
            let access = self.access();
            return Ok(Type::slice(self.ty()?, access));
        }
        let (first, after) = (self.peek(), self.ahead(2));
        if matches!(first.text, "*" | ":") && matches!(self.ahead(1).text, "]" | ":" | "0") {
            return self.unsupported("a pointer to many, or a sentinel");
        }
        let has_element = !after.starts_line
            && (is_identifier(after.text)
                || matches!(after.text, "[" | "*" | "**" | "&" | "(")
                || after.text == "?"
                    && !matches!(self.ahead(3).text, "," | ";" | ")" | "=" | "{" | "}"));
        if first.kind == TokenKind::Number || self.ahead(1).text == "]" && has_element {
            let length = self.array_length()?;
            self.access();
            return Ok(sized(self.ty()?, length));
        }
        let element = self.ty()?;
        match self.advance().text {
            "]" => Ok(Type::slice(element, Access::Mutable)),
            ";" => Ok(sized(element, self.array_length()?)),
            ":" => self.unsupported("a map type"),
            _ => self.unsupported("a computed length in a type"),
        }
    }

    /// A number or a name, and the closing bracket.
    fn array_length(&mut self) -> Result<Length> {
        let length = match self.peek().text {
            "_" => return self.unsupported("`[_]` in a type"),
            _ if self.ahead(1).text != "]" && self.ahead(1).kind != TokenKind::End => {
                return self.unsupported("a computed length in a type");
            }
            name if is_identifier(name) => Length::Named(self.name()?),
            _ => Length::Written(self.length()?),
        };
        self.expect("]").map(|()| length)
    }
}

enum Length {
    Written(usize),
    Named(Name),
}

fn sized(element: Type, length: Length) -> Type {
    match length {
        Length::Written(length) => Type::array(element, length),
        Length::Named(name) => Type::NamedArray(element.into(), name),
    }
}

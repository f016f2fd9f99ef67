//! Writing a syntax tree as t27 source, one statement a line, so that a line names a trap site.

mod expr;
mod layout;
mod stmt;

use std::fmt::{Display, Formatter, Result};

pub(crate) use layout::lay_out;

use crate::ast::{Enum, Expr, Field, Function, Item, Module};
use crate::construct::Construct;
use crate::name::Name;
use crate::parse::is_identifier;
use crate::types::Type;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "module {};", self.name)?;
        self.items.iter().try_for_each(|item| writeln!(f, "{item}"))
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        // A type has its `pub` anyway.
        let may_be_private = matches!(self, Self::Global(_) | Self::Function(_));
        if may_be_private && self.spelling().contains(Construct::Public) {
            f.write_str("pub ")?;
        }
        match self {
            Self::Struct(declared) => {
                let as_const = declared.spelling.contains(Construct::ConstStruct);
                match as_const {
                    true => write!(f, "pub const {} = struct {{ ", declared.name)?,
                    false => write!(f, "pub struct {} {{ ", declared.name)?,
                }
                declared.fields.iter().try_for_each(|field| write!(f, "{field}, "))?;
                f.write_str(if as_const { "};" } else { "}" })
            }
            Self::Enum(declared) => enumeration(f, declared),
            Self::Global(global) => {
                let keyword = if global.mutable { "var" } else { "const" };
                declaration(f, keyword, &global.name, global.ty.as_ref(), &global.value)
            }
            Self::Function(declared) => function(f, declared),
            Self::Test(test) => {
                let quote = if is_identifier(test.name.as_str()) { "" } else { "\"" };
                write!(f, "test {quote}{}{quote} ", test.name)?;
                stmt::block(f, &test.body, 0, false)
            }
        }
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}: {}", self.name, self.ty)
    }
}

fn enumeration(f: &mut Formatter<'_>, declared: &Enum) -> Result {
    let Enum { name, tag, variants, spelling, .. } = declared;
    let by_keyword = spelling.contains(Construct::EnumKeyword);
    match by_keyword {
        true => write!(f, "pub enum {name}({tag}) {{ ")?,
        false => write!(f, "pub const {name} = enum({tag}) {{ ")?,
    }
    let member = |(name, number): (&Name, Option<i128>)| match number {
        Some(number) => format!("{name} = {number}"),
        None => name.to_string(),
    };
    list(f, variants.iter().zip(declared.printed_numbers()).map(member))?;
    f.write_str(if by_keyword { " }" } else { " };" })
}

fn function(f: &mut Formatter<'_>, function: &Function) -> Result {
    write!(f, "fn {}(", function.name)?;
    list(f, &function.parameters)?;
    match (function.spelling.contains(Construct::ShortSignature), &function.result) {
        (true, Type::Void) => f.write_str(") ")?,
        (true, result) => write!(f, ") {result} ")?,
        (false, result) => write!(f, ") -> {result} ")?,
    }
    stmt::block(f, &function.body, 0, true)
}

fn list(f: &mut Formatter<'_>, members: impl IntoIterator<Item = impl Display>) -> Result {
    for (index, member) in members.into_iter().enumerate() {
        if index > 0 {
            f.write_str(", ")?;
        }
        member.fmt(f)?;
    }
    Ok(())
}

fn declaration(
    f: &mut Formatter<'_>,
    keyword: &str,
    name: &Name,
    ty: Option<&Type>,
    value: &Expr,
) -> Result {
    write!(f, "{keyword} {name}")?;
    if let Some(ty) = ty {
        write!(f, ": {ty}")?;
    }
    write!(f, " = {value};")
}

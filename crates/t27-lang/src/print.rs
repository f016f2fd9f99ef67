//! Writing a syntax tree as t27 source, one statement a line, so that a line names a trap site.

mod expr;
mod layout;
mod stmt;

use std::fmt::{Display, Formatter, Result};

pub(crate) use layout::lay_out;

use crate::ast::{Enum, Expr, Field, Function, Item, Module, Test};
use crate::construct::Construct;
use crate::name::Name;
use crate::parse::is_identifier;
use crate::spelling::Standing;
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
            Self::Alias(alias) => write!(f, "const {} = {};", alias.name, alias.ty),
            Self::Test(test) => root(f, "test", test, self.standing()),
            Self::Invariant(test) => root(f, "invariant", test, self.standing()),
            Self::Bench(test) => root(f, "bench", test, self.standing()),
        }
    }
}

fn root(f: &mut Formatter<'_>, keyword: &str, test: &Test, standing: Standing) -> Result {
    write!(f, "{keyword} ")?;
    match test.name.as_str() {
        name if is_identifier(name) => f.write_str(name)?,
        name => expr::string(f, name)?,
    }
    f.write_str(if standing == Standing::Clause { "" } else { " " })?;
    stmt::block(f, &test.body, 0, standing)
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}: {}", self.name, self.ty)?;
        self.default.iter().try_for_each(|default| write!(f, " = {default}"))
    }
}

fn enumeration(f: &mut Formatter<'_>, declared: &Enum) -> Result {
    let Enum { name, tag, variants, spelling, .. } = declared;
    let by_keyword = spelling.contains(Construct::EnumKeyword);
    let tag = if declared.has_tag { format!("({tag})") } else { String::new() };
    match by_keyword {
        true => write!(f, "pub enum {name}{tag} {{ ")?,
        false => write!(f, "pub const {name} = enum{tag} {{ ")?,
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
    stmt::block(f, &function.body, 0, Standing::Tail)
}

pub(crate) fn list(
    f: &mut Formatter<'_>,
    members: impl IntoIterator<Item = impl Display>,
) -> Result {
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

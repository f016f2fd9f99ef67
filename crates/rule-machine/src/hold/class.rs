//! The class of register that a value is in, which its sort alone does not say: an `i32x2` and an
//! `i64` are both 64 bits to the model, and the flags are an `i4`.
//!
//! A form says the class of its operands and its result. That of a pattern, and of a variable in
//! it, is read from the suffix of its head.

use std::fmt;

use rule_lang::Sort;

use crate::architecture::Register;
use crate::description::{register, tokens};
use crate::form::Output;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    General,
    Vector,
    Flags,
    Memory,
}

impl From<Register> for Class {
    fn from(register: Register) -> Self {
        match register {
            Register::General(_) => Self::General,
            Register::Vector(_) => Self::Vector,
            Register::Flags => Self::Flags,
        }
    }
}

impl Class {
    pub(super) fn of(result: Output) -> Self {
        if let Output::Register(_, register) = result { register.into() } else { Self::Memory }
    }

    /// Those that the value of `pattern` may be in.
    pub(super) fn of_pattern(pattern: &str, sort: Sort) -> Vec<Self> {
        Self::under(tokens(pattern).get(1).map(String::as_str), Some(sort))
    }

    /// Those that a variable of `pattern` may be in.
    pub(super) fn of_variable(pattern: &str, name: &str, sort: Option<Sort>) -> Vec<Self> {
        let tokens = tokens(pattern);
        let binding = tokens.windows(4).find(|it| it[0] == "(" && it[2] == name && it[3] == ")");
        Self::under(binding.map(|it| it[1].as_str()), sort)
    }

    /// Those of a value of `sort`, which `head` tells if its suffix names that sort.
    fn under(head: Option<&str>, sort: Option<Sort>) -> Vec<Self> {
        let named = head.and_then(|it| register(it.rsplit_once('.')?.1, 0).ok());
        let named = named.filter(|it| Some(it.0) == sort).map(|it| Self::from(it.1));
        match (sort, named) {
            (Some(Sort::Memory), _) => vec![Self::Memory],
            (Some(Sort::Float(_) | Sort::Bits(65..)), _) => vec![Self::Vector],
            (Some(Sort::Bits(4)), None | Some(Self::General)) => vec![Self::General, Self::Flags],
            (_, Some(class)) => vec![class],
            (_, None) => vec![Self::General, Self::Vector],
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::General => "a general register",
            Self::Vector => "a vector register",
            Self::Flags => "the flags",
            Self::Memory => "memory",
        })
    }
}

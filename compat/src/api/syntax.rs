//! rustdoc's types, bounds and generics as Rust source that means the same in another crate.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::json::{self, join, list, tagged, text};
use super::paths::Paths;

#[derive(Clone, Copy)]
pub(super) struct Printer<'a> {
    paths: &'a Paths<'a>,
    krate: &'a Value,
    /// What `Self` stands for.
    this: &'a str,
    /// What a lifetime that is left out stands for.
    elided: &'a str,
    /// Whether every lifetime is printed as `'static`.
    is_static: bool,
}

/// Each part is empty if it has nothing to say.
pub(super) struct Generics {
    /// `<'a, T: Bound>`
    pub(super) parameters: String,
    /// ` where T: Bound`
    pub(super) conditions: String,
    /// `<'a, T>`
    pub(super) arguments: String,
    /// `::<T>`
    pub(super) turbofish: String,
}

pub(super) struct Signature {
    pub(super) inputs: Vec<String>,
    /// With its arrow, or empty.
    pub(super) output: String,
    /// The generics that declare `'s`, if the output borrows from `self`. Only a method may leave
    /// that lifetime out.
    pub(super) lifetime: Value,
}

fn enclosed(open: &str, parts: &[String], close: &str) -> String {
    if parts.is_empty() { String::new() } else { format!("{open}{}{close}", parts.join(", ")) }
}

impl<'a> Printer<'a> {
    pub(super) fn new(paths: &'a Paths<'a>, krate: &'a Value) -> Self {
        Self { paths, krate, this: "Self", elided: "'_", is_static: false }
    }

    pub(super) fn with_self(self, this: &'a str) -> Self {
        Self { this, ..self }
    }

    pub(super) fn with_static_lifetimes(self) -> Self {
        Self { is_static: true, ..self }
    }

    pub(super) fn items(&self, ids: &'a Value) -> impl Iterator<Item = &'a Value> + use<'a> {
        json::items(self.krate, ids)
    }

    fn lifetime<'v>(&'v self, lifetime: &'v Value) -> &'v str {
        match text(lifetime) {
            _ if self.is_static => "'static",
            "" | "'_" => self.elided,
            named => named,
        }
    }

    pub(super) fn ty(&self, ty: &Value) -> Result<String> {
        let (kind, it) = tagged(ty);
        Ok(match kind {
            "resolved_path" => self.path(it, Vec::new())?,
            "generic" if it == "Self" => self.this.to_owned(),
            "primitive" if it == "never" => "!".to_owned(),
            "generic" | "primitive" => text(it).to_owned(),
            "tuple" => {
                format!("({})", join(list(it).iter().map(|it| Ok(self.ty(it)? + ",")), "")?)
            }
            "slice" => format!("[{}]", self.ty(it)?),
            "array" => format!("[{}; {}]", self.ty(&it["type"])?, text(&it["len"])),
            "impl_trait" => format!("impl {}", self.bounds(it)?),
            "function_pointer" => format!("fn{}", self.call(&it["sig"])?),
            "dyn_trait" => {
                let traits =
                    list(&it["traits"]).iter().map(|it| self.path(&it["trait"], Vec::new()));
                let lifetime = it["lifetime"].as_str().map(|_| self.lifetime(&it["lifetime"]));
                format!("(dyn {})", join(traits.chain(lifetime.map(|it| Ok(it.into()))), " + ")?)
            }
            "borrowed_ref" => {
                let lifetime = format!("{} ", self.lifetime(&it["lifetime"])).replace("'_ ", "");
                let mutable = if it["is_mutable"] == true { "mut " } else { "" };
                match self.ty(&it["type"])? {
                    to if to.starts_with("impl ") => format!("&{lifetime}{mutable}({to})"),
                    to => format!("&{lifetime}{mutable}{to}"),
                }
            }
            "qualified_path" => {
                let (of, by) = (self.ty(&it["self_type"])?, self.path(&it["trait"], Vec::new())?);
                format!("<{of} as {by}>::{}", text(&it["name"]))
            }
            _ => bail!("it has a type of the kind `{kind}`"),
        })
    }

    /// The part of `fn(A) -> B` or `Fn(A) -> B` after the name. It has elided lifetimes of its own.
    fn call(&self, call: &Value) -> Result<String> {
        let inner = Self { elided: "'_", is_static: false, ..*self };
        let inputs = list(&call["inputs"]).iter().map(|it| inner.ty(it.get(1).unwrap_or(it)));
        Ok(format!("({}){}", join(inputs, ", ")?, inner.output(call)?))
    }

    fn output(&self, call: &Value) -> Result<String> {
        let output = &call["output"];
        Ok(if output.is_null() { String::new() } else { format!(" -> {}", self.ty(output)?) })
    }

    /// A path with its generic arguments, and then `bindings`.
    fn path(&self, path: &Value, bindings: Vec<String>) -> Result<String> {
        let name = self.paths.name(self.krate, &path["id"])?;
        let (kind, arguments) = tagged(&path["args"]);
        if kind == "parenthesized" {
            return Ok(name + &self.call(arguments)?);
        }
        let mut parts = Vec::new();
        for argument in list(&arguments["args"]) {
            parts.push(match tagged(argument) {
                ("lifetime", lifetime) => self.lifetime(lifetime).to_owned(),
                (_, ty) => self.ty(ty)?,
            });
        }
        for constraint in list(&arguments["constraints"]) {
            let name = text(&constraint["name"]);
            parts.push(match tagged(&constraint["binding"]) {
                ("equality", to) => format!("{name} = {}", self.ty(&to["type"])?),
                (_, bounds) => format!("{name}: {}", self.bounds(bounds)?),
            });
        }
        Ok(name + &enclosed("<", &[parts, bindings].concat(), ">"))
    }

    /// The trait of an `impl` block, with the associated types that the block gives.
    pub(super) fn implemented(&self, block: &'a Value) -> Result<String> {
        let mut bindings = Vec::new();
        for item in self.items(&block["items"]) {
            if let ("assoc_type", it) = tagged(&item["inner"]) {
                bindings.push(format!("{} = {}", text(&item["name"]), self.ty(&it["type"])?));
            }
        }
        self.path(&block["trait"], bindings)
    }

    pub(super) fn bounds(&self, bounds: &Value) -> Result<String> {
        let bound = |bound| match tagged(bound) {
            ("trait_bound", it) => {
                let maybe = if it["modifier"] == "maybe" { "?" } else { "" };
                Ok(format!("{maybe}{}", self.path(&it["trait"], Vec::new())?))
            }
            ("use", captured) => {
                let names = list(captured).iter().map(|it| Ok(self.lifetime(tagged(it).1).into()));
                Ok(format!("use<{}>", join(names, ", ")?))
            }
            (_, lifetime) => Ok(self.lifetime(lifetime).to_owned()),
        };
        join(list(bounds).iter().map(bound), " + ")
    }

    /// Several lists of generics as one. An `impl Trait` argument declares its own parameter.
    pub(super) fn generics(&self, all: &[&Value]) -> Result<Generics> {
        let (mut lifetimes, mut names, mut types, mut conditions) =
            (vec![], vec![], vec![], vec![]);
        for parameter in all.iter().flat_map(|generics| list(&generics["params"])) {
            let name = text(&parameter["name"]).to_owned();
            match tagged(&parameter["kind"]) {
                ("lifetime", _) => lifetimes.push(name),
                ("type", it) if it["is_synthetic"] == true => {}
                ("type", it) => {
                    types.push(format!("{name}: {}", self.bounds(&it["bounds"])?));
                    names.push(name);
                }
                (kind, _) => bail!("it has a {kind} parameter"),
            }
        }
        for predicate in all.iter().flat_map(|generics| list(&generics["where_predicates"])) {
            let it = tagged(predicate).1;
            conditions.push(format!("{}: {}", self.ty(&it["type"])?, self.bounds(&it["bounds"])?));
        }
        Ok(Generics {
            parameters: enclosed("<", &[&lifetimes[..], &types].concat(), ">"),
            conditions: enclosed(" where ", &conditions, ""),
            arguments: enclosed("<", &[&lifetimes[..], &names].concat(), ">"),
            turbofish: enclosed("::<", &names, ">"),
        })
    }

    pub(super) fn signature(&self, signature: &Value) -> Result<Signature> {
        let inputs = list(&signature["inputs"]).iter().map(|input| self.ty(&input[1]));
        let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
        let (mut output, mut lifetime) = (self.output(signature)?, Value::Null);
        let first = &signature["inputs"][0];
        if let ("borrowed_ref", this) = tagged(&first[1])
            && first[0] == "self"
            && (inputs.len() > 1 || self.this.contains('\''))
        {
            let named = Printer { elided: this["lifetime"].as_str().unwrap_or("'s"), ..*self };
            if named.output(signature)? != output {
                (inputs[0], output) = (named.ty(&first[1])?, named.output(signature)?);
                lifetime = json!({"params": [{"name": "'s", "kind": "lifetime"}]});
            }
        }
        Ok(Signature { inputs, output, lifetime })
    }
}

//! Type-checks a release's definitions, together with our stand-ins for the generated ones.
//!
//! We do not declare all that Cranelift generates, and one rule that names something else must not
//! cost the others their proofs. So such a rule is set aside, with the reason. If it is a helper's,
//! that term loses all its rules and its meaning, and so does whatever calls it.

use cranelift_isle::ast::{self, Def, Extern, Ident, Pattern, TypeValue};
use cranelift_isle::error::Error as IsleError;
use cranelift_isle::lexer::Pos;
use cranelift_isle::overlap;
use cranelift_isle::sema::{BuiltinType, TermEnv, TypeEnv};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::case::Ending;
use crate::forms::place_of;
use crate::generated::{self, OUR_FORMS};

pub(crate) const ENTRIES: [&str; 2] = ["simplify", "simplify_skeleton"];

/// The size and the depth of a pattern once its extractor macros are expanded. Cranelift's largest
/// has some 200 nodes.
const MAX_PATTERN_NODES: usize = 5_000;
const MAX_PATTERN_DEPTH: usize = 100;

#[derive(Debug)]
pub(crate) struct Program {
    pub(crate) types: TypeEnv,
    pub(crate) terms: TermEnv,
    /// The terms that we declared, because the release does not.
    pub(crate) supplied: FxHashSet<String>,
    pub(crate) set_aside: SetAside,
}

#[derive(Debug, Default)]
pub(crate) struct SetAside {
    /// Mid-end rules, by the number of their form.
    pub(crate) rules: FxHashMap<usize, Ending>,
    /// Each ends any way through a rule that calls it. One that no rule calls changes no verdict.
    pub(crate) helpers: FxHashMap<String, Ending>,
}

impl Program {
    /// Fails on an error outside the rules and the extractor macros.
    pub(crate) fn check(mut defs: Vec<Def>, ours: &[Def]) -> Result<Program, (Pos, String)> {
        // Older releases declare the types that are now built in.
        defs.retain(|def| !matches!(def, Def::Type(it) if is_built_in(&it.name.0)));
        let supplied = supply(&mut defs, ours);
        let mut set_aside = SetAside::default();
        set_aside.unknown_terms(&defs)?;
        check_expansions(&defs)?;
        loop {
            let kept = set_aside.rest_of(&defs);
            let checked = TypeEnv::from_ast(&kept)
                .and_then(|mut types| Ok((TermEnv::from_ast(&mut types, &kept, true)?, types)));
            let errors = match checked {
                Ok((terms, types)) => match overlaps(&terms) {
                    none if none.is_empty() => {
                        return Ok(Program { types, terms, supplied, set_aside });
                    }
                    errors => errors,
                },
                Err(errors) => errors,
            };
            let by_form: FxHashMap<_, _> =
                kept.iter().filter_map(|def| Some((defined_by(def)?.1.file, def))).collect();
            // A rule that misuses a macro gets errors in the macro too, which go when the rule does.
            let mut errors: Vec<_> =
                errors.iter().map(|it| place_of(it).unwrap_or_default()).collect();
            let is_in_a_rule =
                |(at, _): &(Pos, _)| matches!(by_form.get(&at.file), Some(Def::Rule(_)));
            if errors.iter().any(is_in_a_rule) {
                errors.retain(is_in_a_rule);
            }
            // Each round sets something aside or fails, so there is an end.
            for (at, message) in errors {
                match by_form.get(&at.file).filter(|_| at.file != OUR_FORMS) {
                    Some(def) => set_aside.add(def, Ending::Invalid(message)),
                    None => return Err((at, message)),
                }
            }
        }
    }
}

/// Rules of one priority that match the same arguments. A call takes the first, so the others would
/// go unchecked.
fn overlaps(terms: &TermEnv) -> Vec<IsleError> {
    let mut errors = overlap::check(terms).err().unwrap_or_default();
    errors.retain(|error| matches!(error, IsleError::OverlapError { .. }));
    errors
}

impl SetAside {
    fn add(&mut self, def: &Def, why: Ending) {
        match defined_by(def) {
            Some((name, at)) if ENTRIES.contains(&name) => self.rules.entry(at.file).or_insert(why),
            Some((name, _)) => self.helpers.entry(name.into()).or_insert(why),
            None => return,
        };
    }

    /// Fails on a rule for a term that nothing declares: it may be a misspelled mid-end rule.
    fn unknown_terms(&mut self, defs: &[Def]) -> Result<(), (Pos, String)> {
        let known = declared_terms(defs);
        for def in defs {
            if let Some((name, at)) = defined_by(def).filter(|(name, _)| !known.contains(*name)) {
                return Err((at, format!("`{name}` is not declared")));
            }
            let mut unknown = None;
            each_term(def, &mut |_, name| {
                if !known.contains(&name.0) {
                    unknown.get_or_insert_with(|| name.0.clone());
                }
            });
            if let Some(term) = unknown {
                self.add(def, Ending::unsupported(&term, "is not declared"));
            }
        }
        Ok(())
    }

    /// What is not set aside. A term that is left without a definition becomes external.
    fn rest_of(&self, defs: &[Def]) -> Vec<Def> {
        let is_kept = |def: &&Def| match (defined_by(def), external(def)) {
            (Some((name, at)), _) => {
                !self.helpers.contains_key(name) && !self.rules.contains_key(&at.file)
            }
            (_, name) => name.is_none_or(|name| !self.helpers.contains_key(name)),
        };
        let mut kept: Vec<Def> = defs.iter().filter(is_kept).cloned().collect();
        let defined = kept.iter().filter_map(|def| Some(defined_by(def)?.0));
        let defined: FxHashSet<&str> = defined.chain(kept.iter().filter_map(external)).collect();
        let mut externs = Vec::new();
        for def in &kept {
            if let Def::Decl(ast::Decl { term, pos, .. }) = def
                && !defined.contains(&*term.0)
            {
                let (name, pos) = (|| term.clone(), *pos);
                externs.push(Extern::Constructor { term: name(), func: name(), pos });
                externs.push(Extern::Extractor {
                    term: name(),
                    func: name(),
                    pos,
                    infallible: false,
                });
            }
        }
        kept.extend(externs.into_iter().map(Def::Extern));
        kept
    }
}

/// The term that a rule or an extractor macro defines, and where.
pub(crate) fn defined_by(def: &Def) -> Option<(&str, Pos)> {
    match def {
        Def::Rule(rule) => Some((&rule.pattern.root_term()?.0, rule.pos)),
        Def::Extractor(extractor) => Some((&extractor.term.0, extractor.pos)),
        _ => None,
    }
}

fn external(def: &Def) -> Option<&str> {
    match def {
        Def::Extern(Extern::Constructor { term, .. } | Extern::Extractor { term, .. }) => {
            Some(&term.0)
        }
        _ => None,
    }
}

fn is_built_in(name: &str) -> bool {
    let width = name.strip_prefix(['u', 'i']);
    name == BuiltinType::Bool.name()
        || width.is_some_and(|it| ["8", "16", "32", "64", "128", "size"].contains(&it))
}

fn each_term(def: &Def, visit: &mut dyn FnMut(Pos, &Ident)) {
    match def {
        Def::Rule(rule) => {
            rule.pattern.terms(visit);
            for iflet in &rule.iflets {
                iflet.expr.terms(visit);
                iflet.pattern.terms(visit);
            }
            rule.expr.terms(visit);
        }
        Def::Extractor(extractor) => extractor.template.terms(visit),
        _ => {}
    }
}

fn declared_terms(defs: &[Def]) -> FxHashSet<String> {
    let mut names = FxHashSet::default();
    for def in defs {
        match def {
            Def::Decl(decl) => _ = names.insert(decl.term.0.clone()),
            Def::Type(ast::Type { name, ty: TypeValue::Enum(variants, _), .. }) => {
                names.extend(variants.iter().map(|it| format!("{}.{}", name.0, it.name.0)));
            }
            Def::Type(ast::Type { name, ty: TypeValue::Struct(..), .. }) => {
                names.insert(name.0.clone());
            }
            _ => {}
        }
    }
    names
}

/// Adds what `defs` lack of `ours`, of the instructions and of the types that they name. Gives the
/// terms that it declared.
fn supply(defs: &mut Vec<Def>, ours: &[Def]) -> FxHashSet<String> {
    let own = declared_terms(defs);
    let (mut types, mut converted) = (FxHashSet::default(), FxHashSet::default());
    let mut opcodes = Vec::new();
    for def in &*defs {
        match def {
            Def::Type(it) => _ = types.insert(it.name.0.clone()),
            Def::Converter(it) => {
                _ = converted.insert([&it.inner_ty, &it.outer_ty].map(|it| it.0.clone()))
            }
            _ => each_term(def, &mut |_, name| {
                opcodes.extend(name.0.strip_prefix("Opcode.").map(String::from))
            }),
        }
    }
    opcodes.retain(|name| {
        name.starts_with(char::is_alphabetic) && name.chars().all(char::is_alphanumeric)
    });
    opcodes.sort();
    opcodes.dedup();
    let mut generated = generated::instructions(own.contains(ENTRIES[1]));
    generated
        .extend(generated::parse(&format!("(type Opcode extern (enum {}))", opcodes.join(" "))));

    let mut supplied = FxHashSet::default();
    for def in ours.iter().chain(&generated) {
        let is_lacking = match def {
            Def::Type(it) => types.insert(it.name.0.clone()),
            Def::Decl(it) => !own.contains(&it.term.0) && supplied.insert(it.term.0.clone()),
            Def::Extractor(it) => !own.contains(&it.term.0),
            Def::Converter(it) => {
                converted.insert([&it.inner_ty, &it.outer_ty].map(|it| it.0.clone()))
            }
            _ => false,
        };
        defs.extend(is_lacking.then(|| def.clone()));
    }

    let mut primitives = Vec::new();
    for name in defs.iter().flat_map(named_types) {
        if !is_built_in(&name.0) && types.insert(name.0.clone()) {
            let (name, pos) = (name.clone(), name.1);
            let ty = TypeValue::Primitive(name.clone(), pos);
            primitives.push(Def::Type(ast::Type {
                name,
                is_extern: false,
                is_nodebug: false,
                ty,
                pos,
            }));
        }
    }
    defs.extend(primitives);
    supplied
}

fn named_types(def: &Def) -> Vec<&Ident> {
    fn of_fields(fields: &ast::Fields) -> Vec<&Ident> {
        match fields {
            ast::Fields::Unit => Vec::new(),
            ast::Fields::Struct(it) => it.fields.iter().map(|field| &field.ty).collect(),
            ast::Fields::Tuple(it) => it.fields.iter().map(|field| &field.ty).collect(),
        }
    }
    match def {
        Def::Decl(decl) => decl.arg_tys.iter().chain([&decl.ret_ty]).collect(),
        Def::Extern(Extern::Const { ty, .. }) => vec![ty],
        Def::Type(ast::Type { ty: TypeValue::Struct(fields, _), .. }) => of_fields(fields),
        Def::Type(ast::Type { ty: TypeValue::Enum(variants, _), .. }) => {
            variants.iter().flat_map(|variant| of_fields(&variant.fields)).collect()
        }
        _ => Vec::new(),
    }
}

/// The type checker expands macros with no limit, and they can double a pattern at each step.
fn check_expansions(defs: &[Def]) -> Result<(), (Pos, String)> {
    let mut macros = FxHashMap::default();
    for def in defs {
        if let Def::Extractor(it) = def {
            macros.insert(&*it.term.0, it.template.make_macro_template(&it.args));
        }
    }
    for def in defs {
        let (patterns, at): (Vec<_>, _) = match def {
            Def::Rule(rule) => {
                let Pattern::Term { args, .. } = &rule.pattern else { continue };
                (args.iter().chain(rule.iflets.iter().map(|it| &it.pattern)).collect(), rule.pos)
            }
            Def::Extractor(extractor) => (vec![&extractor.template], extractor.pos),
            _ => continue,
        };
        let mut nodes = 0;
        if !patterns.into_iter().all(|it| fits(it, None, &macros, 0, &mut nodes)) {
            let limits = format!("{MAX_PATTERN_NODES} nodes or a depth of {MAX_PATTERN_DEPTH}");
            return Err((at, format!("with its macros expanded, this pattern is past {limits}")));
        }
    }
    Ok(())
}

/// The arguments of the macro that is being expanded, and those of the macro around that call.
struct Call<'a> {
    args: &'a [Pattern],
    outer: Option<&'a Call<'a>>,
}

fn fits(
    pattern: &Pattern,
    call: Option<&Call>,
    macros: &FxHashMap<&str, Pattern>,
    depth: usize,
    nodes: &mut usize,
) -> bool {
    *nodes += 1;
    if depth > MAX_PATTERN_DEPTH || *nodes > MAX_PATTERN_NODES {
        return false;
    }
    let mut below = |pattern, call| fits(pattern, call, macros, depth + 1, nodes);
    match pattern {
        Pattern::Term { sym, args, .. } if macros.contains_key(&*sym.0) => {
            let call = Call { args, outer: call };
            fits(&macros[&*sym.0], Some(&call), macros, depth + 1, nodes)
        }
        Pattern::Term { args, .. } | Pattern::And { subpats: args, .. } => {
            args.iter().all(|arg| below(arg, call))
        }
        Pattern::BindPattern { subpat, .. } => below(subpat, call),
        Pattern::MacroArg { index, .. } => {
            call.is_none_or(|call| call.args.get(*index).is_none_or(|arg| below(arg, call.outer)))
        }
        _ => true,
    }
}

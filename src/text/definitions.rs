//! Whether two modules mean the same by the names that their functions use.
//!
//! What is not modelled is compared by its text, which says nothing if a type or a global in it has
//! another definition on the other side.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

use super::cursor::{Cursor, Kind};
use super::name::{Name, global_name};
use super::outline::{Entity, Outline};
use crate::ir::{Definition, Definitions, Function, Op, Source, Span, ValueData};

/// The most names that are followed from one function. One that reaches more counts as redefined.
const MAX_NAMES: usize = 1 << 14;

/// Something that either function relies on without modelling it, and that their modules disagree on.
pub(crate) fn redefined(before: &Function, after: &Function) -> Option<SmolStr> {
    let (ours, theirs) = (before.source.as_ref()?, after.source.as_ref()?);
    let values = || before.values.values().chain(after.values.values());
    if Arc::ptr_eq(&ours.text, &theirs.text) || !values().any(is_known_by_text) {
        return None;
    }
    let spells = |word: &str| {
        values().any(|data| match &data.op {
            Op::Opaque(opaque) => opaque.name.as_str() == word,
            Op::OpaqueConst(text) => text.contains(word),
            _ => false,
        })
    };
    let accesses_fields = |data: &ValueData| {
        let mut types = data.args.iter().map(|&arg| before[arg].ty).chain([data.ty]);
        matches!(&data.op, Op::Opaque(opaque) if matches!(opaque.name.as_str(), "load" | "store"))
            && types.any(|ty| ty.field(0).is_some())
    };
    if spells("blockaddress") {
        return Some("a block's address".into());
    } else if before.layout != after.layout
        && (spells("getelementptr") || spells("alloca") || before.values.values().any(accesses_fields))
    {
        return Some("the data layout".into());
    }
    let mut pending = [ours, theirs].map(|source| names(&source.text, source.span)).concat();
    let (ours, theirs, mut seen) = (definitions(ours), definitions(theirs), FxHashSet::default());
    while let Some(name) = pending.pop() {
        match (ours.get(&name), theirs.get(&name)) {
            (Some(old), Some(new)) if old.digest != new.digest || seen.len() > MAX_NAMES => {
                return Some(name);
            }
            (Some(old), Some(_)) if seen.insert(name.clone()) => pending.extend_from_slice(&old.names),
            // An optimiser that has seen every use of a variable may do without it.
            (Some(old), None) if old.is_private_variable => return Some(name),
            _ => {}
        }
    }
    None
}

fn is_known_by_text(data: &ValueData) -> bool {
    match &data.op {
        Op::Opaque(_) | Op::OpaqueConst(_) => true,
        Op::Global(global, _) => global.contents.is_none(),
        _ => false,
    }
}

/// The global and local names at `span`, each in one spelling. Some of the local ones are types.
fn names(text: &str, span: Span) -> Vec<SmolStr> {
    let name = |at: Cursor| match at.kind {
        Kind::Global => Some(format_smolstr!("@{}", global_name(at.text()))),
        Kind::Local => Some(format_smolstr!("%{}", Name::of(at.text()))),
        _ => None,
    };
    Cursor::each(text, span).filter_map(name).collect()
}

/// The definitions of the module that `source` is in, which are found when they are first needed.
fn definitions(source: &Source) -> &Definitions {
    source.markup.definitions.get_or_init(|| {
        let (text, outline) = (&*source.text, Outline::new(&source.text).unwrap_or_default());
        let types = outline.types.iter().map(|(name, &span)| (format_smolstr!("%{name}"), whole(text, span)));
        let globals = outline.globals.iter().map(|(name, entity)| {
            let definition = match *entity {
                Entity::Variable(span) => variable(text, span),
                Entity::Function { header, .. } => interface(text, header),
            };
            (format_smolstr!("@{name}"), definition)
        });
        types.chain(globals).collect()
    })
}

/// A definition by all its text, but for what optimisers add without changing its meaning.
fn whole(text: &str, span: Span) -> Definition {
    let mut hasher = DefaultHasher::new();
    let meaningful =
        Cursor::each(text, span).take_while(|at| at.word() != "align" && at.kind != Kind::Metadata);
    let is_idle = |at: &Cursor| {
        at.kind == Kind::Comma || at.word() == "dso_local" || at.word().ends_with("unnamed_addr")
    };
    meaningful.filter(|at| !is_idle(at)).for_each(|at| at.text().hash(&mut hasher));
    Definition { digest: hasher.finish(), names: names(text, span), is_private_variable: false }
}

/// What a variable first holds does not matter, unless it is a constant.
fn variable(text: &str, span: Span) -> Definition {
    let keyword =
        Cursor::each(text, span).find(|at| matches!(at.word(), "global" | "constant" | "alias" | "ifunc"));
    let Some(keyword) = keyword.filter(|at| at.word() == "global") else { return whole(text, span) };
    let is_private_variable = matches!(Cursor::within(text, span).word(), "internal" | "private");
    // An optimiser may give a private one another type, and code for its values anew.
    let end = if is_private_variable { span.end } else { keyword.span().end };
    Definition { is_private_variable, ..whole(text, Span { end, ..span }) }
}

/// What a caller must agree with, and what an exception in the function runs.
fn interface(text: &str, header: Span) -> Definition {
    let (mut hasher, mut cursor, mut mentioned) =
        (DefaultHasher::new(), Cursor::within(text, header), Vec::new());
    let mut position = 0;
    while cursor.kind != Kind::End {
        let (start, word) = (cursor.start(), cursor.word());
        position += u32::from(matches!(cursor.kind, Kind::Global | Kind::Comma));
        cursor.advance();
        // How many tokens or brackets belong to the keyword.
        let arguments = match word {
            "byval" | "byref" | "sret" | "inalloca" | "cc" => 1,
            "personality" => 2,
            "zeroext" | "signext" | "inreg" => 0,
            _ if word.ends_with("cc") && word != "ccc" => 0,
            // The commas within an attribute part no parameters.
            _ if !word.is_empty() && cursor.kind == Kind::OpenParen => {
                _ = cursor.skip();
                continue;
            }
            _ => continue,
        };
        _ = (0..arguments).try_for_each(|_| cursor.skip());
        let part = whole(text, cursor.since(start));
        (part.digest, position).hash(&mut hasher);
        mentioned.extend(part.names);
    }
    Definition { digest: hasher.finish(), names: mentioned, is_private_variable: false }
}

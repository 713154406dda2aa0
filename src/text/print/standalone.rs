//! Prints functions as a module of their own, with a stand-in for each thing that they refer to.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::constant::attributes;
use super::listing::{Declarations, Listing};
use super::{commas, put};
use crate::ir::{Aggregate, DataLayout, Function, Global, Op, Slot, Span, Type};
use crate::text::cursor::{Cursor, Kind};
use crate::text::name::{Name, Quoted, global_name};
use crate::text::outline::{Entity, Outline};

/// A valid module that defines `functions`, under the data layout of the first.
///
/// It says what the IR says of them, so hints, debug records, metadata and the attributes that bear on
/// no meaning are left out. Whatever else they use is declared.
pub fn print_functions(functions: &[&Function]) -> String {
    let mut module = Standalone::default();
    if let Some(first) = functions.first().filter(|first| *first.layout != DataLayout::default()) {
        put!(&mut module.head, "target datalayout = \"{}\"\n", first.layout);
    }
    module.seen.extend(functions.iter().map(|function| format!("@{}", Name::from(function.name.as_str()))));
    let mut sources = FxHashMap::default();
    let (mut bodies, mut declarations) = (Vec::new(), Declarations::new());
    for function in functions {
        let mut body = String::new();
        Listing::new(function).write_standalone(&mut body, &mut declarations);
        module.seen.extend(declarations.keys().map(|name| format!("@{name}")));
        let mut needs_text = false;
        for data in function.values.values() {
            let source = if let Op::Gep(source) = data.op { source } else { Type::Void };
            needs_text |= !module.define_type(data.ty) | !module.define_type(source);
            needs_text |= matches!(data.op, Op::Opaque(_) | Op::OpaqueConst(_) | Op::Global(..));
            if let Op::Global(global, _) = &data.op {
                module.define_global(global);
            }
        }
        needs_text |= !module.define_type(function.result);
        if let Some(source) = function.source.as_ref().filter(|_| needs_text) {
            let outline = sources.entry(source.text.as_ptr()).or_insert_with(|| Outline::new(&source.text));
            if let Ok(outline) = outline {
                body = module.adopt(&body, &source.text, outline);
            }
        }
        bodies.push(body + "\n");
    }
    let tail: String = declarations.into_values().chain([module.tail]).collect();
    let parts = [module.head].into_iter().chain(bodies).chain([tail]);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// What stands around the functions.
#[derive(Default)]
struct Standalone {
    head: String,
    tail: String,
    /// The types and globals that are there, by their spelling.
    seen: FxHashSet<String>,
}

impl Standalone {
    /// Defines the named structs in `ty`. Returns false if a part of it is known only as text.
    fn define_type(&mut self, ty: Type) -> bool {
        let Type::Aggregate(aggregate) = ty else {
            return !matches!(ty, Type::Opaque(_))
                && !matches!(ty.lane(), Some(crate::ir::Scalar::Pointer(Some(_))));
        };
        match aggregate.as_ref() {
            Aggregate::Array { element, .. } => self.define_type(*element),
            Aggregate::Struct { name, fields, packed } => {
                let is_whole = fields.iter().filter(|&&field| !self.define_type(field)).count() == 0;
                if let Some(name) = name.filter(|name| is_whole && self.seen.insert(name.to_string())) {
                    let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
                    put!(&mut self.head, "{name} = type {open} {} {close}\n", commas(fields.iter()));
                }
                is_whole
            }
        }
    }

    fn define_global(&mut self, global: &Global) {
        let name = format!("@{}", Name::from(global.name.as_str()));
        if global.size.is_none() || !self.seen.insert(name.clone()) {
            return;
        }
        let definition = match (&global.contents, global.size) {
            (Some(bytes), _) => format!("constant [{} x i8] c{}", bytes.len(), Quoted(bytes)),
            (None, size) => format!("external global [{} x i8]", size.unwrap_or(0)),
        };
        put!(&mut self.head, "{name} = {definition}, align {}\n", global.align.bytes());
    }

    /// Makes text that came from the module `source` valid here, and declares what it refers to.
    fn adopt(&mut self, body: &str, source: &str, outline: &Outline) -> String {
        let mut wanted = Vec::new();
        let body = respell(body, source, outline, &mut wanted);
        while let Some(name) = wanted.pop() {
            if !self.seen.insert(name.clone()) {
                continue;
            }
            let mut copy = |span: Span| respell(&source[span.range()], source, outline, &mut wanted);
            match outline.globals.get(&global_name(&name)).filter(|_| name.starts_with('@')) {
                Some(&Entity::Function { header, attributes }) => {
                    let signature = copy(signature(source, Span { end: attributes.start, ..header }));
                    let mut groups = Cursor::within(source, attributes);
                    put!(&mut self.tail, "declare {signature}");
                    while groups.kind != Kind::End {
                        if groups.kind == Kind::Group {
                            put!(&mut self.tail, " {}", copy(groups.span()));
                        }
                        groups.advance();
                    }
                    self.tail.push('\n');
                }
                Some(&Entity::Variable(span)) => {
                    put!(&mut self.head, "{name} = external {}global i8\n", placement(source, span))
                }
                None => match outline.types.get(&Name::of(&name)).filter(|_| name.starts_with('%')) {
                    // A type must be defined before an instruction asks for its size.
                    Some(&span) => self.head.insert_str(0, &format!("{name} = type {}\n", copy(span))),
                    None => drop(self.seen.remove(&name)),
                },
            }
        }
        body
    }
}

/// `text` with its attribute groups written out and its metadata nodes empty. Its globals and local
/// names, some of which are types, are added to `wanted`.
fn respell(text: &str, source: &str, outline: &Outline, wanted: &mut Vec<String>) -> String {
    let (mut cursor, mut out) = (Cursor::new(text, 0), String::new());
    while cursor.kind != Kind::End {
        out.push_str(&text[cursor.previous_end as usize..cursor.start() as usize]);
        let (kind, token) = (cursor.kind, cursor.take());
        let token: Cow<str> = match kind {
            Kind::Global => format!("@{}", Name::Text(global_name(token))).into(),
            Kind::Local => format!("%{}", Name::of(token)).into(),
            Kind::Node => "!{}".into(),
            Kind::Group => {
                outline.groups.get(token).map_or_else(String::new, |&span| effects(source, span)).into()
            }
            _ => token.into(),
        };
        out.push_str(&token);
        if matches!(kind, Kind::Global | Kind::Local) {
            wanted.push(token.into_owned());
        }
    }
    out
}

/// Those attributes of the group at `span` that say what a call may do.
fn effects(source: &str, span: Span) -> String {
    let (mut cursor, mut kept) = (Cursor::within(source, span), Vec::new());
    while cursor.kind != Kind::End {
        let (start, word) = (cursor.start(), cursor.take());
        if word == "memory" && cursor.skip().is_ok()
            || matches!(word, "nounwind" | "willreturn" | "readnone" | "readonly" | "writeonly" | "strictfp")
        {
            kept.push(&source[cursor.since(start).range()]);
        }
    }
    kept.join(" ")
}

/// A function's header without the metadata and the linkage, which a declaration cannot have.
fn signature(source: &str, header: Span) -> Span {
    let mut cursor = Cursor::within(source, header);
    let is_linkage = |word: &str| {
        ["private", "internal", "available_externally", "linkonce", "weak"]
            .iter()
            .any(|it| word.starts_with(it))
    };
    while matches!(cursor.kind, Kind::Metadata | Kind::Node) || is_linkage(cursor.word()) {
        cursor.advance();
    }
    Span { start: cursor.start(), ..header }
}

/// What the definition of a variable says of its thread and address space.
fn placement(source: &str, definition: Span) -> String {
    let (mut cursor, mut out) = (Cursor::within(source, definition), String::new());
    while !matches!(cursor.word(), "" | "global" | "constant" | "alias" | "ifunc") {
        let (start, word) = (cursor.start(), cursor.take());
        let is_whole = cursor.kind != Kind::OpenParen || cursor.skip().is_ok();
        if is_whole && matches!(word, "thread_local" | "addrspace") {
            put!(&mut out, "{} ", &source[cursor.since(start).range()]);
        }
    }
    out
}

impl Listing<'_> {
    /// Writes a function as the IR describes it.
    pub(super) fn write_standalone(&self, out: &mut String, declarations: &mut Declarations) {
        let function = self.function;
        let promised = |slot, ty| attributes(function.attributes.get(&slot), ty);
        let params = function.params.iter().map(|&param| {
            let ty = function[param].ty;
            format!("{ty} {}{}", promised(Slot::Value(param), ty), self.operand(param))
        });
        let (result, name) = (function.result, Name::from(function.name.as_str()));
        put!(out, "define {}{result} @{name}({}) ", promised(Slot::Return, result), commas(params));
        out.push_str(if function.optnone { "noinline optnone {" } else { "{" });
        for (block, data) in &function.blocks {
            if block != function.entry() {
                put!(out, "\n\n{}:", self.label(block));
            } else if data.name.is_some() {
                put!(out, "\n{}:", self.label(block));
            }
            for &inst in data.insts.iter().filter(|&&inst| !matches!(function[inst].op, Op::Hint | Op::Debug))
            {
                out.push_str("\n  ");
                self.write_bare(out, inst, declarations);
            }
        }
        out.push_str("\n}");
    }
}

//! Prints functions as a module of their own, with a stand-in for each thing that they refer to.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::attributes::attributes;
use super::excerpt::Excerpts;
use super::listing::{Declarations, Listing};
use super::{commas, put};
use crate::ir::{Aggregate, DataLayout, Function, Global, Op, Scalar, Slot, Type};
use crate::text::name::{Name, Quoted};

/// A valid module that defines `functions`, under the data layout of the first.
///
/// It says what the IR says of them, so hints, debug records, metadata and the attributes that bear on
/// no meaning are left out. Whatever else they use is declared. Invalid functions are printed
/// as they are, as far as that is possible.
pub fn print_functions(functions: &[&Function]) -> String {
    let (mut entities, mut declarations) = (Entities::default(), Declarations::new());
    let (mut sources, mut paragraphs) = (FxHashMap::default(), Vec::new());
    for function in functions {
        if !Listing::can_name(function) {
            paragraphs.push(format!("; {} refers to a value that it lacks\n", global(&function.name)));
            continue;
        }
        let listing = Listing::new(function);
        let is_whole = entities.define_for(function);
        let excerpts = function.source.as_ref().filter(|_| !is_whole).and_then(|source| {
            sources.entry(source.text.as_ptr()).or_insert_with(|| Excerpts::new(&source.text)).as_ref()
        });
        let traits = excerpts.map_or_else(String::new, |excerpts| excerpts.traits_of(function));
        let mut text = String::new();
        listing.write_standalone(&mut text, &traits, &mut declarations);
        if let Some(excerpts) = excerpts {
            text = excerpts.adopt(&text, &listing, &mut entities);
        }
        paragraphs.push(text + "\n");
    }
    entities.0.extend(declarations.into_iter().map(|(name, declaration)| (format!("@{name}"), declaration)));
    entities.0.extend(functions.iter().map(|function| (global(&function.name), String::new())));
    let mut head = String::new();
    if let Some(first) = functions.first().filter(|first| *first.layout != DataLayout::default()) {
        put!(&mut head, "target datalayout = \"{}\"\n", first.layout);
    }
    // A type must be defined before anything asks for its size.
    head.extend(entities.starting_with("%").chain(entities.starting_with("@")));
    paragraphs.insert(0, head);
    paragraphs.push(entities.starting_with("declare").collect());
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n")
}

fn global(name: &str) -> String {
    format!("@{}", Name::from(name))
}

/// The line that defines or declares each type and global, by its spelling.
#[derive(Default)]
pub struct Entities(pub IndexMap<String, String>);

impl Entities {
    fn starting_with(&self, start: &str) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str).filter(move |line| line.starts_with(start))
    }

    /// Defines the types and globals of `function`. Returns false if only its text tells of some.
    fn define_for(&mut self, function: &Function) -> bool {
        let mut is_whole = self.define_type(function.result);
        for data in function.values.values() {
            is_whole &= self.define_type(data.ty);
            is_whole &= match &data.op {
                Op::Gep(source) => self.define_type(*source),
                Op::Global(global, _) => {
                    self.define_global(global);
                    false
                }
                op => !matches!(op, Op::Opaque(_) | Op::OpaqueConst(_)),
            };
        }
        is_whole
    }

    fn define_type(&mut self, ty: Type) -> bool {
        let Type::Aggregate(aggregate) = ty else {
            return !matches!((ty, ty.lane()), (Type::Opaque(_), _) | (_, Some(Scalar::Pointer(Some(_)))));
        };
        match aggregate.as_ref() {
            Aggregate::Array { element, .. } => self.define_type(*element),
            Aggregate::Struct { name, fields, packed } => {
                let is_whole =
                    fields.iter().fold(true, |is_whole, &field| is_whole & self.define_type(field));
                if let Some(name) = name.filter(|_| is_whole) {
                    let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
                    let line = || format!("{name} = type {open} {} {close}\n", commas(fields.iter()));
                    self.0.entry(name.to_string()).or_insert_with(line);
                }
                is_whole
            }
        }
    }

    fn define_global(&mut self, variable: &Global) {
        let Some(size) = variable.size else { return };
        self.0.entry(global(&variable.name)).or_insert_with_key(|name| {
            let align = variable.align.bytes();
            match &variable.contents {
                Some(bytes) => format!("{name} = constant [{size} x i8] c{}, align {align}\n", Quoted(bytes)),
                None if variable.is_constant => {
                    format!("{name} = external constant [{size} x i8], align {align}\n")
                }
                None => format!("{name} = external global [{size} x i8], align {align}\n"),
            }
        });
    }
}

impl Listing<'_> {
    /// Writes a function as the IR describes it, with `traits` after its parameters.
    pub(super) fn write_standalone(&self, out: &mut String, traits: &str, declarations: &mut Declarations) {
        let function = self.function;
        let promised = |slot, ty| attributes(function.attributes.get(&slot), ty);
        let params = function.params.iter().map(|&param| {
            let ty = function[param].ty;
            format!("{ty} {}{}", promised(Slot::Value(param), ty), self.operand(param))
        });
        let is_variadic = function.source.as_ref().is_some_and(|source| source.markup.is_variadic);
        let params = params.chain(is_variadic.then(|| "...".to_owned()));
        let (result, name) = (function.result, global(&function.name));
        put!(out, "define {}{result} {name}({})", promised(Slot::Return, result), commas(params));
        put!(out, "{}{traits} {{", if function.optnone { " noinline optnone" } else { "" });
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

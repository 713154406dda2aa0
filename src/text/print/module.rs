//! Prints a module as its text, with each edited function in the place of its definition.

use std::fmt;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::listing::{Declarations, Listing, attachments};
use super::repair::{Renumbering, may_need_repair, repair};
use super::{commas, put};
use crate::ir::{Block, Function, Origin, Source, Span, Value};
use crate::text::Module;

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_as_read = |function: &&Function| self.source_of(function).is_some_and(|source| !source.edited);
        let changed = self.functions.iter().filter(|function| !is_as_read(function));
        let mut unplaced: FxHashMap<&str, _> =
            changed.clone().map(|function| (&*function.name, function)).collect();
        if unplaced.is_empty() {
            return f.write_str(&self.text);
        }
        let (mut out, mut copied) = (String::new(), 0);
        let (mut declarations, mut renumbering) = (Declarations::new(), Renumbering::default());
        let may_splat = memchr::memmem::find(self.text.as_bytes(), b"> splat (").is_some();
        let needs_repair = may_need_repair(&self.text);
        for (name, span) in &self.definitions {
            let Some(function) = unplaced.remove(name.as_str()) else { continue };
            out.push_str(&self.text[copied..span.start as usize]);
            copied = span.end as usize;
            let mut listing = Listing::new(function);
            listing.may_splat = may_splat;
            let Some(source) = self.source_of(function).filter(|source| source.span == *span) else {
                listing.write_standalone(&mut out, "", &mut declarations);
                continue;
            };
            listing.write_edited(&mut out, source, &mut declarations);
            if needs_repair {
                renumbering.insert(name.as_str().into(), listing.addresses());
            } else {
                f.write_str(out.drain(..).as_str())?;
            }
        }
        out.push_str(&self.text[copied..]);
        for function in changed.filter(|function| unplaced.contains_key(&*function.name)) {
            out.push('\n');
            Listing::new(function).write_standalone(&mut out, "", &mut declarations);
            out.push('\n');
        }
        for (_, declaration) in
            declarations.iter().filter(|(name, _)| !self.intrinsics.contains(name.as_str()))
        {
            put!(&mut out, "\n{declaration}");
        }
        f.write_str(&if needs_repair { repair(&out, &renumbering) } else { out })
    }
}

impl Module {
    /// The source of `function`, if that is this module.
    fn source_of<'f>(&self, function: &'f Function) -> Option<&'f Source> {
        function.source.as_ref().filter(|source| Arc::ptr_eq(&source.text, &self.text))
    }
}

impl Listing<'_> {
    /// Writes a function whose blocks and edges are as they were read.
    fn write_edited(&self, out: &mut String, source: &Source, declarations: &mut Declarations) {
        let (function, text) = (self.function, &*source.text);
        let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
        if function.blocks.len() > 1
            && memchr::memmem::find(text[source.span.range()].as_bytes(), b"; preds = ").is_some()
        {
            for block in function.blocks.keys().rev() {
                function.successors(block).iter().for_each(|&successor| predecessors[successor].push(block));
            }
        }
        let start = out.len();
        self.respell(out, source, source.markup.header, &[]);
        out.push_str(trailing_comment(text, source.markup.header));
        for (block, data) in &function.blocks {
            if block != function.entry() || data.name.is_some() {
                let label = format!("{}:", self.label(block));
                out.push_str(if block == function.entry() { "\n" } else { "\n\n" });
                match predecessors[block].as_slice() {
                    [] => out.push_str(&label),
                    from => {
                        let from = commas(from.iter().map(|&from| format!("%{}", self.label(from))));
                        put!(out, "{label:49} ; preds = {from}");
                    }
                }
            }
            data.insts.iter().for_each(|&inst| self.write_line(out, inst, source, declarations));
        }
        out.push_str("\n}");
        if text[source.markup.header.end as usize..].starts_with('\r') {
            let body = out.split_off(start);
            out.push_str(&body.replace("\r\n", "\n").replace('\n', "\r\n"));
        }
    }

    /// Writes a line break and an instruction, with what it inherits from the text.
    fn write_line(&self, out: &mut String, inst: Value, source: &Source, declarations: &mut Declarations) {
        let (text, origin) = (&*source.text, self.function[inst].origin);
        if let Origin::Read(span) = origin {
            out.push_str(leading_comments(text, span));
            out.push_str("\n  ");
            self.write_as_read(out, inst, source, span);
            return out.push_str(trailing_comment(text, span));
        }
        out.push_str("\n  ");
        self.write_from_ir(out, inst, declarations);
        let mut inherited = origin.span().into_iter().flat_map(|span| attachments(text, span));
        if let Some((_, location)) = inherited.find(|&(kind, _)| kind == "!dbg") {
            out.push_str(&text[location.range()]);
        }
    }
}

/// The comment lines right above `span`, each with the line break before it.
fn leading_comments(text: &str, span: Span) -> &str {
    let Some(above) = text[..span.start as usize].trim_end_matches([' ', '\t']).strip_suffix('\n') else {
        return "";
    };
    let mut start = above.len();
    while let Some(at) = memchr::memrchr(b'\n', &above.as_bytes()[..start])
        && let line = above[at + 1..start].trim()
        && line.starts_with(';')
        && !line.contains('\r')
    {
        start = at;
    }
    &above[start..]
}

/// The comment that follows `span` on its line, with the space before it.
fn trailing_comment(text: &str, span: Span) -> &str {
    let after = &text[span.end as usize..];
    let is_comment = after.trim_start_matches([' ', '\t']).starts_with(';');
    if is_comment { after.split(['\r', '\n']).next().unwrap_or_default() } else { "" }
}

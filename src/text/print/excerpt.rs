//! Takes unmodelled text out of its module, and declares what that text refers to.

use super::listing::Listing;
use super::put;
use super::repair::{Renumbering, repair};
use super::standalone::Entities;
use crate::ir::{Function, Span};
use crate::text::cursor::{Cursor, Kind};
use crate::text::name::{Name, global_name};
use crate::text::outline::{Entity, Outline};

/// A module to take text from.
pub struct Excerpts<'a> {
    source: &'a str,
    outline: Outline<'a>,
}

impl<'a> Excerpts<'a> {
    pub fn new(source: &'a str) -> Option<Self> {
        Some(Self { source, outline: Outline::new(source).ok()? })
    }

    /// The name that `function` has in the module, and the text after its parameters there.
    fn header_of(&self, function: &Function) -> Option<(&'a str, Span)> {
        let header = function.source.as_ref()?.markup.header;
        let mut cursor = Cursor::within(self.source, Span { end: header.end - 1, ..header });
        while cursor.kind != Kind::Global {
            cursor.skip().ok()?;
        }
        let name = cursor.take();
        cursor.skip().ok()?;
        Some((name, Span { start: cursor.previous_end, end: header.end - 1 }))
    }

    /// What the opaque instructions of `function` need of its header: its float environment and its
    /// personality.
    pub fn traits_of(&self, function: &Function) -> String {
        let Some((_, span)) = self.header_of(function) else { return String::new() };
        let (mut traits, mut cursor) = (self.traits(span), Cursor::within(self.source, span));
        while cursor.word() != "personality" && cursor.skip().is_ok() {}
        let start = cursor.start();
        while cursor.kind != Kind::Metadata && cursor.skip().is_ok() {}
        put!(&mut traits, " {}", &self.source[cursor.since(start).range()]);
        traits.trim_end().to_owned()
    }

    /// Those function attributes in `span` and in its groups that the reader heeds, each after a space.
    fn traits(&self, span: Span) -> String {
        let (mut cursor, mut kept) = (Cursor::within(self.source, span), String::new());
        // Groups within a group are not followed, or one that names itself would never end.
        let is_group = self.source[span.range()].starts_with('{');
        while cursor.kind != Kind::End {
            let (start, token) = (cursor.start(), cursor.take());
            let is_kept = match token {
                "nounwind" | "willreturn" | "readnone" | "readonly" | "writeonly" | "strictfp" => true,
                "memory" | "denormal_fpenv" => cursor.skip().is_ok(),
                _ => {
                    token.starts_with("\"denormal-fp-math")
                        && cursor.eat(Kind::Equals)
                        && cursor.eat(Kind::String)
                }
            };
            if is_kept {
                put!(&mut kept, " {}", &self.source[cursor.since(start).range()]);
            } else if !is_group && let Some(&group) = self.outline.groups.get(token) {
                kept += &self.traits(group);
            }
        }
        kept
    }

    /// Makes `text`, which is `listing`'s function, valid outside the module, given `entities`.
    pub fn adopt(&self, text: &str, listing: &Listing, entities: &mut Entities) -> String {
        let mut renumbering = Renumbering::default();
        if let Some((name, _)) = self.header_of(listing.function) {
            renumbering.insert(global_name(name), listing.addresses());
        }
        let mut wanted = Vec::new();
        let text = self.respell(&repair(text, &renumbering), &mut wanted);
        while let Some(name) = wanted.pop() {
            if !entities.0.contains_key(&name)
                && let Some(line) = self.stand_in(&name, &mut wanted)
            {
                entities.0.insert(name, line);
            }
        }
        text
    }

    /// The line that declares the global, or defines the type, of this name.
    fn stand_in(&self, name: &str, wanted: &mut Vec<String>) -> Option<String> {
        let mut copy = |span: Span| self.respell(&self.source[span.range()], wanted);
        if name.starts_with('%') {
            return Some(format!("{name} = type {}\n", copy(*self.outline.types.get(&Name::of(name))?)));
        }
        Some(match *self.outline.globals.get(&global_name(name))? {
            Entity::Variable(span) => format!("{name} = external {}global i8\n", self.placement(span)),
            Entity::Function { header, attributes } => {
                let signature = self.without_linkage(Span { end: attributes.start, ..header });
                format!("declare {}{}\n", copy(signature), self.traits(attributes))
            }
        })
    }

    /// `text` with its attribute groups written out and its metadata nodes empty. Its globals and its
    /// local names, some of which are types, are added to `wanted`.
    fn respell(&self, text: &str, wanted: &mut Vec<String>) -> String {
        let (mut cursor, mut out) = (Cursor::new(text, 0), String::new());
        while cursor.kind != Kind::End {
            let space = &text[cursor.previous_end as usize..cursor.start() as usize];
            let (kind, token) = (cursor.kind, cursor.take());
            match kind {
                Kind::Global | Kind::Local => {
                    let name =
                        if kind == Kind::Local { Name::of(token) } else { Name::Text(global_name(token)) };
                    wanted.push(format!("{}{name}", &token[..1]));
                    put!(&mut out, "{space}{}{name}", &token[..1]);
                }
                Kind::Node => put!(&mut out, "{space}!{{}}"),
                Kind::Group => out.extend(self.outline.groups.get(token).map(|&group| self.traits(group))),
                _ => out.extend([space, token]),
            }
        }
        out
    }

    /// A function's header without the metadata and the linkage, which a declaration cannot have.
    fn without_linkage(&self, header: Span) -> Span {
        let mut cursor = Cursor::within(self.source, header);
        let linkages = ["private", "internal", "available_externally", "linkonce", "weak"];
        while matches!(cursor.kind, Kind::Metadata | Kind::Node)
            || linkages.contains(&cursor.word().trim_end_matches("_odr"))
        {
            cursor.advance();
        }
        Span { start: cursor.start(), ..header }
    }

    /// What the definition of a variable says of its thread and its address space.
    fn placement(&self, definition: Span) -> String {
        let (mut cursor, mut out) = (Cursor::within(self.source, definition), String::new());
        while !matches!(cursor.word(), "" | "global" | "constant" | "alias" | "ifunc") {
            let (start, word) = (cursor.start(), cursor.take());
            let is_whole = cursor.kind != Kind::OpenParen || cursor.skip().is_ok();
            if is_whole && matches!(word, "thread_local" | "addrspace") {
                put!(&mut out, "{} ", &self.source[cursor.since(start).range()]);
            }
        }
        out
    }
}

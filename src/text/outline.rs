//! Finds where each top-level entity of a module stands, so that it can be read when it is needed.
//!
//! An entity ends where the next begins, outside all brackets. Nothing else of its grammar is known here.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Result;
use super::cursor::{Cursor, Kind};
use super::name::{Name, global_name};
use super::read::starts_statement;
use crate::ir::{DataLayout, Span};

/// Where the entities of a module stand.
#[derive(Default)]
pub struct Outline<'a> {
    pub triple: Option<&'a str>,
    pub layout: DataLayout,
    layout_text: &'a str,
    /// What follows `type` in each named type's definition.
    pub types: FxHashMap<Name<'a>, Span>,
    pub globals: FxHashMap<Cow<'a, str>, Entity>,
    /// The braces of each attribute group.
    pub groups: FxHashMap<&'a str, Span>,
    /// What follows `=` in each numbered metadata node's definition.
    pub nodes: FxHashMap<u32, Span>,
    /// The header and the body of each function definition.
    pub definitions: Vec<(Span, Span)>,
    /// The globals and nodes that were used before their definition.
    early_uses: Vec<u32>,
}

/// Where a global is defined or declared.
#[derive(Clone, Copy)]
pub enum Entity {
    /// What follows `=` in the definition of a variable or an alias.
    Variable(Span),
    /// What follows `define` or `declare`, up to the body; and the part of that after the parameters.
    Function { header: Span, attributes: Span },
}

impl<'a> Outline<'a> {
    /// Outlines `text`, and checks that whatever it uses outside function bodies is defined.
    pub fn new(text: &'a str) -> Result<Self> {
        let (mut outline, mut cursor) = (Self::default(), Cursor::new(text, 0));
        while cursor.kind != Kind::End {
            outline.entity(&mut cursor)?;
        }
        if let Some(triple) = outline.triple.filter(|_| outline.layout_text.is_empty()) {
            outline.layout = DataLayout::for_triple(triple);
        }
        for &offset in &outline.early_uses {
            outline.check_defined(&Cursor::new(text, offset))?;
        }
        Ok(outline)
    }

    /// Checks that the token, if it names a global or a metadata node, names one that exists.
    pub fn check_defined(&self, at: &Cursor) -> Result<()> {
        if self.is_undefined(at) {
            return Err(at.error(at.span(), format!("`{}` is not defined", at.text())));
        }
        Ok(())
    }

    /// Where the metadata node that this token names is defined.
    pub fn node(&self, token: &str) -> Option<Span> {
        self.nodes.get(&token[1..].parse().ok()?).copied()
    }

    /// The address space that the data layout gives this name.
    pub fn address_space(&self, name: &str) -> u32 {
        self.layout_text.split('-').find_map(|part| part.strip_prefix(name)?.parse().ok()).unwrap_or(0)
    }

    fn is_undefined(&self, at: &Cursor) -> bool {
        match at.kind {
            Kind::Node => self.node(at.text()).is_none(),
            Kind::Global => {
                let name = global_name(at.text());
                !name.starts_with("llvm.") && !self.globals.contains_key(&name)
            }
            _ => false,
        }
    }

    fn entity(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        if !starts_entity(cursor) {
            return Err(cursor.expected("a definition or a declaration"));
        }
        let first = cursor.clone();
        match (first.kind, cursor.take()) {
            (Kind::Word, "define" | "declare") => self.function(cursor, &first),
            (Kind::Word, "target") => self.target(cursor),
            (Kind::Word, "attributes") => {
                let name = cursor.expect(Kind::Group)?;
                cursor.expect(Kind::Equals)?;
                let span = self.rest(cursor)?;
                self.groups.insert(name, span);
                Ok(())
            }
            (Kind::Word, "uselistorder" | "uselistorder_bb") => skip_use_order(cursor).map(drop),
            (Kind::Word, _) => self.rest(cursor).map(drop),
            (kind, name) => {
                cursor.expect(Kind::Equals)?;
                if kind == Kind::Local {
                    cursor.expect_word("type")?;
                }
                let span = self.rest(cursor)?;
                match (kind, Name::of(name)) {
                    (Kind::Local, name) => define(&mut self.types, name, span, &first),
                    (Kind::Node, Name::Number(number)) => define(&mut self.nodes, number, span, &first),
                    (Kind::Global, _) => {
                        define(&mut self.globals, global_name(name), Entity::Variable(span), &first)
                    }
                    _ => Ok(()),
                }
            }
        }
    }

    fn target(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let property = cursor.take();
        cursor.expect(Kind::Equals)?;
        let (span, value) = (cursor.span(), cursor.string()?);
        match property {
            "triple" => self.triple = Some(value).filter(|triple| !triple.is_empty()),
            _ => {
                let malformed =
                    |part| cursor.error(span, format!("`{part}` is malformed in this data layout"));
                (self.layout, self.layout_text) = (DataLayout::parse(value).map_err(malformed)?, value);
            }
        }
        Ok(())
    }

    fn function(&mut self, cursor: &mut Cursor<'a>, keyword: &Cursor) -> Result<()> {
        let start = cursor.start();
        while cursor.kind != Kind::Global {
            if cursor.kind == Kind::End || starts_entity(cursor) {
                return Err(cursor.expected("the function's name"));
            }
            self.skip(cursor)?;
        }
        let name = cursor.clone();
        cursor.advance();
        if cursor.kind != Kind::OpenParen {
            return Err(cursor.expected("`(`"));
        }
        cursor.skip()?;
        let (after_parameters, is_definition) = (cursor.previous_end, keyword.word() == "define");
        // Prefix and prologue data may hold braces that are not the body.
        let mut has_data = false;
        while cursor.kind != Kind::End && !starts_entity(cursor) {
            has_data |= matches!(cursor.word(), "prefix" | "prologue");
            if cursor.kind == Kind::OpenBrace && (!has_data || starts_statement(&cursor.peek())) {
                break;
            }
            self.skip(cursor)?;
        }
        let (header, attributes) = (cursor.since(start), cursor.since(after_parameters));
        if is_definition {
            let body = skip_body(cursor)?;
            self.definitions.push((Span { start: keyword.start(), end: body.start + 1 }, body));
        }
        define(&mut self.globals, global_name(name.text()), Entity::Function { header, attributes }, &name)
    }

    /// Passes what is left of an entity.
    fn rest(&mut self, cursor: &mut Cursor<'a>) -> Result<Span> {
        let start = cursor.start();
        loop {
            let needs_more =
                matches!(cursor.kind, Kind::Comma | Kind::Equals | Kind::Metadata) && cursor.text() != "!";
            self.skip(cursor)?;
            if !needs_more && (cursor.kind == Kind::End || starts_entity(cursor)) {
                return Ok(cursor.since(start));
            }
        }
    }

    fn skip(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        if cursor.text() == "!" {
            cursor.advance();
        } else if cursor.kind == Kind::Global && cursor.peek().kind == Kind::OpenParen {
            return Err(cursor.error(cursor.span(), "this function lacks `define` or `declare`"));
        }
        cursor.skip_and_visit(|at| {
            if self.is_undefined(at) {
                self.early_uses.push(at.start());
            }
            Ok(())
        })
    }
}

fn define<K: Hash + Eq, V>(table: &mut FxHashMap<K, V>, key: K, value: V, name: &Cursor) -> Result<()> {
    match table.entry(key) {
        Entry::Occupied(_) => Err(name.error(name.span(), format!("`{}` is defined twice", name.text()))),
        Entry::Vacant(entry) => {
            entry.insert(value);
            Ok(())
        }
    }
}

fn starts_entity(cursor: &Cursor) -> bool {
    match cursor.kind {
        Kind::Local | Kind::Global | Kind::Node | Kind::Metadata | Kind::OtherName => cursor.at_assignment(),
        _ => match cursor.word() {
            "target" => matches!(cursor.peek().word(), "triple" | "datalayout"),
            "define" | "declare" | "attributes" | "source_filename" | "module" => true,
            word => matches!(word, "uselistorder" | "uselistorder_bb"),
        },
    }
}

/// Passes a `uselistorder` directive from after its keyword. Returns whether it names a local last.
pub fn skip_use_order(cursor: &mut Cursor) -> Result<bool> {
    let mut is_local = false;
    while cursor.kind != Kind::Comma || cursor.peek().kind != Kind::OpenBrace {
        if starts_entity(cursor) || starts_statement(cursor) {
            return Err(cursor.expected("an order of uses"));
        }
        is_local = cursor.kind == Kind::Local;
        cursor.skip()?;
    }
    cursor.advance();
    cursor.advance();
    cursor.number::<u32>()?;
    while cursor.eat(Kind::Comma) {
        cursor.number::<u32>()?;
    }
    cursor.expect(Kind::CloseBrace).map(|_| is_local)
}

/// Passes a function's body. Looking only for braces, strings and comments is several times faster
/// than making tokens.
fn skip_body(cursor: &mut Cursor) -> Result<Span> {
    if cursor.kind != Kind::OpenBrace {
        return Err(cursor.expected("`{`"));
    }
    let (text, start) = (cursor.source(), cursor.start());
    let bytes = text.as_bytes();
    let after = |at: usize, end: &str| {
        memchr::memmem::find(&bytes[at..], end.as_bytes()).map_or(bytes.len(), |found| at + found + end.len())
    };
    let (mut at, mut depth) = (start as usize, 0);
    // There are five marks, and `memchr` finds at most three at once.
    let mut common = 0;
    while at < bytes.len() {
        if common < at {
            common = memchr::memchr3(b'}', b'"', b';', &bytes[at..]).map_or(bytes.len(), |found| at + found);
        }
        let mark = memchr::memchr2(b'{', b'/', &bytes[at..common]).map_or(common, |found| at + found);
        at = mark + 1;
        match bytes[mark..] {
            [b'{', ..] => depth += 1,
            [b'}', ..] if depth == 1 => {
                *cursor = Cursor::new(text, at as u32);
                return Ok(Span { start, end: at as u32 });
            }
            [b'}', ..] => depth -= 1,
            [b'"', ..] => at = after(at, "\""),
            [b';', ..] => {
                at = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |end| at + end)
            }
            [b'/', b'*', ..] => at = after(at + 1, "*/"),
            _ => {}
        }
    }
    let end = Span { start, end: start + 1 };
    Err(cursor.error(end, "this function's body is never closed; is the file cut off?"))
}

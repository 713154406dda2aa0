//! The reader. It outlines a module, then reads each function, and reads a type, a global or an
//! attribute group when a function first needs it, so that their order does not matter.

mod attributes;
mod body;
mod call;
mod constant;
mod global;
mod instruction;
mod locals;
mod number;
mod opaque;
mod opcode;
mod promises;
mod types;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

pub use constant::{parse_constant, parse_typed_constant};
pub use opcode::starts_statement;

use super::cursor::{Cursor, Kind};
use super::name::Name;
use super::outline::Outline;
use super::{Error, Module, Result};
use crate::ir::{self, DataLayout, Definitions, Global, Mask, Span, Type};

/// How deep types and constants may nest. Real programs stay below 50.
const MAX_NESTING: u32 = 200;

/// Reads and verifies a module.
///
/// ```
/// let module = lanefold::text::parse("define i8 @id(i8 %x) {\n  ret i8 %x\n}\n")?;
/// assert_eq!(module.functions[0].name, "id");
/// # Ok::<(), lanefold::text::Error>(())
/// ```
pub fn parse(text: impl Into<Arc<str>>) -> Result<Module> {
    let text: Arc<str> = text.into();
    if u32::try_from(text.len()).is_err() {
        return Err(Error::new(&text, Span::default(), "a module must be smaller than 4 GiB"));
    }
    let outline = Outline::new(&text)?;
    let mut reader = Reader::new(&text, &outline);
    reader.check_variables()?;
    let mut functions = Vec::with_capacity(outline.definitions.len());
    let mut definitions = Vec::with_capacity(outline.definitions.len());
    for &(header, body) in &outline.definitions {
        let function = body::read(&mut reader, &text, header, body)?;
        ir::verify(&function).map_err(|error| {
            let place = error.value.and_then(|value| function[value].origin.span());
            Error::new(&text, place.unwrap_or(header), error.message)
        })?;
        definitions.push((function.name.clone(), Span { start: header.start, end: body.end }));
        functions.push(function);
    }
    let intrinsics = outline.globals.keys().filter(|name| name.starts_with("llvm."));
    Ok(Module {
        functions,
        triple: outline.triple.map(Into::into),
        definitions,
        intrinsics: intrinsics.map(|name| name.as_ref().into()).collect(),
        text: text.clone(),
    })
}

/// A cursor into a module, with what has been read of its top-level entities.
struct Reader<'a> {
    cursor: Cursor<'a>,
    text: &'a str,
    outline: &'a Outline<'a>,
    layout: Arc<DataLayout>,
    definitions: Arc<OnceLock<Definitions>>,
    types: FxHashMap<Name<'a>, Type>,
    globals: FxHashMap<&'a str, Option<Arc<Global>>>,
    groups: FxHashMap<&'a str, attributes::Traits>,
    callees: FxHashMap<&'a str, call::Callee>,
    digests: promises::Digests<'a>,
    vector_types: Spellings<'a, Type>,
    masks: Spellings<'a, Mask>,
    /// How many types or constants enclose the cursor.
    nesting: u32,
    /// Whether constants are a person's, who may leave out types and write any number as a float.
    informal: bool,
}

/// What has been read of some kind, by its spelling.
struct Spellings<'a, T> {
    known: FxHashMap<&'a str, T>,
    /// The last that was looked up, which most often comes again.
    last: Option<(&'a str, T)>,
}

impl<T> Spellings<'_, T> {
    fn new() -> Self {
        Self { known: FxHashMap::default(), last: None }
    }
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, outline: &'a Outline<'a>) -> Self {
        Self {
            cursor: Cursor::new(text, 0),
            text,
            outline,
            layout: Arc::new(outline.layout.clone()),
            definitions: Arc::default(),
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            groups: FxHashMap::default(),
            callees: FxHashMap::default(),
            digests: promises::Digests::default(),
            vector_types: Spellings::new(),
            masks: Spellings::new(),
            nesting: 0,
            informal: false,
        }
    }

    /// Reads another part of the text, and comes back.
    fn visit<T>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let here = std::mem::replace(&mut self.cursor, Cursor::within(self.text, span));
        let result = read(self);
        self.cursor = here;
        result
    }

    /// Reads something in angle brackets, unless `cache` has its text. Most of the tokens in vector code
    /// belong to a few types and masks.
    fn recall<T: Clone>(
        &mut self,
        cache: impl Fn(&mut Self) -> &mut Spellings<'a, T>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let rest = self.cursor.rest();
        if let Some((text, last)) = cache(self).last.as_ref().filter(|last| rest.starts_with(last.0)).cloned()
        {
            self.cursor.pass(text);
            return Ok(last);
        }
        let Some(text) = (self.cursor.kind == Kind::OpenAngle).then(|| self.cursor.angled()).flatten() else {
            return read(self);
        };
        if let Some(known) = cache(self).known.get(text).cloned() {
            cache(self).last = Some((text, known.clone()));
            self.cursor.pass(text);
            return Ok(known);
        }
        let (start, new) = (self.cursor.start(), read(self)?);
        if self.cursor.since(start).range().len() == text.len() {
            cache(self).known.insert(text, new.clone());
        }
        Ok(new)
    }

    /// Reads something that may hold its like, without letting the stack overflow.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    fn too_deep(&self) -> Error {
        self.cursor.error(self.cursor.span(), format!("this nests more than {MAX_NESTING} levels deep"))
    }

    /// Reads items between commas, up to and with the bracket `closer`.
    fn list(&mut self, closer: Kind, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.cursor.kind != closer {
            item(self)?;
            while self.cursor.eat(Kind::Comma) {
                item(self)?;
            }
        }
        self.cursor.expect(closer).map(drop)
    }

    /// Reads something between parentheses.
    fn parenthesised<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cursor.expect(Kind::OpenParen)?;
        let result = read(self)?;
        self.cursor.expect(Kind::CloseParen)?;
        Ok(result)
    }

    /// Passes one token or one pair of brackets, in which every global and node must be defined.
    fn skip(&mut self) -> Result<()> {
        self.cursor.skip_and_visit(|at| self.outline.check_defined(at))
    }

    /// Passes a keyword, with its arguments if it has any.
    fn skip_keyword(&mut self) -> Result<()> {
        self.cursor.advance();
        if self.cursor.kind == Kind::OpenParen { self.skip() } else { Ok(()) }
    }
}

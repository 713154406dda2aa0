//! The local names of one function. Values and blocks share them, and a use may precede its definition.

use std::collections::hash_map::Entry;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::body::UNTOLD;
use crate::ir::{Block, Function, Op, Referent, Span, Value, ValueData};
use crate::text::name::Name;
use crate::text::{Error, Result};

/// What each name stands for. A value or a block is made when its name is first met.
pub struct Locals<'a> {
    text: &'a str,
    by_name: FxHashMap<Name<'a>, Local>,
    next_number: u32,
    /// Blocks are numbered as they are first mentioned. This is each one's place in the text.
    places: PrimaryMap<Block, Block>,
}

struct Local {
    referent: Referent,
    /// Where it was first used, as long as it is not defined.
    awaited: Option<Span>,
}

impl<'a> Locals<'a> {
    /// An empty table with room for `count` names from `text`.
    pub fn new(text: &'a str, count: usize) -> Self {
        let by_name = FxHashMap::with_capacity_and_hasher(count, Default::default());
        Self { text, by_name, next_number: 0, places: PrimaryMap::new() }
    }

    /// The value that is defined at `span`, under this name or else the next number.
    pub fn define_value(
        &mut self,
        function: &mut Function,
        name: Option<Name<'a>>,
        span: Span,
    ) -> Result<Value> {
        let name = self.new_name(name, span)?;
        let text = name.text().map(Into::into);
        let Referent::Value(value) =
            define(self.by_name.entry(name), self.text, span, || new_value(function))?
        else {
            return Err(Error::new(self.text, span, "this value is used as a label"));
        };
        function[value].name = text;
        Ok(value)
    }

    /// Defines the block at this `place` in the text, and returns its name or its number.
    pub fn define_block(&mut self, place: Block, name: Option<Name<'a>>, span: Span) -> Result<Name<'a>> {
        let name = self.new_name(name, span)?;
        let entry = self.by_name.entry(name.clone());
        let Referent::Block(block) = define(entry, self.text, span, || new_block(&mut self.places))? else {
            return Err(Error::new(self.text, span, "this label is used as a value"));
        };
        self.places[block] = place;
        Ok(name)
    }

    /// The value that `name` stands for at `span`.
    #[inline]
    pub fn use_value(&mut self, function: &mut Function, name: Name<'a>, span: Span) -> Result<Value> {
        let awaited = || Local { referent: new_value(function), awaited: Some(span) };
        // Most uses follow their definition, and looking up is quicker than making an entry.
        let known = self.by_name.get(&name).map(|local| local.referent);
        match known.unwrap_or_else(|| self.by_name.entry(name).or_insert_with(awaited).referent) {
            Referent::Value(value) => Ok(value),
            Referent::Block(_) => Err(Error::new(self.text, span, "expected a value, found a label")),
        }
    }

    /// The block that `name` stands for at `span`, to be replaced in the end by its [`Self::place`].
    pub fn use_block(&mut self, name: Name<'a>, span: Span) -> Result<Block> {
        let awaited = || Local { referent: new_block(&mut self.places), awaited: Some(span) };
        match self.by_name.entry(name).or_insert_with(awaited).referent {
            Referent::Block(block) => Ok(block),
            Referent::Value(_) => Err(Error::new(self.text, span, "expected a label, found a value")),
        }
    }

    /// Checks that every name that was used has been defined.
    pub fn check_defined(&self) -> Result<()> {
        let Some(span) = self.by_name.values().filter_map(|local| local.awaited).min() else { return Ok(()) };
        Err(Error::new(self.text, span, format!("`{}` is not defined", &self.text[span.range()])))
    }

    /// The number that a block has in the order of the text.
    pub fn place(&self, block: Block) -> Block {
        self.places[block]
    }

    /// Whether every block is its own [`Self::place`].
    pub fn are_blocks_in_place(&self) -> bool {
        self.places.iter().all(|(block, &place)| block == place)
    }

    /// Checks a number that is being defined, or gives the next one to what has no name.
    fn new_name(&mut self, name: Option<Name<'a>>, span: Span) -> Result<Name<'a>> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            // For a number that is defined already, "defined twice" says more.
            if number < self.next_number
                && self.by_name.get(&name).is_none_or(|local| local.awaited.is_some())
            {
                let message = format!("numbers must rise; expected `%{}` or more", self.next_number);
                return Err(Error::new(self.text, span, message));
            }
            self.next_number = number.saturating_add(1);
        }
        Ok(name)
    }
}

/// What the name that is defined at `span` stands for: that which its uses await, or else a `new` thing.
fn define(
    entry: Entry<Name, Local>,
    text: &str,
    span: Span,
    new: impl FnOnce() -> Referent,
) -> Result<Referent> {
    match entry {
        Entry::Vacant(entry) => Ok(entry.insert(Local { referent: new(), awaited: None }).referent),
        Entry::Occupied(mut entry) => match entry.get_mut().awaited.take() {
            Some(_) => Ok(entry.get().referent),
            None => Err(Error::new(text, span, format!("`%{}` is defined twice", entry.key()))),
        },
    }
}

/// A value that its definition has yet to fill in.
fn new_value(function: &mut Function) -> Referent {
    Referent::Value(function.values.push(ValueData::new(Op::Unreachable, [], UNTOLD)))
}

/// A block whose definition has yet to give its place.
fn new_block(places: &mut PrimaryMap<Block, Block>) -> Referent {
    Referent::Block(places.push(Block::new(0)))
}

//! Functions: an arena of values, and blocks that list the instructions among them.

use std::ops::{Index, IndexMut};
use std::sync::{Arc, OnceLock};

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{Attributes, Constant, DataLayout, Flags, Lane, Op, Promise, Slot, Type, VerifyError, verify};

/// A parameter, a constant or an instruction of one function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A basic block of one function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// A function definition.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name, without `@` or quotes.
    pub name: SmolStr,
    /// Its parameters, in order.
    pub params: Vec<Value>,
    /// The type that it returns.
    pub result: Type,
    /// Every value. An instruction that no block lists is dead, and means nothing.
    pub values: PrimaryMap<Value, ValueData>,
    /// The blocks, in the order of the text. The first is the entry.
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The attributes of the places that have any.
    pub attributes: FxHashMap<Slot, Attributes>,
    /// The promises that are not modelled: each instruction's, and under `None` those of the header.
    pub promises: FxHashMap<Option<Value>, Vec<Promise>>,
    /// How its types lie in memory.
    pub layout: Arc<DataLayout>,
    /// Whether it is marked `optnone`, and so must not be folded.
    pub optnone: bool,
    /// Whether a sanitizer watches its accesses, so that none may be widened.
    pub sanitized: bool,
    /// Whether it is marked `null_pointer_is_valid`.
    pub null_is_valid: bool,
    /// Who else may call it or define it.
    pub linkage: Linkage,
    /// Whether its calling convention is C's, or `fastcc`, for which C's will do.
    pub has_c_convention: bool,
    /// The text that it was read from, if any.
    pub source: Option<Source>,
}

/// How a function's symbol is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Any module may call it.
    External,
    /// `hidden`: any module of the same library or program may call it.
    Hidden,
    /// `internal` or `private`: only its own module may call it.
    Local,
    /// `weak`, `linkonce` and their `_odr` forms: other modules may define it too.
    Weak,
    /// `available_externally`: this is a copy of another module's definition.
    Copy,
}

/// The definition of a [`Value`].
#[derive(Clone, Debug)]
pub struct ValueData {
    /// How it is made.
    pub op: Op,
    /// Its operands.
    pub args: SmallVec<[Value; 4]>,
    /// Its type.
    pub ty: Type,
    /// Its flags.
    pub flags: Flags,
    /// Its name, without `%` or quotes. The printer numbers unnamed values and tells equal names apart.
    pub name: Option<SmolStr>,
    /// Where it comes from.
    pub origin: Origin,
}

/// The definition of a [`Block`].
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Its label, without quotes, unless it is numbered.
    pub name: Option<SmolStr>,
    /// Its instructions: first the `phi`s, last the terminator.
    pub insts: Vec<Value>,
}

/// How an instruction relates to the text that its function was read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// It has no text.
    #[default]
    Built,
    /// It is printed as this text, with its present operands. Only they may be changed.
    Read(Span),
    /// It replaces the instruction at this text, and takes over its line and debug location.
    Derived(Span),
}

impl Origin {
    /// The text that the instruction is, or replaces.
    pub fn span(self) -> Option<Span> {
        match self {
            Self::Built => None,
            Self::Read(span) | Self::Derived(span) => Some(span),
        }
    }

    /// The origin of an instruction that replaces one of this origin.
    pub fn derived(self) -> Self {
        self.span().map_or(Self::Built, Self::Derived)
    }
}

/// A range of bytes in a module's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The span as an index into the text.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The line and the column, both from 1, at which the span starts in `text`.
    pub fn position(self, text: &str) -> (u32, u32) {
        let before = &text[..text.floor_char_boundary(self.start as usize)];
        let line = memchr::memchr_iter(b'\n', before.as_bytes()).count();
        let column = before.chars().rev().take_while(|&c| c != '\n').count();
        (line as u32 + 1, column as u32 + 1)
    }
}

/// The text that a function was read from.
#[derive(Clone, Debug)]
pub struct Source {
    /// The whole module.
    pub text: Arc<str>,
    /// The function's definition, from `define` to the closing brace.
    pub span: Span,
    /// Whether the function has changed since. If not, it is printed byte for byte.
    pub(crate) edited: bool,
    pub(crate) markup: Arc<Markup>,
}

/// What the printer must know of a function's text in order to print it with other operands and numbers.
#[derive(Debug)]
pub(crate) struct Markup {
    /// The text from `define` to the opening brace.
    pub header: Span,
    /// Whether its parameters end with `...`.
    pub is_variadic: bool,
    /// Each parameter, operand and branch target, in the order of the text. Those of an instruction
    /// start with its operands in their order.
    pub mentions: Vec<Mention>,
    /// The number of each block that has no name.
    pub block_numbers: Vec<Option<u32>>,
    /// Those of the whole module, once they have been needed.
    pub definitions: Arc<OnceLock<Definitions>>,
}

/// The types and the globals of a module, by their names with sigils.
pub(crate) type Definitions = FxHashMap<SmolStr, Definition>;

/// What a module means by a name, as far as it takes to compare that with another module.
#[derive(Debug)]
pub(crate) struct Definition {
    pub digest: u64,
    /// The names that it uses in turn.
    pub names: Vec<SmolStr>,
    /// Whether it may be written, and only by its own module.
    pub is_private_variable: bool,
}

/// A stretch of text that stands for a value or a block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mention {
    pub span: Span,
    pub referent: Referent,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Referent {
    Value(Value),
    Block(Block),
}

impl ValueData {
    /// A value without flags, name or origin.
    pub fn new(op: Op, args: impl IntoIterator<Item = Value>, ty: Type) -> Self {
        Self {
            op,
            args: args.into_iter().collect(),
            ty,
            flags: Flags::empty(),
            name: None,
            origin: Origin::Built,
        }
    }
}

impl Function {
    /// A function with these parameters and no blocks yet, under the default data layout.
    pub fn new(name: &str, params: &[Type], result: Type) -> Self {
        let mut values = PrimaryMap::new();
        let params = (0..)
            .zip(params)
            .map(|(index, &ty)| values.push(ValueData::new(Op::Param(index), [], ty)))
            .collect();
        Self {
            name: name.into(),
            params,
            result,
            values,
            blocks: PrimaryMap::new(),
            attributes: FxHashMap::default(),
            promises: FxHashMap::default(),
            layout: Arc::default(),
            optnone: false,
            sanitized: false,
            null_is_valid: false,
            linkage: Linkage::External,
            has_c_convention: true,
            source: None,
        }
    }

    /// The block where a call begins.
    pub fn entry(&self) -> Block {
        Block(0)
    }

    /// Every instruction, in the order of the text.
    pub fn insts(&self) -> impl Iterator<Item = Value> + '_ {
        self.blocks.values().flat_map(|block| block.insts.iter().copied())
    }

    /// The blocks that `block` may go to.
    pub(crate) fn successors(&self, block: Block) -> &[Block] {
        self.blocks[block].insts.last().map_or(&[], |&last| self[last].op.successors())
    }

    /// The `roots` and every value that they are computed from.
    pub(crate) fn needed_by(&self, mut roots: Vec<Value>) -> EntitySet<Value> {
        let mut needed = EntitySet::with_capacity(self.values.len());
        while let Some(value) = roots.pop() {
            if needed.insert(value) {
                roots.extend(&self[value].args);
            }
        }
        needed
    }

    /// The number of lane moves.
    pub fn lane_moves(&self) -> usize {
        self.insts().filter_map(|inst| self.values.get(inst)).filter(|data| data.op.is_lane_move()).count()
    }

    /// Adds a constant.
    pub fn add_constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.values.push(ValueData::new(Op::Const(constant), [], ty))
    }

    /// The lanes of `value`, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<&Constant> {
        match &self.values.get(value)?.op {
            Op::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// Whether `value` is a constant with an undef lane.
    pub(crate) fn has_undef(&self, value: Value) -> bool {
        self.constant(value).is_some_and(|lanes| lanes.contains(&Lane::Undef))
    }

    /// The bits in every lane of `value`, poison lanes aside, if it is such a constant.
    pub fn splat(&self, value: Value) -> Option<u128> {
        self.constant(value)?.splat()
    }

    /// Points each operand at its replacement, if it has one. Replacements are not replaced again.
    pub(crate) fn replace_operands(&mut self, replacements: &SecondaryMap<Value, Option<Value>>) {
        for arg in self.values.values_mut().flat_map(|data| &mut data.args) {
            *arg = replacements[*arg].unwrap_or(*arg);
        }
    }

    /// Runs [`verify`], unless the reader has and the function is not [edited](Self::mark_edited) since.
    pub fn validate(&self) -> Result<(), VerifyError> {
        if self.source.as_ref().is_some_and(|source| !source.edited) { Ok(()) } else { verify(self) }
    }

    /// Records that the function no longer is what its text says.
    pub fn mark_edited(&mut self) {
        if let Some(source) = &mut self.source {
            source.edited = true;
        }
    }
}

/// Panics on a value that the function does not have, as a slice does.
impl Index<Value> for Function {
    type Output = ValueData;

    fn index(&self, value: Value) -> &ValueData {
        &self.values[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut ValueData {
        &mut self.values[value]
    }
}

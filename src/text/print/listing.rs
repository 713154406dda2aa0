//! Names the values and blocks of one function, and prints its operands and its text under those names.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::constant::constant;
use super::put;
use crate::ir::{Block, Function, Lane, Op, Origin, Referent, Source, Span, Type, Value};
use crate::text::cursor::{Cursor, Kind};
use crate::text::name::Name;

/// One instruction, on its own and without metadata, or `None` if `function` has no such instruction.
pub fn print_instruction(function: &Function, inst: Value) -> Option<String> {
    let exists = function.insts().any(|listed| listed == inst) && Listing::can_name(function);
    exists.then(|| Listing::new(function).instruction(inst))
}

/// The declarations that new calls need, by the callee's name.
pub type Declarations = BTreeMap<String, String>;

/// A function whose values and blocks have valid and distinct names.
pub struct Listing<'f> {
    pub(super) function: &'f Function,
    /// Whether the reader of the output knows `splat (...)`, which came with LLVM 18.
    pub(super) may_splat: bool,
    values: SecondaryMap<Value, Option<Name<'f>>>,
    blocks: SecondaryMap<Block, Option<Name<'f>>>,
}

impl<'f> Listing<'f> {
    /// Whether every value that `function` refers to exists, as in a valid one.
    pub(super) fn can_name(function: &Function) -> bool {
        let operands = function.values.values().flat_map(|data| &data.args);
        let mut values = function.params.iter().chain(operands).copied().chain(function.insts());
        values.all(|value| function.values.is_valid(value))
    }

    /// Names everything in `function`. What was read keeps its name before what was added.
    pub fn new(function: &'f Function) -> Self {
        let mut listing =
            Self { function, may_splat: false, values: SecondaryMap::new(), blocks: SecondaryMap::new() };
        listing.values.resize(function.values.len());
        let mut taken = FxHashSet::with_capacity_and_hasher(function.values.len(), Default::default());
        let mut clashes = 0;
        let mut distinct = |name: Option<&'f str>| {
            let wanted = name.filter(|name| !name.is_empty())?;
            let mut name = Cow::Borrowed(wanted);
            while !taken.insert(name.clone()) {
                clashes += 1;
                name = format!("{wanted}.{clashes}").into();
            }
            Some(Name::Text(name))
        };
        for (block, data) in &function.blocks {
            listing.blocks[block] = distinct(data.name.as_deref());
        }
        let results = |block: Block| {
            function.blocks[block].insts.iter().copied().filter(|&inst| function[inst].ty != Type::Void)
        };
        let was_read = |&inst: &Value| matches!(function[inst].origin, Origin::Read(_));
        let all = || function.blocks.keys().flat_map(results);
        let params = || function.params.iter().copied();
        for value in params().chain(all().filter(was_read)).chain(all().filter(|inst| !was_read(inst))) {
            listing.values[value] = distinct(function[value].name.as_deref());
        }
        let mut numbers = (0..).map(Name::Number);
        let mut number = |name: &mut Option<Name>| {
            if name.is_none() {
                *name = numbers.next();
            }
        };
        params().for_each(|param| number(&mut listing.values[param]));
        for block in function.blocks.keys() {
            number(&mut listing.blocks[block]);
            results(block).for_each(|inst| number(&mut listing.values[inst]));
        }
        listing
    }

    /// How `value` is spelled as an operand, without its type: `%sum`, `%7` or `<i8 1, i8 2>`.
    pub fn operand(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            let data = &self.function[value];
            match (&self.values[value], &data.op) {
                (Some(name), _) => f.write_str("%").and_then(|()| name.fmt(f)),
                (_, Op::Const(lanes)) if let Some(lane) = self.splat(data.ty, lanes) => {
                    write!(f, "splat ({lane} {})", constant(lane, &lanes[..1]))
                }
                (_, Op::Const(lanes)) => constant(data.ty, lanes).fmt(f),
                (_, Op::OpaqueConst(text)) => f.write_str(text),
                (_, Op::Global(..))
                    if let (Origin::Read(span), Some(source)) = (data.origin, &self.function.source) =>
                {
                    f.write_str(&source.text[span.range()])
                }
                (_, Op::Global(global, 0)) => write!(f, "@{}", Name::from(global.name.as_str())),
                (_, Op::Global(global, offset)) => {
                    write!(f, "getelementptr (i8, ptr @{}, i64 {offset})", Name::from(global.name.as_str()))
                }
                // No block lists it, so only a debug record can still refer to it.
                _ => f.write_str("poison"),
            }
        })
    }

    /// The lane type of a constant that is best written as a `splat`.
    fn splat(&self, ty: Type, lanes: &[Lane]) -> Option<Type> {
        let (true, Type::Vector(lane, _), [first @ Lane::Bits(1..), rest @ ..]) = (self.may_splat, ty, lanes)
        else {
            return None;
        };
        rest.iter().all(|other| other == first).then_some(lane.into())
    }

    /// The label of `block`, without `%` or `:`.
    pub fn label(&self, block: Block) -> impl Display {
        fmt::from_fn(move |f| self.blocks[block].iter().try_for_each(|name| name.fmt(f)))
    }

    /// The instruction `inst`, without indentation or metadata.
    pub fn instruction(&self, inst: Value) -> String {
        let mut out = String::new();
        self.write_bare(&mut out, inst, &mut Declarations::new());
        out
    }

    /// Writes an instruction from the IR if that says all about it, and else from its text.
    pub(super) fn write_bare(&self, out: &mut String, inst: Value, declarations: &mut Declarations) {
        let data = &self.function[inst];
        match (&data.op, data.origin.span(), &self.function.source) {
            (Op::Opaque(opaque), ..) if opaque.is_lanewise && matches!(data.origin, Origin::Derived(_)) => {
                self.write_from_ir(out, inst, declarations)
            }
            (Op::Opaque(_) | Op::Hint | Op::Debug, Some(span), Some(source)) => {
                let end = attachments(&source.text, span).next().map_or(span.end, |(_, first)| first.start);
                self.write_as_read(out, inst, source, Span { end, ..span });
            }
            _ => self.write_from_ir(out, inst, declarations),
        }
    }

    /// Writes `%name = ` if the instruction has a result.
    pub(super) fn write_result(&self, out: &mut String, inst: Value) {
        if let Some(name) = &self.values[inst] {
            out.push('%');
            let _ = name.write(out);
            out.push_str(" = ");
        }
    }

    /// Writes the text `span` of `inst`, under the present names and with the present operands.
    pub(super) fn write_as_read(&self, out: &mut String, inst: Value, source: &Source, mut span: Span) {
        let (text, start) = (&source.text[span.range()], out.len());
        self.write_result(out, inst);
        if text.starts_with('%') {
            span.start = match text.strip_prefix(&out[start..]) {
                Some(rest) => span.end - rest.len() as u32,
                None => Cursor::within(&source.text, span).peek().peek().start(),
            };
        }
        self.respell(out, source, span, &self.function[inst].args);
    }

    /// Copies the text `span`, in which the first values that it mentions become `args`.
    pub(super) fn respell(&self, out: &mut String, source: &Source, span: Span, args: &[Value]) {
        let mentions = &source.markup.mentions;
        let mentions = &mentions[mentions.partition_point(|mention| mention.span.start < span.start)..];
        let (mut copied, mut args) = (span.start as usize, args.iter().copied());
        for mention in mentions.iter().take_while(|mention| mention.span.end <= span.end) {
            out.push_str(&source.text[copied..mention.span.start as usize]);
            copied = mention.span.end as usize;
            match mention.referent {
                Referent::Block(block) => put!(out, "%{}", self.label(block)),
                Referent::Value(old) => match args.next().unwrap_or(old) {
                    same if same == old && self.keeps_spelling(same) => copied = mention.span.start as usize,
                    new => put!(out, "{}", self.operand(new)),
                },
            }
        }
        out.push_str(&source.text[copied..span.end as usize]);
    }

    fn keeps_spelling(&self, value: Value) -> bool {
        let data = &self.function[value];
        match &self.values[value] {
            Some(name) => name.text().is_some_and(|name| Some(name) == data.name.as_deref()),
            None => !data.op.is_instruction(),
        }
    }
}

/// The metadata attached to the instruction at `span`: each kind, and its text from the comma on.
pub fn attachments(text: &str, span: Span) -> impl Iterator<Item = (&str, Span)> {
    let has_any = text[span.range()].contains('!');
    let mut cursor = Cursor::within(text, if has_any { span } else { Span::default() });
    std::iter::from_fn(move || {
        while cursor.kind != Kind::Comma || cursor.peek().kind != Kind::Metadata {
            if cursor.kind == Kind::End {
                return None;
            }
            cursor.skip().ok()?;
        }
        let start = cursor.start();
        cursor.advance();
        let kind = cursor.take();
        cursor.eat(Kind::Metadata);
        cursor.skip().ok()?;
        Some((kind, cursor.since(start)))
    })
}

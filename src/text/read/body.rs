//! Reads one function: its header, its blocks, and the operands of its instructions.

use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Reader;
use super::locals::Locals;
use super::promises::Holder;
use crate::ir::{
    Attributes, Block, BlockData, Constant, Effects, Function, Lane, Linkage, Markup, Mention, Op, Origin,
    Referent, Scalar, Slot, Source, Span, Symbol, Type, Value, ValueData,
};
use crate::text::cursor::{Cursor, Kind};
use crate::text::name::{Name, global_name};
use crate::text::outline::skip_use_order;
use crate::text::{Error, Result};

/// The type of a value while neither its definition nor a use has told it.
pub const UNTOLD: Type = Type::Void;

/// The state of reading one function.
pub struct Body<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub function: Function,
    /// The digest of the function's float environment, or zero for the default.
    pub float_environment: u64,
    /// The operands of the instruction that is being read.
    pub args: SmallVec<[Value; 4]>,
    /// The blocks that it has named.
    pub targets: Vec<Block>,
    pub markup: Markup,
    /// The values whose type only a use can tell.
    pub untold: Vec<Value>,
    /// Room for the lanes of the constant that is being read.
    pub lanes: Vec<Lane>,
    /// The instructions of the block that is being read.
    insts: Vec<Value>,
    pub locals: Locals<'a>,
    plain_constants: FxHashMap<Constant, SmallVec<[Value; 2]>>,
    other_constants: FxHashMap<(Type, &'a str), Value>,
}

/// Reads the function that has this header and this body. It is not verified yet.
pub fn read(reader: &mut Reader, text: &Arc<str>, header: Span, braces: Span) -> Result<Function> {
    let span = Span { start: header.start, end: braces.end };
    reader.cursor = Cursor::within(reader.text, span);
    // Real code has a value for every 50 bytes or so.
    let values = braces.range().len() / 50;
    let mut function = Function::new("", &[], Type::Void);
    function.layout = reader.layout.clone();
    function.values.reserve(values);
    let (locals, definitions) = (Locals::new(reader.text, values), reader.definitions.clone());
    let mut body = Body {
        reader,
        function,
        float_environment: 0,
        args: SmallVec::new(),
        targets: Vec::new(),
        markup: Markup {
            header,
            is_variadic: false,
            mentions: Vec::with_capacity(2 * values),
            block_numbers: Vec::new(),
            definitions,
        },
        untold: Vec::new(),
        lanes: Vec::with_capacity(16),
        insts: Vec::with_capacity(values),
        locals,
        plain_constants: FxHashMap::with_capacity_and_hasher(values / 4, FxBuildHasher),
        other_constants: FxHashMap::default(),
    };
    body.header(braces.start)?;
    body.reader.cursor = Cursor::within(body.reader.text, Span { start: header.end, ..span });
    body.block()?;
    while body.reader.cursor.kind != Kind::CloseBrace {
        if body.reader.cursor.eat_word("uselistorder") {
            skip_use_order(body.cursor())?;
        } else {
            body.block()?;
        }
    }
    body.finish()?;
    let source = Source { text: text.clone(), span, edited: false, markup: Arc::new(body.markup) };
    Ok(Function { source: Some(source), ..body.function })
}

impl<'a> Body<'_, 'a> {
    #[inline]
    pub fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.reader.cursor
    }

    pub fn error(&self, span: Span, message: impl Into<Box<str>>) -> Error {
        Error::new(self.reader.text, span, message)
    }

    fn header(&mut self, end: u32) -> Result<()> {
        self.cursor().advance();
        self.linkage();
        let attributes = self.reader.value_attributes()?;
        self.attach(Slot::Return, attributes);
        self.function.result = self.reader.ty()?;
        self.function.name = global_name(self.cursor().expect(Kind::Global)?).as_ref().into();
        self.cursor().expect(Kind::OpenParen)?;
        while !matches!(self.cursor().kind, Kind::CloseParen | Kind::Ellipsis) {
            self.parameter()?;
            if !self.cursor().eat(Kind::Comma) {
                break;
            }
        }
        self.markup.is_variadic = self.cursor().eat(Kind::Ellipsis);
        self.cursor().expect(Kind::CloseParen)?;
        let traits = self.reader.traits_in(Span { start: self.reader.cursor.previous_end, end })?;
        (self.function.optnone, self.float_environment) = (traits.optnone, traits.float_environment);
        (self.function.sanitized, self.function.null_is_valid) = (traits.sanitized, traits.null_is_valid);
        self.reader.digests.start_function();
        let promises = self.reader.promises_in(Span { end, ..self.markup.header }, Holder::Definition)?;
        self.function.promises.extend((!promises.is_empty()).then_some((None, promises)));
        Ok(())
    }

    /// Looks ahead at the keywords that start the header.
    fn linkage(&mut self) {
        let (mut cursor, function) = (self.reader.cursor.clone(), &mut self.function);
        while cursor.kind == Kind::Word {
            match cursor.take() {
                "internal" | "private" => function.linkage = Linkage::Local,
                "weak" | "weak_odr" | "linkonce" | "linkonce_odr" => function.linkage = Linkage::Weak,
                "available_externally" => function.linkage = Linkage::Copy,
                "hidden" if function.linkage == Linkage::External => function.linkage = Linkage::Hidden,
                "ccc" | "fastcc" => {}
                word => function.has_c_convention &= !word.contains("cc") && !word.ends_with("_kernel"),
            }
        }
    }

    fn parameter(&mut self) -> Result<()> {
        let (ty, attributes) = (self.reader.value_type()?, self.reader.value_attributes()?);
        let span = self.cursor().span();
        let name = (self.cursor().kind == Kind::Local).then(|| Name::of(self.cursor().take()));
        let is_spelled = name.is_some();
        let param = self.locals.define_value(&mut self.function, name, span)?;
        if is_spelled {
            self.markup.mentions.push(Mention { span, referent: Referent::Value(param) });
        }
        self.function[param].op = Op::Param(self.function.params.len() as u32);
        self.function[param].ty = ty;
        self.function.params.push(param);
        self.attach(Slot::Value(param), attributes);
        Ok(())
    }

    pub fn attach(&mut self, slot: Slot, attributes: Option<Attributes>) {
        if let Some(attributes) = attributes {
            self.function.attributes.insert(slot, attributes);
        }
    }

    fn block(&mut self) -> Result<()> {
        let span = self.cursor().span();
        let label = (self.cursor().kind == Kind::Label).then(|| self.cursor().take());
        let name = label.map(|label| Name::read(&label[..label.len() - 1]));
        let name = self.locals.define_block(self.function.blocks.next_key(), name, span)?;
        let text = name.text().map(Into::into);
        self.markup.block_numbers.push(if let Name::Number(number) = name { Some(number) } else { None });
        loop {
            let inst = self.instruction()?;
            self.insts.push(inst);
            if self.function[inst].op.effects().contains(Effects::TERMINATES) {
                self.function.blocks.push(BlockData { name: text, insts: self.insts.drain(..).collect() });
                return Ok(());
            }
        }
    }

    /// Reads the name of a block, and adds it to the instruction's targets.
    pub fn target(&mut self) -> Result<Block> {
        let (span, name) = (self.cursor().span(), Name::of(self.cursor().expect(Kind::Local)?));
        let block = self.locals.use_block(name, span)?;
        self.markup.mentions.push(Mention { span, referent: Referent::Block(block) });
        self.targets.push(block);
        Ok(block)
    }

    /// Reads a type and a value of it, and adds that to the instruction's operands.
    pub fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.reader.value_type()?;
        self.operand(ty).map(|()| ty)
    }

    /// Reads a value of type `ty`, which may be [`UNTOLD`], and adds it to the instruction's operands.
    pub fn operand(&mut self, ty: Type) -> Result<()> {
        let first = self.cursor().span();
        let value = if self.cursor().kind == Kind::Local {
            let name = Name::of(self.cursor().take());
            self.locals.use_value(&mut self.function, name, first)?
        } else {
            self.constant(ty)?
        };
        let span = self.cursor().since(first.start);
        self.markup.mentions.push(Mention { span, referent: Referent::Value(value) });
        self.args.push(value);
        self.tell_type(value, ty).map_err(|known| {
            self.error(span, format!("`{}` has type `{known}`, not `{ty}`", &self.reader.text[span.range()]))
        })
    }

    /// Records the type of a value. The error is the other type that it is known to have.
    #[inline]
    pub fn tell_type(&mut self, value: Value, ty: Type) -> std::result::Result<(), Type> {
        match &mut self.function[value].ty {
            known if *known == ty || ty == UNTOLD => {}
            known @ &mut UNTOLD => *known = ty,
            known => return Err(*known),
        }
        Ok(())
    }

    /// Reads a constant. Equal ones are one value.
    fn constant(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor().start();
        if let Type::Scalar(Scalar::Pointer(_)) = ty {
            let cursor = self.cursor().clone();
            if let Some((global, offset)) = self.reader.address()? {
                return Ok(self.spelled_constant(ty, start, |_| Op::Global(global, offset)));
            }
            self.reader.cursor = cursor;
        }
        self.lanes.clear();
        let is_plain = match ty.is_modelled() {
            true => self.reader.lanes(ty, &mut self.lanes)?,
            false => self.reader.skip_constant().map(|()| false)?,
        };
        if !is_plain {
            return Ok(self.spelled_constant(ty, start, |text| Op::OpaqueConst(text.into())));
        }
        let mut equal = self.plain_constants.get(self.lanes.as_slice()).into_iter().flatten();
        if let Some(&value) = equal.find(|&&value| self.function[value].ty == ty) {
            return Ok(value);
        }
        let constant: Constant = self.lanes.iter().copied().collect();
        let value = self.function.add_constant(ty, constant.clone());
        self.plain_constants.entry(constant).or_default().push(value);
        Ok(value)
    }

    /// The value of the constant that has just been read from `start`, and is known by its text.
    fn spelled_constant(&mut self, ty: Type, start: u32, op: impl FnOnce(&str) -> Op) -> Value {
        let span = self.cursor().since(start);
        let text = &self.reader.text[span.range()];
        let data = || ValueData { origin: Origin::Read(span), ..ValueData::new(op(text), [], ty) };
        *self.other_constants.entry((ty, text)).or_insert_with(|| self.function.values.push(data()))
    }

    /// Checks that every name is defined, and numbers the blocks in the order of the text.
    fn finish(&mut self) -> Result<()> {
        self.locals.check_defined()?;
        for &value in &self.untold {
            let data = &mut self.function[value];
            if data.ty == UNTOLD {
                let is_pointer = matches!(data.op, Op::Alloca(..) | Op::Gep(_));
                data.ty = if is_pointer { Scalar::PTR.into() } else { Type::Opaque(Symbol::new("?")) };
            }
        }
        let place = |block: &mut Block| *block = self.locals.place(*block);
        if !self.locals.are_blocks_in_place() {
            self.function.values.values_mut().flat_map(|data| data.op.blocks_mut()).for_each(place);
            for mention in &mut self.markup.mentions {
                if let Referent::Block(block) = &mut mention.referent {
                    place(block);
                }
            }
        }
        self.function.values.shrink_to_fit();
        self.markup.mentions.shrink_to_fit();
        Ok(())
    }
}

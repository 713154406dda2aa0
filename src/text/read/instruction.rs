//! Reads the instructions that lanefold can model, whatever their types turn out to be.

use smallvec::SmallVec;

use super::body::{Body, UNTOLD};
use super::opcode::{ANYTHING, Opcode};
use crate::ir::{
    Align, Attributes, Block, Effects, Flags, FloatPredicate, IntPredicate, LaneOp, Op, Origin, Path,
    Promise, Risks, Routine, Scalar, Signature, Slot, Syntax, Type, Value, ValueData,
};
use crate::text::Result;
use crate::text::cursor::Kind;
use crate::text::flags;
use crate::text::name::Name;

/// An instruction as its text gives it, apart from its operands.
pub struct Draft<'a> {
    /// Its operation, or else the effects of one that is not modelled.
    pub op: std::result::Result<Op, Effects>,
    /// Its type, or `None` if it has a result whose type only a use can tell.
    pub ty: Option<Type>,
    pub flags: Flags,
    /// How many of the last operands are constants that are part of `op` instead.
    pub immediates: usize,
    /// The token that names the callee.
    pub callee: Option<&'a str>,
    pub routine: Option<Routine>,
    pub is_lanewise: bool,
    /// The attributes of the result, under `None`, and of each argument.
    pub attributes: Vec<(Option<u32>, Attributes)>,
    pub promises: Vec<Promise>,
}

impl Draft<'_> {
    pub fn new(op: Op, ty: impl Into<Option<Type>>) -> Self {
        Self { op: Ok(op), ..Self::opaque(Effects::empty(), ty) }
    }

    pub fn opaque(effects: Effects, ty: impl Into<Option<Type>>) -> Self {
        let (flags, attributes) = (Flags::empty(), Vec::new());
        Self {
            op: Err(effects),
            ty: ty.into(),
            flags,
            immediates: 0,
            callee: None,
            routine: None,
            is_lanewise: false,
            attributes,
            promises: Vec::new(),
        }
    }
}

impl<'a> Body<'_, 'a> {
    /// Reads an instruction or a debug record.
    pub fn instruction(&mut self) -> Result<Value> {
        let first = self.cursor().span();
        let name = (self.cursor().kind == Kind::Local).then(|| Name::of(self.cursor().take()));
        if name.is_some() {
            self.cursor().expect(Kind::Equals)?;
        }
        self.targets.clear();
        let (start, first_mention) = (self.cursor().start(), self.markup.mentions.len());
        let mut draft = self.draft(start)?;
        let text = self.cursor().since(start);
        self.attachments(&mut draft)?;
        let inst = match (draft.ty, name) {
            (Some(Type::Void), Some(_)) => {
                return Err(self.error(first, "this instruction has no result to name"));
            }
            (Some(Type::Void), None) => {
                self.function.values.push(ValueData::new(Op::Unreachable, [], Type::Void))
            }
            (_, name) => self.locals.define_value(&mut self.function, name, first)?,
        };
        let ty = draft.ty.unwrap_or_else(|| {
            self.untold.push(inst);
            UNTOLD
        });
        self.tell_type(inst, ty)
            .map_err(|used| self.error(first, format!("this has type `{ty}`, but is used as `{used}`")))?;
        for (position, attributes) in std::mem::take(&mut draft.attributes) {
            self.attach(position.map_or(Slot::Value(inst), |at| Slot::Argument(inst, at)), Some(attributes));
        }
        if !draft.promises.is_empty() {
            self.function.promises.insert(Some(inst), std::mem::take(&mut draft.promises));
        }
        self.function[inst].origin = Origin::Read(self.cursor().since(first.start));
        self.function[inst].args = std::mem::take(&mut self.args);
        self.settle(inst, draft, text, first_mention)?;
        Ok(inst)
    }

    fn draft(&mut self, start: u32) -> Result<Draft<'a>> {
        if self.cursor().eat(Kind::Record) {
            return self.scan_brackets().map(|()| Draft::new(Op::Debug, Type::Void));
        }
        let Some(opcode) = Opcode::named(self.cursor().word()) else {
            let is_cut_short = matches!(self.cursor().kind, Kind::Label | Kind::CloseBrace);
            return Err(self.cursor().expected(match is_cut_short {
                true => "a terminator such as `ret` or `br`",
                false => "an instruction",
            }));
        };
        if self.cursor().take().ends_with("tail") {
            self.cursor().expect_word("call")?;
        }
        let mut flags = Flags::empty();
        while let Some(flag) = flags::named(self.cursor().word()) {
            flags |= flag;
            self.cursor().advance();
        }
        let mut draft = match opcode {
            Opcode::Lanewise(op) if op.syntax() == Syntax::Cast => self.cast(Op::Lanewise(op))?,
            Opcode::Lanewise(op) => self.lanewise(op)?,
            Opcode::Bitcast => self.cast(Op::Bitcast)?,
            Opcode::Shuffle => self.shuffle()?,
            Opcode::InsertElement => Draft::new(Op::InsertElement, self.operands::<3>()?[0]),
            Opcode::ExtractElement => {
                let [vector, _] = self.operands()?;
                Draft::new(Op::ExtractElement, told_by(vector, vector.lane().map(Type::from)))
            }
            Opcode::InsertValue => {
                let [aggregate, _] = self.operands()?;
                Draft::new(Op::InsertValue(self.path()?), aggregate)
            }
            Opcode::ExtractValue => {
                let (aggregate, path) = (self.typed_operand()?, self.path()?);
                let ty = told_by(aggregate, aggregate.at(&path));
                Draft::new(Op::ExtractValue(path), ty)
            }
            Opcode::Load | Opcode::Store => self.access(matches!(opcode, Opcode::Load))?,
            Opcode::Alloca => self.alloca()?,
            Opcode::Gep => self.gep()?,
            Opcode::Phi => self.phi()?,
            Opcode::Branch => Draft::new(self.branch()?, Type::Void),
            Opcode::Switch => Draft::new(self.switch()?, Type::Void),
            Opcode::Return => {
                match self.reader.ty()? {
                    Type::Void => {}
                    ty => self.operand(ty)?,
                }
                Draft::new(Op::Return, Type::Void)
            }
            Opcode::Unreachable => Draft::new(Op::Unreachable, Type::Void),
            Opcode::Call(effects) => self.call(start, effects)?,
            Opcode::OtherValue(effects) => self.scan().map(|()| Draft::opaque(effects, None))?,
            Opcode::OtherAction(effects) => self.scan().map(|()| Draft::opaque(effects, Type::Void))?,
        };
        draft.flags |= flags;
        Ok(draft)
    }

    /// Reads typed operands between commas.
    fn operands<const N: usize>(&mut self) -> Result<[Type; N]> {
        let mut types = [self.typed_operand()?; N];
        for ty in &mut types[1..] {
            self.cursor().expect(Kind::Comma)?;
            *ty = self.typed_operand()?;
        }
        Ok(types)
    }

    /// Passes a comma, unless it is the one before the attached metadata.
    pub fn more(&mut self) -> bool {
        let cursor = self.cursor();
        cursor.kind == Kind::Comma && cursor.peek().kind != Kind::Metadata && cursor.eat(Kind::Comma)
    }

    fn lanewise(&mut self, op: LaneOp) -> Result<Draft<'a>> {
        let word = self.cursor().word();
        let compare = match op {
            LaneOp::Select => return Ok(Draft::new(Op::Lanewise(op), self.operands::<3>()?[1])),
            LaneOp::ICmp(_) => {
                IntPredicate::ALL.iter().find(|it| it.name() == word).map(|&it| LaneOp::ICmp(it))
            }
            LaneOp::FCmp(_) => {
                FloatPredicate::ALL.iter().find(|it| it.name() == word).map(|&it| LaneOp::FCmp(it))
            }
            _ => Some(op),
        };
        let op = compare.ok_or_else(|| self.cursor().expected("a predicate"))?;
        let compares = matches!(op.signature(), Signature::CompareInt | Signature::CompareFloat);
        if compares {
            self.cursor().advance();
        }
        let ty = self.typed_operand()?;
        if op.arity() == 2 {
            self.cursor().expect(Kind::Comma)?;
            self.operand(ty)?;
        }
        let result = if compares { told_by(ty, Some(ty.with_lane(Scalar::BOOL))) } else { Some(ty) };
        Ok(Draft::new(Op::Lanewise(op), result))
    }

    fn cast(&mut self, op: Op) -> Result<Draft<'a>> {
        self.typed_operand()?;
        self.cursor().expect_word("to")?;
        Ok(Draft::new(op, self.reader.value_type()?))
    }

    fn shuffle(&mut self) -> Result<Draft<'a>> {
        let [vector, _] = self.operands()?;
        self.cursor().expect(Kind::Comma)?;
        let start = self.cursor().start();
        let ty = self.reader.value_type()?;
        if !ty.is_modelled() || !vector.is_modelled() {
            return self.reader.skip_constant().map(|()| Draft::opaque(Effects::empty(), None));
        }
        let (mask, limit) = (self.reader.mask(ty)?, vector.shape().map_or(0, |shape| 2 * shape.count));
        let span = self.cursor().since(start);
        if ty != Scalar::I32.by(mask.len() as u32) {
            return Err(self.error(span, format!("this mask has {} elements, not type `{ty}`", mask.len())));
        }
        if let Some(&lane) = mask.iter().flatten().find(|&&lane| lane >= limit) {
            let message =
                format!("mask element {} is out of range: the operands have {limit} lanes", lane as i32);
            return Err(self.error(span, message));
        }
        Ok(Draft::new(Op::Shuffle(mask), told_by(vector, vector.lane().map(|lane| ty.with_lane(lane)))))
    }

    fn path(&mut self) -> Result<Path> {
        let mut path = Path::new();
        while self.more() {
            path.push(self.cursor().number()?);
        }
        Ok(path)
    }

    fn access(&mut self, is_load: bool) -> Result<Draft<'a>> {
        // `&` and not `&&`, so that both keywords are passed.
        let is_plain = !self.cursor().eat_word("atomic") & !self.cursor().eat_word("volatile");
        let ty = if is_load { self.reader.value_type()? } else { self.typed_operand()? };
        let result = if is_load { ty } else { Type::Void };
        self.cursor().expect(Kind::Comma)?;
        self.typed_operand()?;
        if !is_plain {
            return self.scan().map(|()| Draft::opaque(ANYTHING, result));
        }
        let mut align = None;
        if self.more() {
            self.cursor().expect_word("align")?;
            align = Some(self.reader.alignment()?);
        }
        let align = align.or_else(|| self.reader.layout.align(ty)).unwrap_or(Align::BYTE);
        Ok(Draft::new(if is_load { Op::Load(align) } else { Op::Store(align) }, result))
    }

    fn alloca(&mut self) -> Result<Draft<'a>> {
        let mut is_plain = !self.cursor().eat_word("inalloca") & !self.cursor().eat_word("swifterror");
        let ty = self.reader.value_type()?;
        let (mut size, mut align) = (self.reader.layout.stride(ty), self.reader.layout.align(ty));
        while self.more() {
            if self.cursor().eat_word("align") {
                align = Some(self.reader.alignment()?);
            } else if self.cursor().word() == "addrspace" {
                self.reader.skip_keyword()?;
                is_plain = false;
            } else {
                self.typed_operand()?;
                let count = self.args.last().and_then(|&count| self.function.splat(count)?.try_into().ok());
                size = size.zip(count).and_then(|(size, count)| size.checked_mul(count));
            }
        }
        is_plain &= self.function.blocks.is_empty() && self.reader.layout.pointer_bits == 64;
        Ok(match size.zip(align).filter(|_| is_plain) {
            Some((size, align)) => {
                Draft { immediates: self.args.len(), ..Draft::new(Op::Alloca(size, align), None) }
            }
            // Each run gives another address, as if it wrote to the stack pointer.
            None => Draft::opaque(Effects::WRITES, None),
        })
    }

    fn gep(&mut self) -> Result<Draft<'a>> {
        let source = self.reader.ty()?;
        self.cursor().expect(Kind::Comma)?;
        let base = self.typed_operand()?;
        let mut is_scalar = matches!(base, Type::Scalar(_));
        while self.more() {
            is_scalar &= matches!(self.typed_operand()?, Type::Scalar(_));
        }
        if !is_scalar || self.reader.layout.stride(source).is_none() {
            return Ok(Draft::opaque(Effects::empty(), None));
        }
        Ok(Draft::new(Op::Gep(source), (base == Scalar::PTR.into()).then_some(base)))
    }

    fn phi(&mut self) -> Result<Draft<'a>> {
        let ty = self.reader.value_type()?;
        while self.cursor().eat(Kind::OpenSquare) {
            self.operand(ty)?;
            self.cursor().expect(Kind::Comma)?;
            self.target()?;
            self.cursor().expect(Kind::CloseSquare)?;
            if !self.more() {
                break;
            }
        }
        Ok(Draft::new(Op::Phi(self.targets.as_slice().into()), ty))
    }

    /// Reads `, label %name`.
    fn next_label(&mut self) -> Result<Block> {
        self.cursor().expect(Kind::Comma)?;
        self.cursor().expect_word("label")?;
        self.target()
    }

    fn branch(&mut self) -> Result<Op> {
        if self.cursor().eat_word("label") {
            return self.target().map(Op::Jump);
        }
        self.typed_operand()?;
        Ok(Op::Branch([self.next_label()?, self.next_label()?]))
    }

    fn switch(&mut self) -> Result<Op> {
        self.typed_operand()?;
        self.next_label()?;
        self.cursor().expect(Kind::OpenSquare)?;
        while !self.cursor().eat(Kind::CloseSquare) {
            self.typed_operand()?;
            self.next_label()?;
        }
        Ok(Op::Switch(self.targets.as_slice().into()))
    }

    /// Reads the attached metadata, and adds to `draft` what it promises of the result.
    fn attachments(&mut self, draft: &mut Draft) -> Result<()> {
        let mut promised = SmallVec::<[_; 4]>::new();
        while self.cursor().eat(Kind::Comma) {
            if self.cursor().kind != Kind::Metadata {
                return Err(self.cursor().expected("metadata such as `!dbg`"));
            }
            let (kind, start) = (self.cursor().take(), self.cursor().start());
            let token = self.cursor().text();
            if self.cursor().kind != Kind::Node && !self.cursor().eat(Kind::Metadata) {
                return Err(self.cursor().expected("a metadata node"));
            }
            self.reader.skip()?;
            let spelled = self.cursor().since(start);
            let outline = self.reader.outline;
            let node = || outline.node(token).unwrap_or(spelled);
            if let Some(promise) = self.reader.attachment_promise(kind, spelled)? {
                draft.promises.push(promise);
                promised.push((kind, node()));
            }
            if matches!(
                kind,
                "!range"
                    | "!noundef"
                    | "!nonnull"
                    | "!align"
                    | "!dereferenceable"
                    | "!nofpclass"
                    | "!nontemporal"
                    | "!fpmath"
            ) {
                if draft.attributes.first().is_none_or(|(position, _)| position.is_some()) {
                    draft.attributes.insert(0, (None, Attributes::default()));
                }
                self.reader.promise(kind, node(), &mut draft.attributes[0].1)?;
            }
        }
        if !promised.is_empty()
            && self.reader.excludes_itself(&promised, !matches!(draft.op, Ok(Op::Load(_))))?
        {
            let aliasing = draft.promises.iter_mut().filter(|promise| promise.risks.contains(Risks::ALIASES));
            aliasing.for_each(|promise| promise.risks |= Risks::ALWAYS);
        }
        Ok(())
    }
}

/// The type of a result that follows from that of `operand`, if that is modelled.
fn told_by(operand: Type, result: Option<Type>) -> Option<Type> {
    result.filter(|_| operand.is_modelled())
}

//! The one mechanism for all that is not modelled.
//!
//! LLVM spells the type before nearly every operand. So without a grammar for an instruction, its
//! operands are still the values that follow a type, and its successors the names that follow `label`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::body::Body;
use super::call::stem;
use super::constant::starts_constant;
use super::instruction::Draft;
use super::opcode::starts_statement;
use super::types::starts_type;
use crate::ir::{Effects, Flags, LaneOp, Op, Opaque, Scalar, Span, Symbol, Type, Value};
use crate::text::Result;
use crate::text::cursor::{Brackets, Cursor, Kind};
use crate::text::name::global_name;

impl Body<'_, '_> {
    /// Reads the rest of an instruction, up to its attached metadata, for its operands and successors.
    pub fn scan(&mut self) -> Result<()> {
        // The operation of an `atomicrmw` may look like the next instruction.
        if self.reader.text[..self.reader.cursor.previous_end as usize].ends_with("atomicrmw") {
            self.cursor().eat_word("volatile");
            self.cursor().eat(Kind::Word);
        }
        let mut brackets = Brackets::default();
        while !brackets.are_closed() || !self.at_end() {
            self.scan_step(&mut brackets)?;
        }
        Ok(())
    }

    /// Like [`Self::scan`], for one pair of brackets.
    pub fn scan_brackets(&mut self) -> Result<()> {
        let mut brackets = Brackets::default();
        brackets.pass(self.cursor())?;
        while !brackets.are_closed() {
            self.scan_step(&mut brackets)?;
        }
        Ok(())
    }

    fn at_end(&self) -> bool {
        let cursor = &self.reader.cursor;
        match cursor.kind {
            Kind::Comma => cursor.peek().kind == Kind::Metadata,
            kind => kind == Kind::CloseBrace || starts_statement(cursor),
        }
    }

    fn scan_step(&mut self, brackets: &mut Brackets) -> Result<()> {
        match self.cursor().word() {
            "label" => {
                self.cursor().advance();
                self.target().map(drop)
            }
            "within" | "from" => {
                self.cursor().advance();
                self.operand(Type::Opaque(Symbol::new("token")))
            }
            _ if starts_type(self.cursor()) => {
                let ty = self.reader.value_type()?;
                let is_value = self.cursor().kind == Kind::Local || starts_constant(self.cursor());
                if is_value && !self.at_end() { self.operand(ty) } else { Ok(()) }
            }
            _ => {
                // The braces of `!{` are not those of a struct.
                if self.cursor().text() == "!" {
                    self.cursor().advance();
                }
                self.reader.outline.check_defined(&self.reader.cursor)?;
                brackets.pass(self.cursor())
            }
        }
    }

    /// Gives `inst` the operation that was read, if it is modelled at these types, and else an opaque
    /// one. `text` lacks the result's name and the metadata, and its mentions start at `first_mention`.
    pub fn settle(&mut self, inst: Value, draft: Draft, text: Span, first_mention: usize) -> Result<()> {
        let effects = match draft.op {
            Ok(op) => {
                let data = &mut self.function[inst];
                (data.op, data.flags) = (op, draft.flags);
                if self.is_modelled(inst) {
                    let data = &mut self.function[inst];
                    data.args.truncate(data.args.len() - draft.immediates);
                    return Ok(());
                }
                match &self.function[inst].op {
                    // Two of them may differ, though their text and operands agree.
                    Op::Lanewise(LaneOp::Freeze) => Effects::WRITES,
                    op => op.effects(),
                }
            }
            Err(effects) => effects,
        };
        let (name, digest, flags) = match draft.callee.filter(|_| draft.is_lanewise && effects.is_empty()) {
            Some(callee) if self.has_plain_lanes(inst) => {
                let (name, flags) =
                    (format!("call @{}", stem(&global_name(callee))), draft.flags & Flags::FAST);
                let digest = self.lanewise_digest(inst, &name, flags);
                (name.into(), digest, Some(flags))
            }
            _ => {
                let keyword = Cursor::within(self.reader.text, text).text();
                let keyword = if keyword.ends_with("tail") { "call" } else { keyword };
                let name = draft
                    .callee
                    .map_or_else(|| Symbol::new(keyword), |callee| format!("{keyword} {callee}").into());
                (name, self.digest(text, first_mention)?, None)
            }
        };
        let (successors, routine) = (self.targets.as_slice().into(), draft.routine);
        let opaque = Opaque { is_lanewise: flags.is_some(), name, digest, effects, routine, successors };
        let data = &mut self.function[inst];
        (data.op, data.flags) = (Op::Opaque(Arc::new(opaque)), flags.unwrap_or_default());
        Ok(())
    }

    /// Whether `inst` gives a vector from scalars and vectors of that length, in the default float environment.
    fn has_plain_lanes(&self, inst: Value) -> bool {
        let data = &self.function[inst];
        let Type::Vector(_, count @ 2..) = data.ty else { return false };
        let fits = |ty: Type| ty.shape().is_some_and(|shape| !ty.is_vector() || shape.count == count);
        self.float_environment == 0 && data.args.iter().all(|&arg| fits(self.function[arg].ty))
    }

    /// A digest of what a lanewise call does to one lane. Its attributes and metadata are kept apart.
    fn lanewise_digest(&self, inst: Value, name: &str, flags: Flags) -> u128 {
        let mut hasher = DefaultHasher::new();
        (name, flags).hash(&mut hasher);
        for &value in self.function[inst].args.iter().chain([&inst]) {
            (self.function[value].ty.lane(), self.function[value].ty.is_vector()).hash(&mut hasher);
        }
        finish(hasher)
    }

    fn is_modelled(&self, inst: Value) -> bool {
        let data = &self.function[inst];
        let only_moves_bits = match data.op {
            Op::Phi(_) | Op::Return | Op::Debug => return true,
            Op::Intrinsic(intrinsic) if !intrinsic.accepts(&self.function, inst) => return false,
            Op::Intrinsic(intrinsic) => intrinsic.family.moves_lanes(),
            Op::Lanewise(op) | Op::Reduce(op) => {
                matches!(op, LaneOp::Select | LaneOp::Freeze | LaneOp::FNeg | LaneOp::FAbs | LaneOp::CopySign)
            }
            _ => true,
        };
        let allows_floats = only_moves_bits || self.float_environment == 0;
        let suits =
            |ty: Type| ty.is_modelled() && (allows_floats || !ty.lane().is_some_and(Scalar::is_float));
        suits(data.ty) && data.args.iter().all(|&arg| suits(self.function[arg].ty))
    }

    /// A digest of the tokens of `text`, in which all operands and labels count as one token.
    fn digest(&mut self, text: Span, first_mention: usize) -> Result<u128> {
        let mut hasher = DefaultHasher::new();
        self.float_environment.hash(&mut hasher);
        let holes = self.markup.mentions[first_mention..].iter().map(|mention| mention.span);
        let mut start = text.start;
        for hole in holes.chain([Span { start: text.end, end: text.end }]) {
            let mut cursor = Cursor::within(self.reader.text, Span { start, end: hole.start });
            while cursor.kind != Kind::End {
                if cursor.kind == Kind::Node {
                    // A metadata operand counts by what it holds. Only its number tells a distinct one.
                    let (contents, is_distinct) = self.reader.digest_tokens(cursor.span())?;
                    (contents, is_distinct.then(|| cursor.text())).hash(&mut hasher);
                } else if cursor.kind != Kind::Group && !matches!(cursor.word(), "tail" | "notail") {
                    cursor.text().hash(&mut hasher);
                }
                cursor.advance();
            }
            "%".hash(&mut hasher);
            start = hole.end;
        }
        Ok(finish(hasher))
    }
}

fn finish(mut hasher: DefaultHasher) -> u128 {
    let low = hasher.finish();
    low.hash(&mut hasher);
    u128::from(hasher.finish()) << 64 | u128::from(low)
}

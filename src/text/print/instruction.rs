//! Spells an instruction from the IR.

use std::fmt::{self, Display};

use super::attributes::promises;
use super::listing::{Declarations, Listing};
use super::{commas, put};
use crate::ir::{LaneOp, Op, Slot, Syntax, Value};
use crate::text::flags;

impl Listing<'_> {
    pub(super) fn write_from_ir(&self, out: &mut String, inst: Value, declarations: &mut Declarations) {
        let data = &self.function[inst];
        let (ty, args) = (data.ty, data.args.as_slice());
        let (flags, operands) = (self.flags(inst), commas(args.iter().map(|&arg| self.typed(arg))));
        self.write_result(out, inst);
        if let Some(call) = self.call(inst) {
            return self.write_call(out, inst, call, declarations);
        }
        match &data.op {
            Op::Lanewise(op) => {
                put!(out, "{} {flags}", op.name());
                match op {
                    LaneOp::ICmp(predicate) => put!(out, "{} ", predicate.name()),
                    LaneOp::FCmp(predicate) => put!(out, "{} ", predicate.name()),
                    _ => {}
                }
                match *args {
                    [a, b] => put!(out, "{}, {}", self.typed(a), self.operand(b)),
                    _ if op.syntax() == Syntax::Cast => put!(out, "{operands} to {ty}"),
                    _ => put!(out, "{operands}"),
                }
            }
            Op::Bitcast => put!(out, "bitcast {operands} to {ty}"),
            Op::Shuffle(mask) => {
                put!(out, "shufflevector {operands}, <{} x i32> ", mask.len());
                let element = |&lane: &Option<u32>| {
                    fmt::from_fn(move |f| match lane {
                        Some(lane) => f.write_str("i32 ").and_then(|()| lane.fmt(f)),
                        None => f.write_str("i32 poison"),
                    })
                };
                match mask.iter().all(|&lane| lane == Some(0)) {
                    true => out.push_str("zeroinitializer"),
                    false => put!(out, "<{}>", commas(mask.iter().map(element))),
                }
            }
            Op::InsertElement => put!(out, "insertelement {operands}"),
            Op::ExtractElement => put!(out, "extractelement {operands}"),
            Op::InsertValue(path) => put!(out, "insertvalue {operands}, {}", commas(path.iter())),
            Op::ExtractValue(path) => put!(out, "extractvalue {operands}, {}", commas(path.iter())),
            Op::Load(align) => {
                let promises = promises(self.function.attributes.get(&Slot::Value(inst)), ty);
                put!(out, "load {ty}, {operands}, align {}{promises}", align.bytes());
            }
            Op::Store(align) => put!(out, "store {operands}, align {}", align.bytes()),
            Op::Alloca(size, align) => put!(out, "alloca [{size} x i8], align {}", align.bytes()),
            Op::Gep(source) => put!(out, "getelementptr {flags}{source}, {operands}"),
            Op::Phi(blocks) => {
                let incoming = |(&arg, &block)| {
                    fmt::from_fn(move |f| write!(f, "[ {}, %{} ]", self.operand(arg), self.label(block)))
                };
                put!(out, "phi {flags}{ty} {}", commas(args.iter().zip(blocks).map(incoming)));
            }
            Op::Jump(block) => put!(out, "br label %{}", self.label(*block)),
            Op::Branch([then, otherwise]) => {
                put!(out, "br {operands}, label %{}, label %{}", self.label(*then), self.label(*otherwise))
            }
            Op::Switch(blocks) => {
                for (position, (&arg, &block)) in args.iter().zip(blocks).enumerate() {
                    let (before, after) = if position == 0 { ("switch ", " [") } else { ("\n    ", "") };
                    put!(out, "{before}{}, label %{}{after}", self.typed(arg), self.label(block));
                }
                out.push_str("\n  ]");
            }
            Op::Return if args.is_empty() => out.push_str("ret void"),
            Op::Return => put!(out, "ret {operands}"),
            Op::Unreachable => out.push_str("unreachable"),
            Op::Opaque(opaque) => put!(out, "{} {operands}", opaque.name),
            _ => put!(out, "{}", self.typed(inst)),
        }
    }

    /// An operand after its type.
    pub(super) fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.function[value].ty, self.operand(value)))
    }

    /// The keywords of an instruction's flags, each followed by a space.
    pub(super) fn flags(&self, inst: Value) -> impl Display {
        fmt::from_fn(move |f| {
            flags::keywords(self.function[inst].flags).try_for_each(|keyword| write!(f, "{keyword} "))
        })
    }
}

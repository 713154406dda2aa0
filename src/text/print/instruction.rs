//! Spells an instruction from the IR.

use std::fmt::{self, Display};

use smallvec::SmallVec;

use super::constant::{attributes, promises};
use super::listing::{Declarations, Listing};
use super::{commas, put};
use crate::ir::{Flags, LaneOp, Op, Scalar, Signature, Slot, Syntax, Type, Value};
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
                        Some(lane) => write!(f, "i32 {lane}"),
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

    fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.function[value].ty, self.operand(value)))
    }

    /// The keywords of an instruction's flags, each followed by a space.
    fn flags(&self, inst: Value) -> impl Display {
        fmt::from_fn(move |f| {
            flags::keywords(self.function[inst].flags).try_for_each(|keyword| write!(f, "{keyword} "))
        })
    }

    /// The call that `inst` is written as, if it is one.
    fn call(&self, inst: Value) -> Option<Call> {
        let data = &self.function[inst];
        let types: SmallVec<[Type; 4]> = data.args.iter().map(|&arg| self.function[arg].ty).collect();
        let size = |size: &u64| vec![(Scalar::I64, size.to_string()), (Scalar::BOOL, "false".to_owned())];
        let (mut prefix, mut immediates) = ("", Vec::new());
        let (name, overloads): (_, Vec<Type>) = match &data.op {
            Op::Lanewise(op) if op.syntax() == Syntax::Intrinsic => {
                if op.allowed_flags().contains(Flags::EDGE_IS_POISON) {
                    immediates.push((Scalar::BOOL, data.flags.contains(Flags::EDGE_IS_POISON).to_string()));
                }
                let is_mixed = !matches!(op.signature(), Signature::Int | Signature::Float);
                (op.name(), [data.ty].into_iter().chain(types.last().copied().filter(|_| is_mixed)).collect())
            }
            Op::Reduce(op) => {
                prefix = "vector.reduce.";
                (op.reduction_name()?, vec![*types.last()?])
            }
            Op::Intrinsic(intrinsic) => {
                (intrinsic.name.as_str(), intrinsic.overloads(&types, data.ty).to_vec())
            }
            Op::MemCopy(bytes) => {
                immediates = size(bytes);
                ("memmove", [&types[..], &[Scalar::I64.into()]].concat())
            }
            Op::MemSet(bytes) => {
                immediates = size(bytes);
                ("memset", vec![*types.first()?, Scalar::I64.into()])
            }
            Op::Assume => {
                return Some(Call {
                    name: "llvm.assume".into(),
                    args: data.args.iter().copied().take(1).collect(),
                    immediates,
                });
            }
            Op::Hint | Op::Debug => return Some(Call { name: "llvm.donothing".into(), ..Call::default() }),
            _ => return None,
        };
        let mut name = format!("llvm.{prefix}{name}");
        overloads.into_iter().for_each(|ty| put!(&mut name, ".{}", mangled(ty)));
        Some(Call { name, args: data.args.clone(), immediates })
    }

    fn write_call(&self, out: &mut String, inst: Value, call: Call, declarations: &mut Declarations) {
        let Call { name, args, immediates } = call;
        let (function, ty) = (self.function, self.function[inst].ty);
        let promised = |slot, ty| attributes(function.attributes.get(&slot), ty);
        let operands = (0..).zip(&args).map(|(position, &arg)| {
            let ty = function[arg].ty;
            format!("{ty} {}{}", promised(Slot::Argument(inst, position), ty), self.operand(arg))
        });
        let operands = commas(operands.chain(immediates.iter().map(|(ty, text)| format!("{ty} {text}"))));
        put!(out, "call {}{}{ty} @{name}({operands})", self.flags(inst), promised(Slot::Value(inst), ty));
        if function[inst].op == Op::Assume && function[inst].args.len() > 1 {
            let bundle = |(position, &pointer)| {
                let promised =
                    function.attributes.get(&Slot::Argument(inst, position)).cloned().unwrap_or_default();
                match promised.nonnull {
                    true => format!("\"nonnull\"({})", self.typed(pointer)),
                    false => format!("\"align\"({}, i64 {})", self.typed(pointer), promised.align.bytes()),
                }
            };
            put!(out, " [ {} ]", commas((0..).zip(&function[inst].args).skip(1).map(bundle)));
        }
        declarations.entry(name).or_insert_with_key(|name| {
            let types =
                args.iter().map(|&arg| function[arg].ty).chain(immediates.iter().map(|&(ty, _)| ty.into()));
            format!("declare {ty} @{name}({})\n", commas(types))
        });
    }
}

/// A call of an intrinsic.
#[derive(Default)]
struct Call {
    name: String,
    args: SmallVec<[Value; 4]>,
    /// The constant arguments that follow, which the IR holds in the operation.
    immediates: Vec<(Scalar, String)>,
}

/// How a type is spelled in an intrinsic's name. LLVM itself corrects the name where this leaves out
/// a typed pointer's pointee.
fn mangled(ty: Type) -> impl Display {
    fmt::from_fn(move |f| {
        if let Type::Vector(_, count) = ty {
            write!(f, "v{count}")?;
        }
        match ty.lane() {
            Some(Scalar::Pointer(_)) => f.write_str("p0"),
            Some(lane) => write!(f, "{}{}", if lane.is_float() { 'f' } else { 'i' }, lane.bits()),
            None => Ok(()),
        }
    })
}

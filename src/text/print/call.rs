//! Spells the operations that LLVM writes as calls of intrinsics, and declares those.

use std::fmt::{self, Display};

use smallvec::SmallVec;

use super::attributes::attributes;
use super::listing::{Declarations, Listing};
use super::{commas, put};
use crate::ir::{Flags, Op, Scalar, Signature, Slot, Syntax, Type, Value};

impl Listing<'_> {
    /// The call that `inst` is written as, if it is one.
    pub(super) fn call(&self, inst: Value) -> Option<Call> {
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
            Op::Opaque(opaque) => {
                // Its name has each of its types once. That of a test such as `is.fpclass` has only what it tests.
                let mut overloads = [&[data.ty], &types[..]].concat();
                overloads.dedup();
                let overloads = match data.ty.lane() {
                    _ if !opaque.has_any_length() => Vec::new(),
                    Some(Scalar::BOOL) if overloads.len() > 1 => vec![overloads[1]],
                    _ => overloads,
                };
                (opaque.intrinsic()?, overloads)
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

    pub(super) fn write_call(
        &self,
        out: &mut String,
        inst: Value,
        call: Call,
        declarations: &mut Declarations,
    ) {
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
pub(super) struct Call {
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

//! The table of operations, against its own claims and against LLVM's constant folder.

use fastrand::Rng;
use lanefold::check::{Argument, Typed, call};
use lanefold::ir::{
    Builder, Evaluation, Flags, Function, Lane, LaneOp, Op, Operation, Scalar, Signature, Type,
};
use lanefold::text;

use crate::support::tool;

const FLOATS: [Scalar; 3] = [Scalar::Half, Scalar::Float, Scalar::Double];

/// `op` at every typing that these integer widths and all floats allow.
fn typings(op: LaneOp, widths: &[u8]) -> Vec<Operation> {
    use Signature::*;
    let types = || widths.iter().copied().map(Scalar::Int).chain(FLOATS).chain([Scalar::PTR, Scalar::BOOL]);
    let fits = |from: Scalar, to: Scalar| {
        let (ints, floats) = (from.is_int() && to.is_int(), from.is_float() && to.is_float());
        match op.signature() {
            Int => ints && from == to && (op != LaneOp::BSwap || to.bits().is_multiple_of(16)),
            Float => floats && from == to,
            Any | Select => from == to && !to.is_pointer(),
            CompareInt => from.is_int() && to == Scalar::BOOL,
            CompareFloat => from.is_float() && to == Scalar::BOOL,
            ThreeWay => ints && to.bits() > 1,
            Scale => from == Scalar::I32 && to.is_float(),
            NarrowInt => ints && from.bits() > to.bits(),
            WidenInt => ints && from.bits() < to.bits(),
            NarrowFloat => floats && from.bits() > to.bits(),
            WidenFloat => floats && from.bits() < to.bits(),
            FloatToInt => from.is_float() && to.is_int(),
            IntToFloat => from.is_int() && to.is_float(),
            PointerToInt => from.is_pointer() && to.is_int(),
            IntToPointer => from.is_int() && to.is_pointer(),
        }
    };
    let pairs = types().flat_map(|from| types().map(move |to| (from, to)));
    pairs
        .filter(|&(from, to)| fits(from, to))
        .map(|(from, to)| Operation { op, flags: Flags::empty(), from, to })
        .collect()
}

/// A boundary, a small number, or any bits.
fn sample(rng: &mut Rng, ty: Scalar) -> u128 {
    let small = f64::from(rng.i8(..)) / 2.0;
    let (small, infinity) = match ty {
        Scalar::Half => (half::f16::from_f64(small).to_bits().into(), 0x7c00),
        Scalar::Float => ((small as f32).to_bits().into(), 0x7f80_0000),
        Scalar::Double => (small.to_bits().into(), 0x7ff << 52),
        _ => (rng.u128(..=u128::from(ty.bits())), 1 << rng.u32(..ty.bits())),
    };
    let edges =
        [0, 1, ty.ones(), ty.sign_bit(), ty.sign_bit() - 1, infinity, infinity | ty.sign_bit(), infinity - 1];
    [edges[rng.usize(..edges.len())], small, rng.u128(..)][rng.usize(..3)] & ty.ones()
}

fn samples(operation: Operation, count: usize) -> Vec<[u128; 3]> {
    let mut rng = Rng::with_seed(count as u64);
    (0..count).map(|_| [0, 1, 2].map(|position| sample(&mut rng, operation.operand(position)))).collect()
}

fn eval(operation: Operation, args: [u128; 3]) -> Evaluation {
    operation.eval(args, &mut |_| false)
}

/// Whether `law` holds of `op` on every sample at every typing.
fn always(op: LaneOp, law: impl Fn(Operation, [u128; 3]) -> bool) -> bool {
    let typings = typings(op, &[3, 16, 32]);
    assert!(!typings.is_empty(), "{op:?} has no typing");
    typings.into_iter().all(|operation| samples(operation, 300).into_iter().all(|args| law(operation, args)))
}

#[test]
fn exactly_the_operations_that_claim_to_commute_do() {
    for op in LaneOp::all().filter(|op| op.arity() > 1 && !matches!(op, LaneOp::Select | LaneOp::Ldexp)) {
        let swapped = op.swapped().unwrap_or(op);
        let commutes = always(op, |it, [a, b, c]| {
            eval(it, [a, b, c]) == eval(Operation { op: swapped, ..it }, [b, a, c])
        });
        assert_eq!(commutes, op.swapped().is_some(), "{op:?}");
    }
}

#[test]
fn operations_that_claim_to_combine_in_any_order_do() {
    for op in LaneOp::all().filter(|op| op.combines_in_any_order()) {
        let associates = always(op, |operation, [a, b, c]| {
            let apply = |a, b| match eval(operation, [a, b, 0]) {
                Evaluation::Bits(bits) => bits,
                other => panic!("{op:?} gave {other:?}"),
            };
            apply(apply(a, b), c) == apply(a, apply(c, b))
        });
        assert!(associates, "{op:?}");
    }
}

#[test]
fn exactly_the_operations_that_claim_to_be_bitwise_are() {
    for op in LaneOp::all().filter(|op| op.signature() == Signature::Int && op.arity() == 2) {
        let is_bitwise = always(op, |operation, args| {
            let bit = |index| eval(Operation::plain(op, Scalar::BOOL), args.map(|arg| arg >> index & 1));
            let Evaluation::Bits(whole) = eval(operation, args) else { return false };
            (0..operation.to.bits()).all(|index| bit(index) == Evaluation::Bits(whole >> index & 1))
        });
        assert_eq!(is_bitwise, op.is_bitwise(), "{op:?}");
    }
}

#[test]
fn exactly_the_operations_that_claim_to_trap_or_give_poison_do() {
    for op in LaneOp::all() {
        let never = |outcome| always(op, |operation, args| eval(operation, args) != outcome);
        assert_eq!(never(Evaluation::Undefined), !op.can_trap(), "{op:?}");
        assert_eq!(never(Evaluation::Poison), !Operation::plain(op, Scalar::I8).is_partial(), "{op:?}");
    }
}

#[test]
fn each_promise_only_adds_poison_and_can_be_broken() {
    for op in LaneOp::all() {
        for flag in (op.allowed_flags() - Operation::LICENCES).iter() {
            let same = |operation: Operation, args| eval(operation.with(flag), args) == eval(operation, args);
            assert!(
                always(op, |it, args| same(it, args) || eval(it.with(flag), args) == Evaluation::Poison),
                "{op:?} {flag:?}"
            );
            assert!(!always(op, same), "{op:?} {flag:?}");
        }
    }
}

/// LLVM's folder ignores these flags, so they are held against arithmetic that cannot overflow.
#[test]
fn wrap_flags_give_poison_exactly_on_overflow() {
    let ty = Scalar::Int(4);
    let exact = |op, a: i128, b: i128| match op {
        LaneOp::Add => a + b,
        LaneOp::Sub => a - b,
        LaneOp::Mul => a * b,
        _ => a << b,
    };
    for op in [LaneOp::Add, LaneOp::Sub, LaneOp::Mul, LaneOp::Shl] {
        for (a, b) in (0..16).flat_map(|a| (0..if op == LaneOp::Shl { 4 } else { 16 }).map(move |b| (a, b))) {
            let poison = |flag| eval(Operation::plain(op, ty).with(flag), [a, b, 0]) == Evaluation::Poison;
            assert_eq!(
                poison(Flags::NUW),
                !(0..16).contains(&exact(op, a as i128, b as i128)),
                "{op:?} {a} {b}"
            );
            assert_eq!(
                poison(Flags::NSW),
                !(-8..8).contains(&exact(op, ty.signed(a), ty.signed(b))),
                "{op:?} {a} {b}"
            );
        }
    }
}

#[test]
fn a_vector_operation_is_the_scalar_one_in_each_lane() {
    for operation in LaneOp::all().filter_map(|op| {
        typings(op, &[16, 32]).into_iter().find(|it| !it.from.is_pointer() && !it.to.is_pointer())
    }) {
        let mut lanes = samples(operation, 64);
        let outcomes = |args| [false, true].map(|answer| operation.eval(args, &mut |_| answer));
        lanes.retain(|&args| matches!(outcomes(args), [Evaluation::Bits(a), Evaluation::Bits(b)] if a == b));
        lanes.truncate(4);
        let types: Vec<_> =
            (0..operation.op.arity()).map(|position| operation.operand(position).by(4)).collect();
        let mut function = Function::new("f", &types, operation.to.by(4));
        let (params, ty) = (function.params.clone(), function.result);
        let mut builder = Builder::new(&mut function);
        let result = builder.push(Op::Lanewise(operation.op), &params, ty);
        builder.ret(result);
        let argument = |(position, &ty): (usize, &Type)| {
            Argument::Value(Typed {
                ty,
                lanes: lanes.iter().map(|args| Lane::Bits(args[position])).collect(),
            })
        };
        let called = call(&function, &types.iter().enumerate().map(argument).collect::<Vec<_>>()).unwrap();
        let found: Vec<_> =
            called.result.lanes.iter().map(|lane| Evaluation::Bits(lane.bits().unwrap())).collect();
        assert_eq!(
            found,
            lanes.iter().map(|&args| eval(operation, args)).collect::<Vec<_>>(),
            "{operation:?}"
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_operation_agrees_with_llvms_constant_folder() {
    // LLVM folds no cast between an address and a number.
    for op in LaneOp::all().filter(|op| !matches!(op, LaneOp::PtrToInt | LaneOp::IntToPtr)) {
        let typings = typings(op, &[7, 16, 32, 64, 128]).into_iter();
        let mut cases: Vec<_> =
            typings.flat_map(|it| samples(it, 48).into_iter().map(move |args| (it, args))).collect();
        cases.retain(|&(operation, args)| eval(operation, args) != Evaluation::Undefined);
        let mut function = Function::new("f", &[Scalar::PTR.into()], Type::Void);
        let mut builder = Builder::new(&mut function);
        let [pointer] = builder.params();
        for &(operation, args) in &cases {
            let args: Vec<_> = (0..op.arity())
                .map(|index| builder.splat(operation.operand(index).into(), args[index]))
                .collect();
            let result = builder.push(Op::Lanewise(op), &args, operation.to.into());
            builder.store(result, pointer);
        }
        builder.ret(None);
        let folded = tool("opt-22", &["-passes=instsimplify", "-S"])
            .stdin(text::print_functions(&[&function]))
            .stdout();
        let folded = &text::parse(folded).unwrap().functions[0];
        let stores = folded.insts().filter(|&inst| matches!(folded[inst].op, Op::Store(_)));
        let results: Vec<_> =
            stores.map(|store| folded.constant(folded[store].args[0]).map(|lanes| lanes[0])).collect();
        assert_eq!(results.len(), cases.len());
        assert!(results.iter().flatten().count() > cases.len() / 8, "LLVM hardly folds {op:?}");
        for ((operation, args), theirs) in cases.into_iter().zip(results) {
            let agrees = |ours| match (ours, theirs) {
                (_, None) | (Evaluation::Poison, Some(Lane::Poison)) => true,
                (Evaluation::Bits(ours), Some(Lane::Bits(theirs))) => ours == theirs,
                (Evaluation::Nan, Some(Lane::Bits(theirs))) => {
                    eval(Operation::plain(LaneOp::FMul, operation.to), [theirs; 3]) == Evaluation::Nan
                }
                _ => false,
            };
            let ours = [false, true].map(|answer| operation.eval(args, &mut |_| answer));
            assert!(
                ours.into_iter().any(agrees),
                "{operation:?} on {args:x?}: {ours:x?}, but LLVM has {theirs:x?}"
            );
        }
    }
}

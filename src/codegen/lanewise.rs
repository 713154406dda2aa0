//! Lanewise operations and reductions: a register at a time where the target can, else a lane at a time.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, types};
use smallvec::SmallVec;

use super::bits::Bits;
use super::gather::Piece;
use super::graph::ones;
use super::lanes::{Lanes, common_width, truncated};
use super::node::Node;
use super::{convert, float, integer};
use crate::ir::{Extension, Flags, IntPredicate, LaneOp, Scalar, Shape, Signature};

/// `op` on each lane of `args`, giving lanes of type `to`.
pub(super) fn lanewise<'g>(op: LaneOp, flags: Flags, args: &[Lanes<'g>], to: Scalar) -> Lanes<'g> {
    let first = &args[0];
    match op {
        // Every register holds one definite value, but a shuffle may leave any bits in a mask's poison lanes.
        LaneOp::Freeze if first.is_mask() => first.map(Node::is_negative),
        LaneOp::Freeze => first.clone(),
        LaneOp::Select => select(first, &args[1], &args[2]),
        _ => by_register(op, flags, args, to)
            .or_else(|| divide_as_floats(op, args))
            .unwrap_or_else(|| by_lane(op, flags, args, to)),
    }
}

/// `op` on scalars, or on vector registers if the target has a way.
fn compute<'g>(op: LaneOp, flags: Flags, from: Scalar, args: &[Node<'g>]) -> Option<Node<'g>> {
    if from.is_float() {
        float::compute(op, flags, from, args)
    } else {
        integer::compute(op, from.bits(), args)
    }
}

fn by_lane<'g>(op: LaneOp, flags: Flags, args: &[Lanes<'g>], to: Scalar) -> Lanes<'g> {
    let (from, count) = (args[0].shape.lane, args[0].shape.count);
    let lane = |index: u32| {
        let mut lanes: SmallVec<[Node; 3]> =
            args.iter().map(|arg| arg.lane(index.min(arg.shape.count - 1))).collect();
        if op == LaneOp::Ldexp {
            lanes[1] = integer::sign_extended(lanes[1], args[1].shape.lane.bits());
        }
        let result = match op.signature() {
            _ if convert::is_conversion(op) => convert::scalar(op, from, to, lanes[0]),
            signature => {
                let result = compute(op, flags, from, &lanes).expect("every operation works on scalars");
                if signature == Signature::ThreeWay {
                    convert::scalar(LaneOp::SExt, Scalar::I8, to, result)
                } else {
                    result
                }
            }
        };
        if to.is_int() { truncated(result, to.bits()) } else { result }
    };
    let shape = Shape { lane: to, count };
    if count == 1 {
        Lanes::new(shape, [lane(0)])
    } else {
        Lanes::from_scalars(args[0].graph(), shape, (0..count).map(lane))
    }
}

fn by_register<'g>(op: LaneOp, flags: Flags, args: &[Lanes<'g>], to: Scalar) -> Option<Lanes<'g>> {
    let first = &args[0];
    if !args.iter().all(Lanes::is_packed) || op == LaneOp::Ldexp {
        return None;
    }
    if convert::is_conversion(op) {
        return convert::vector(op, first, to);
    }
    if first.is_mask() {
        return on_masks(op, args);
    }
    let registers = (0..first.registers.len()).map(|index| {
        let registers: SmallVec<[Node; 3]> = args.iter().map(|arg| arg.registers[index]).collect();
        compute(op, flags, first.shape.lane, &registers)
    });
    let result = Lanes { shape: first.shape, registers: registers.collect::<Option<_>>()? };
    if op.signature() == Signature::ThreeWay {
        convert::vector(LaneOp::SExt, &result, to)
    } else {
        Some(result.of(to))
    }
}

/// A float with more digits than an integer has bits gives a quotient that truncates to the right one.
/// It cannot trap, so padding may be divided too.
fn divide_as_floats<'g>(op: LaneOp, args: &[Lanes<'g>]) -> Option<Lanes<'g>> {
    use LaneOp::*;
    let (lane, plain) = (args[0].shape.lane, Flags::empty());
    if !op.can_trap() || !args[0].is_packed() || !(8..=32).contains(&lane.bits()) {
        return None;
    }
    let float = if lane.bits() == 32 { Scalar::Double } else { Scalar::Float };
    let (there, back) = if matches!(op, SDiv | SRem) { (SIToFP, FPToSI) } else { (UIToFP, FPToUI) };
    let floats = [convert::vector(there, &args[0], float)?, convert::vector(there, &args[1], float)?];
    let quotient = convert::vector(back, &lanewise(FDiv, plain, &floats, float), lane)?;
    Some(match op {
        SDiv | UDiv => quotient,
        _ => lanewise(
            Sub,
            plain,
            &[args[0].clone(), lanewise(Mul, plain, &[quotient, args[1].clone()], lane)],
            lane,
        ),
    })
}

/// The bitwise operation that `op` is on `i1`.
fn on_bits(op: LaneOp) -> Option<Opcode> {
    use LaneOp::*;
    match op {
        And | Mul | UMin | SMax => Some(Opcode::Band),
        Or | UMax | SMin | UAddSat | SAddSat => Some(Opcode::Bor),
        Xor | Add | Sub | ICmp(IntPredicate::Ne) => Some(Opcode::Bxor),
        _ => None,
    }
}

fn on_masks<'g>(op: LaneOp, args: &[Lanes<'g>]) -> Option<Lanes<'g>> {
    let [a, b] = args else { return None };
    let width = common_width(&[a, b]);
    let [a, b] = [a, b].map(|mask| mask.resize(width, Extension::Sign));
    let registers = a.registers.iter().zip(&b.registers).map(|(&a, &b)| match (op, on_bits(op)) {
        (_, Some(opcode)) => Some(a.binary(opcode, b)),
        // A lane of ones is -1 and the greatest unsigned number, as is a set `i1`.
        (LaneOp::ICmp(_), _) => integer::compute(op, width, &[a, b]),
        _ => None,
    });
    Some(Lanes { shape: a.shape, registers: registers.collect::<Option<_>>()? })
}

fn select<'g>(condition: &Lanes<'g>, then: &Lanes<'g>, otherwise: &Lanes<'g>) -> Lanes<'g> {
    let (graph, shape) = (then.graph(), then.shape);
    let holds = |index: u32| condition.lane(index.min(condition.shape.count - 1));
    if !then.is_packed() {
        return Lanes::new(
            shape,
            (0..shape.count).map(|at| holds(at).choose(then.lane(at), otherwise.lane(at))),
        );
    }
    let width = common_width(&[
        then,
        otherwise,
        if then.is_mask() && condition.is_packed() { condition } else { then },
    ]);
    let [then, otherwise] = [then, otherwise].map(|arm| arm.resize(width, Extension::Sign));
    if condition.is_constant() {
        let piece = |at| if holds(at).bits() == Some(0) { otherwise.piece(at) } else { then.piece(at) };
        return Lanes::from_pieces(graph, shape, then.ty(), (0..shape.count).map(piece));
    }
    let masks = if condition.is_packed() {
        condition.resize(width, Extension::Sign)
    } else {
        let everywhere = (0..shape.count).map(|_| Piece::Scalar(holds(0)));
        Lanes::from_pieces(graph, Shape { lane: Scalar::BOOL, ..shape }, then.ty().as_int(), everywhere)
    };
    let arms = then.registers.iter().zip(&otherwise.registers);
    Lanes::new(
        shape,
        masks.registers.iter().zip(arms).map(|(mask, (&then, &otherwise))| mask.choose(then, otherwise)),
    )
}

/// All lanes of `vector` combined by `op`, after `start` if there is one.
pub(super) fn reduce<'g>(
    op: LaneOp,
    flags: Flags,
    start: Option<Lanes<'g>>,
    vector: &Lanes<'g>,
) -> Lanes<'g> {
    let lane = vector.shape.lane;
    if let Some(opcode) = on_bits(op).filter(|_| vector.is_mask()) {
        return Lanes::scalar(lane, reduce_mask(opcode, vector));
    }
    let combine = |a, b| lanewise(op, flags, &[a, b], lane);
    let scalar = |vector: &Lanes<'g>, index| Lanes::scalar(lane, vector.lane(index));
    let is_ordered = start.is_some() && !flags.contains(Flags::REASSOC);
    let mut rest: SmallVec<[Lanes; 2]> =
        start.filter(|start| !float::is_neutral(op, start.lane(0))).into_iter().collect();
    let mut vector = vector.clone();
    if op == LaneOp::Add
        && vector.shape.bits().is_multiple_of(128)
        && vector.is_packed()
        && !vector.graph().is_x86()
        && lane.bits() < 64
    {
        // Cranelift turns this ladder into one `addv`.
        let sum = vector.registers.iter().copied().reduce(|a, b| a + b).expect("a vector has a register");
        let ladder =
            (0..sum.ty.lane_count().ilog2()).fold(sum, |sum, _| sum.verbatim(Opcode::IaddPairwise, sum));
        return Lanes::scalar(lane, ladder.lane(0));
    }
    while !is_ordered && vector.shape.count > 1 && vector.is_packed() {
        let half = vector.shape.count / 2;
        rest.extend((vector.shape.count % 2 == 1).then(|| scalar(&vector, 2 * half)));
        vector = combine(vector.slice(0..half), vector.slice(half..2 * half));
    }
    rest.extend((0..vector.shape.count).map(|index| scalar(&vector, index)));
    rest.into_iter().reduce(combine).expect("a vector has a lane")
}

fn reduce_mask<'g>(opcode: Opcode, mask: &Lanes<'g>) -> Node<'g> {
    let is_full = mask.shape.count.is_multiple_of(mask.ty().lane_count());
    let mut mask = mask.clone();
    if is_full {
        let all = mask
            .registers
            .iter()
            .copied()
            .reduce(|a, b| a.binary(opcode, b))
            .expect("a vector has a register");
        match opcode {
            Opcode::Band if !all.graph.is_x86() => return all.unary(Opcode::VallTrue),
            Opcode::Bor if !all.graph.is_x86() => return all.unary(Opcode::VanyTrue),
            _ => mask = Lanes::new(Shape { count: all.ty.lane_count(), ..mask.shape }, [all]),
        }
    }
    let (bits, count) = (Bits::of(&mask), mask.shape.count);
    let words = (0..count).step_by(32).map(|start| {
        let length = (count - start).min(32);
        let word = bits.slice(start, 32);
        match opcode {
            Opcode::Band => word.icmp(IntCC::Equal, word.like(ones(length))),
            Opcode::Bor => word.icmp(IntCC::NotEqual, word.like(0)),
            _ => truncated(word.unary(Opcode::Popcnt).resize(types::I8, Extension::Zero), 1),
        }
    });
    words.reduce(|a, b| a.binary(opcode, b)).expect("a vector has a lane")
}

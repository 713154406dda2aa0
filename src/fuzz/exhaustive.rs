//! Every short mask, alone and in pairs.

use crate::ir::{Builder, Flags, Function, LaneOp, Scalar, Type, Value};

const MOST_LANES: u32 = 4;

/// First every shuffle of two vectors of up to four lanes, at each lane type. Then every pair of
/// masks around an operation that can make poison, and around one that can trap.
pub fn exhaustive() -> impl Iterator<Item = Function> + Send {
    let lanes =
        [Scalar::I32, Scalar::Float, Scalar::I8, Scalar::I16, Scalar::I64, Scalar::Double, Scalar::BOOL];
    let shapes = || (1..=MOST_LANES).flat_map(|count| (1..=MOST_LANES).map(move |length| (count, length)));
    let alone = lanes.into_iter().flat_map(move |lane| {
        shapes().flat_map(move |(count, length)| {
            masks(length, 2 * count)
                .map(move |mask| binary(lane.by(count), |builder, [a, b]| builder.shuffle(a, b, mask)))
        })
    });
    let paired = shapes().flat_map(|(count, length)| {
        let pairs = masks(length, count)
            .flat_map(move |inner| masks(count, length).map(move |outer| (inner.clone(), outer)));
        pairs.flat_map(move |(inner, outer)| {
            [(LaneOp::Sub, Flags::NSW), (LaneOp::UDiv, Flags::empty())].map(|(op, flags)| {
                binary(Scalar::I32.by(count), |builder, params| {
                    let args = params.map(|param| builder.swizzle(param, inner.clone()));
                    let result = builder.lanewise(op, &args);
                    builder.flag(result, flags);
                    builder.swizzle(result, outer.clone())
                })
            })
        })
    });
    alone.chain(paired)
}

/// Every mask of `length` lanes that picks from `total`, poison included.
fn masks(length: u32, total: u32) -> impl Iterator<Item = Vec<Option<u32>>> {
    let digit = move |number: u32, at| (number / (total + 1).pow(at) % (total + 1)).checked_sub(1);
    (0..(total + 1).pow(length)).map(move |number| (0..length).map(|at| digit(number, at)).collect())
}

fn binary(ty: Type, body: impl FnOnce(&mut Builder, [Value; 2]) -> Value) -> Function {
    let mut function = Function::new("masks", &[ty, ty], Type::Void);
    let mut builder = Builder::new(&mut function);
    let params = builder.params();
    let result = body(&mut builder, params);
    builder.ret(result);
    function.result = function[result].ty;
    function
}

//! Wraps a function in its timing loop, so that no call lies between two runs.
//!
//! ```text
//! harness(bytes, ring, result):
//!     do { *result = body(ring[bytes % ring size]); bytes -= one slot } while bytes != 0
//! ```
//!
//! Every run loads its arguments and stores its result, through pointers that may alias, so none of
//! its work can be hoisted out of the loop or removed.

use super::inline::inline;
use crate::ir::{Align, Builder, Function, IntPredicate, LaneOp, Op, Path, Scalar, Type, Value};

/// The form of a timing loop. Functions that are compared get the same one.
pub(super) struct Loop {
    /// The number of argument sets that it cycles through: a power of two, and at least `unroll`.
    pub slots: u64,
    /// The bytes from one argument set to the next: a power of two.
    pub stride: u64,
    /// Where each argument lies within its set.
    pub offsets: Vec<u64>,
    /// The number of runs in one trip: a power of two.
    pub unroll: u64,
    /// The parameters that take a part of the last run's result, with the path of that part.
    pub feedback: Vec<(usize, Path)>,
}

/// The alignment of the ring and of the result: a cache line.
pub(super) const LINE: u64 = 64;

impl Loop {
    /// The harness of `body`.
    pub fn around(&self, body: &Function) -> Function {
        let mut harness =
            Function::new("harness", &[Scalar::I64, Scalar::PTR, Scalar::PTR].map(Type::from), Type::Void);
        harness.layout = body.layout.clone();
        let mut b = Builder::new(&mut harness);
        let [bytes, ring, result] = b.params();
        let first: Vec<Value> =
            self.feedback.iter().map(|&(param, _)| self.argument(&mut b, body, ring, 0, param)).collect();
        let (entry, head) = (b.block, b.new_block());
        b.jump(head);

        b.switch_to(head);
        let left = b.phi(entry, bytes);
        let fed: Vec<Value> = first.into_iter().map(|value| b.phi(entry, value)).collect();
        let position = b.with_constant(LaneOp::And, left, (self.slots * self.stride - 1).into());
        let slot = if self.slots > self.unroll { b.element(Scalar::I8.into(), ring, position) } else { ring };
        let mut carried = fed.clone();
        for copy in 0..self.unroll {
            self.run(&mut b, body, [slot, result], copy * self.stride, &mut carried);
        }
        let rest = b.with_constant(LaneOp::Sub, left, (self.unroll * self.stride).into());
        for (phi, value) in fed.into_iter().zip(carried).chain([(left, rest)]) {
            b.incoming(phi, b.block, value);
        }
        let more = b.with_constant(LaneOp::ICmp(IntPredicate::Ne), rest, 0);
        let exit = b.new_block();
        b.branch(more, head, exit);
        b.switch_to(exit);
        b.ret(None);
        harness
    }

    /// One run, on the arguments `start` bytes into `slot` and those that are `carried` from the last.
    fn run(
        &self,
        b: &mut Builder,
        body: &Function,
        [slot, result]: [Value; 2],
        start: u64,
        carried: &mut [Value],
    ) {
        let arguments: Vec<Value> = (0..body.params.len())
            .map(|param| match self.feedback.iter().position(|&(fed, _)| fed == param) {
                Some(index) => carried[index],
                None => self.argument(b, body, slot, start, param),
            })
            .collect();
        let Some(returned) = inline(b, body, &arguments) else { return };
        b.push(Op::Store(line()), &[returned, result], Type::Void);
        for ((_, path), carried) in self.feedback.iter().zip(carried) {
            let part = if path.is_empty() { returned } else { b.field(returned, path) };
            let ty = b.ty(*carried);
            *carried = if b.ty(part) == ty { part } else { b.bitcast(part, ty) };
        }
    }

    /// Loads an argument from the set that lies `start` bytes into `slot`.
    fn argument(&self, b: &mut Builder, body: &Function, slot: Value, start: u64, param: usize) -> Value {
        let at = start + self.offsets[param];
        let offset = b.scalar(at);
        let address = b.element(Scalar::I8.into(), slot, offset);
        b.push(Op::Load(line().at(at as i64)), &[address], body[body.params[param]].ty)
    }
}

/// Gives each `feedable` parameter a part of the result that fits it, taking the parts in turns.
pub(super) fn feedback(function: &Function, feedable: &[bool]) -> Vec<(usize, Path)> {
    let fields = (0..).zip(function.result.fields()).map(|(index, ty)| (Path::from_slice(&[index]), ty));
    let parts: Vec<(Path, Type)> = [(Path::new(), function.result)].into_iter().chain(fields).collect();
    // A cast between whole registers is free, and so adds nothing to the chain.
    let register_bits = |ty: Type| {
        ty.shape()
            .filter(|shape| !shape.lane.is_pointer() && shape.lane.bits() >= 8 && ty.is_vector())
            .map(|shape| shape.bits())
    };
    let fits =
        |a: Type, b: Type| a == b || register_bits(a).is_some_and(|bits| register_bits(b) == Some(bits));
    let params = function.params.iter().enumerate().filter(|&(index, _)| feedable[index]);
    params
        .filter_map(|(index, &param)| {
            let fitting = parts.iter().filter(|(_, ty)| fits(*ty, function[param].ty));
            Some((index, fitting.cycle().nth(index)?.0.clone()))
        })
        .collect()
}

fn line() -> Align {
    Align::new(LINE).unwrap_or_default()
}

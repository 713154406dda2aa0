//! Wraps a function in its timing loop, so that no call lies between two runs.
//!
//! ```text
//! harness(bytes, ring, result):
//!     do { *result = body(ring[bytes % ring size]); bytes -= one slot } while bytes != 0
//! ```
//!
//! Every run loads its arguments and stores its result, through pointers that may alias, so none of
//! its work can be hoisted out of the loop or removed.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{
    Align, Block, Builder, Function, IntPredicate, LaneOp, Op, Path, Scalar, Type, Value, ValueData,
};

/// The form of a timing loop. Functions that are compared get the same one.
#[derive(Clone)]
pub(super) struct Loop {
    /// The number of argument sets that it cycles through: a power of two, and at least `unroll`.
    pub slots: u64,
    /// The bytes from one argument set to the next: a power of two.
    pub stride: u64,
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
            self.feedback.iter().map(|&(param, _)| argument(&mut b, body, ring, 0, param)).collect();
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
                None => argument(b, body, slot, start, param),
            })
            .collect();
        let Some(returned) = inline(b, body, &arguments) else { return };
        b.push(Op::Store(line()), &[returned, result], Type::Void);
        for ((_, path), carried) in self.feedback.iter().zip(carried) {
            let (part, ty) =
                (if path.is_empty() { returned } else { b.field(returned, path) }, b.ty(*carried));
            *carried = if b.ty(part) == ty { part } else { b.bitcast(part, ty) };
        }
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

/// Loads one of the packed arguments that lie `start` bytes into `slot`.
fn argument(b: &mut Builder, body: &Function, slot: Value, start: u64, param: usize) -> Value {
    let at = start + body.layout.field_offset(body.packed_arguments(), param as u32).unwrap_or(0);
    let offset = b.scalar(at);
    let address = b.element(Scalar::I8.into(), slot, offset);
    b.push(Op::Load(line().at(at as i64)), &[address], body[body.params[param]].ty)
}

/// Appends a copy of `body`, without the promises of its attributes, and returns its result.
fn inline(b: &mut Builder, body: &Function, arguments: &[Value]) -> Option<Value> {
    let mut blocks = SecondaryMap::with_default(b.block);
    body.blocks.keys().skip(1).for_each(|block| blocks[block] = b.new_block());
    let first = b.function.values.len();
    let copy = |value: Value| match body[value].op {
        Op::Param(index) => arguments[index as usize],
        _ => Value::new(first + value.index()),
    };
    for data in body.values.values() {
        let (op, args) = (retarget(&data.op, &blocks), data.args.iter().copied().map(copy));
        b.function.values.push(ValueData { flags: data.flags, ..ValueData::new(op, args, data.ty) });
    }

    let mut returns = Vec::new();
    for (block, data) in &body.blocks {
        for &inst in &data.insts {
            match body[inst].op {
                Op::Debug | Op::Hint | Op::Assume => {}
                Op::Return => returns.push((blocks[block], body[inst].args.first().copied().map(copy))),
                Op::Alloca(..) => b.function.blocks[body.entry()].insts.insert(0, copy(inst)),
                _ => b.function.blocks[blocks[block]].insts.push(copy(inst)),
            }
        }
    }
    join(b, &returns)
}

/// Goes on after whichever of these unfinished blocks is reached, with the value that it has.
fn join(b: &mut Builder, returns: &[(Block, Option<Value>)]) -> Option<Value> {
    if let &[(block, value)] = returns {
        b.switch_to(block);
        return value;
    }
    let after = b.new_block();
    for &(block, _) in returns {
        b.switch_to(block);
        b.jump(after);
    }
    b.switch_to(after);
    let values: Vec<Value> = returns.iter().filter_map(|&(_, value)| value).collect();
    let ty = b.ty(*values.first()?);
    Some(b.push(Op::Phi(returns.iter().map(|&(block, _)| block).collect()), &values, ty))
}

fn retarget(op: &Op, blocks: &SecondaryMap<Block, Block>) -> Op {
    let all = |targets: &[Block]| targets.iter().map(|&block| blocks[block]).collect();
    match op {
        Op::Phi(from) => Op::Phi(all(from)),
        Op::Switch(to) => Op::Switch(all(to)),
        Op::Branch(to) => Op::Branch(to.map(|block| blocks[block])),
        Op::Jump(to) => Op::Jump(blocks[*to]),
        _ => op.clone(),
    }
}

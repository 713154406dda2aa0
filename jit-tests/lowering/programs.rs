//! Random programs, for what only shows among many instructions: sums that cancel, simplifications,
//! the order of loads and stores, hoisting and spills.

use fastrand::Rng;
use lanefold::ir::{Align, Builder, Function, IntPredicate, LaneOp, Op, Scalar, Type, Value};

use super::matrix::{agree, constant, function};

struct Generator<'b, 'f> {
    builder: &'b mut Builder<'f>,
    random: Rng,
    ty: Type,
    pointers: [Value; 2],
    values: Vec<Value>,
    /// How many of the latest values an operand is picked from. The more, the more are live at once.
    reach: usize,
}

impl Generator<'_, '_> {
    fn operand(&mut self) -> Value {
        let base = [0, 1, 2, u128::MAX, self.random.u128(..)][self.random.usize(..5)];
        match self.random.u8(..12) {
            0 => self.builder.splat(self.ty, base),
            1 => constant(self.builder, self.ty, |lane| base.wrapping_mul(lane + 1)),
            _ => {
                self.values
                    [self.random.usize(self.values.len().saturating_sub(self.reach)..self.values.len())]
            }
        }
    }

    fn address(&mut self) -> Value {
        let offset = self.builder.splat(Scalar::I64.into(), 8 * self.random.u128(..6));
        self.builder.element(Scalar::I8.into(), self.pointers[self.random.usize(..2)], offset)
    }

    fn condition(&mut self, a: Value, b: Value) -> Value {
        let condition =
            self.builder.icmp(IntPredicate::ALL[self.random.usize(..IntPredicate::ALL.len())], a, b);
        if self.random.bool() {
            return condition;
        }
        let (c, op) = (self.operand(), [LaneOp::And, LaneOp::Or, LaneOp::Xor][self.random.usize(..3)]);
        let other = self.condition(b, c);
        self.builder.lanewise(op, &[condition, other])
    }

    fn instruction(&mut self) {
        use LaneOp::*;
        let (a, b, lane) = (self.operand(), self.operand(), self.ty.lane().unwrap());
        let value = match self.random.u8(..16) {
            0 => {
                let (condition, arms) = (self.condition(a, b), [[a, b], [b, a], [self.operand(), a]]);
                let [then, otherwise] = arms[self.random.usize(..3)];
                self.builder.select(condition, then, otherwise)
            }
            1 => {
                let condition = self.condition(a, b);
                self.builder.cast([SExt, ZExt][self.random.usize(..2)], condition, lane)
            }
            2 => self.builder.with_constant(
                [Shl, LShr, AShr][self.random.usize(..3)],
                a,
                self.random.u32(..lane.bits()).into(),
            ),
            3 => {
                let address = self.address();
                self.builder.push(Op::Load(Align::BYTE), &[address], self.ty)
            }
            4 => {
                let address = self.address();
                self.builder.push(Op::Store(Align::BYTE), &[a, address], Type::Void);
                return;
            }
            5..8 => self.builder.lanewise([Mul, And, Or, SMin, UMax][self.random.usize(..5)], &[a, b]),
            _ => self.builder.lanewise([Add, Add, Sub, Sub, Xor][self.random.usize(..5)], &[a, b]),
        };
        self.values.push(value);
    }

    /// Appends a run of instructions, and gives a value that depends on the latest of them.
    fn run(&mut self) -> Value {
        (0..self.random.usize(1..4 * self.reach)).for_each(|_| self.instruction());
        let latest = self.values.iter().copied().rev().take(self.reach / 2);
        latest
            .reduce(|a, b| self.builder.lanewise([LaneOp::Sub, LaneOp::Xor][self.random.usize(..2)], &[a, b]))
            .unwrap()
    }

    /// Appends a loop of three rounds that carries one value.
    fn repeat(&mut self, start: Value) {
        let (before, body, after) = (self.builder.block, self.builder.new_block(), self.builder.new_block());
        let zero = self.builder.splat(Scalar::I8.into(), 0);
        self.builder.jump(body);
        self.builder.switch_to(body);
        let (round, carried) = (self.builder.phi(before, zero), self.builder.phi(before, start));
        self.values.push(carried);
        let (result, next) = (self.run(), self.builder.with_constant(LaneOp::Add, round, 1));
        self.builder.incoming(round, body, next);
        self.builder.incoming(carried, body, result);
        let is_done = self.builder.with_constant(LaneOp::ICmp(IntPredicate::Eq), next, 3);
        self.builder.branch(is_done, after, body);
        self.builder.switch_to(after);
    }
}

fn program(seed: u64) -> Function {
    let mut random = Rng::with_seed(seed);
    let lane = Scalar::Int([8, 16, 24, 32, 64][random.usize(..5)]);
    let ty =
        [lane.into(), lane.by(4), lane.by(128 / lane.bits()), lane.by(256 / lane.bits())][random.usize(..4)];
    let reach = [3, 4, 8, 40][random.usize(..4)];
    function(&[Scalar::PTR.into(), Scalar::PTR.into(), ty, ty], |builder, args| {
        let mut generator =
            Generator { builder, random, ty, pointers: [args[0], args[1]], values: args[2..].into(), reach };
        if generator.random.bool() {
            let start = generator.run();
            generator.repeat(start);
        }
        generator.run()
    })
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    const COUNT: usize = 150;
    agree(COUNT, (0..COUNT as u64).map(program));
}

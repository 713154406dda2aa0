//! Makes well-typed functions in which folds are likely to fire.
//!
//! Generation runs backwards from the result: a value of the wanted type is made by a random rule,
//! which asks for its operands in turn. Each function draws on a small [`Palette`] of its own, so
//! that equal types, operations and masks meet far more often than they would by chance.

mod constants;
mod flow;
mod lanes;
mod masks;
mod memory;
mod operations;
mod vary;

use super::Choices;
use super::edit::{add_param, prune};
use crate::ir::{Builder, Function, LaneOp, Op, Scalar, Slot, Type, Value, ValueData};

pub use vary::mutate;

/// A function called `name`.
pub fn generate(name: &str, choices: &mut Choices) -> Function {
    let mut function = Function::new(name, &[], Type::Void);
    let mut generator = Generator::new(Builder::new(&mut function), choices);
    let depth = generator.choices.weighted(&[(1, 1), (5, 2), (6, 3), (2, 4), (1, 6)]);
    let result = generator.result(depth);
    generator.builder.ret(result);
    function.result = result.map_or(Type::Void, |result| function[result].ty);
    prune(&mut function);
    function
}

struct Generator<'a, 'bytes> {
    builder: Builder<'a>,
    choices: &'a mut Choices<'bytes>,
    palette: Palette,
    /// Values that dominate the end of the current block.
    pool: Vec<Value>,
    /// The masks used so far.
    masks: Vec<masks::Mask>,
    /// Where the last load or store ended.
    cursor: Option<memory::Place>,
    /// How many more instructions may be made before only leaves are.
    fuel: u32,
}

/// What one function is made of.
struct Palette {
    lanes: Vec<Scalar>,
    counts: Vec<u32>,
    ops: Vec<LaneOp>,
    rules: Vec<(u32, Rule)>,
    /// The odds against poison or undef in a mask or a constant.
    undefined: u32,
    /// The odds against flags on an operation.
    flags: u32,
    /// The odds against a difference in an instruction that otherwise repeats another.
    slips: u32,
    /// The odds against using a value again.
    sharing: u32,
    /// The odds against taking an input from memory, and against storing the result.
    memory: u32,
}

/// Makes a value of a type from operands of at most some depth, unless it cannot give that type.
type Rule = fn(&mut Generator, Type, u32) -> Option<Value>;

const STRAIGHT_RULES: &[(u32, Rule)] = &[
    (24, |generator, ty, depth| generator.lanewise(ty, depth)),
    (16, |generator, ty, depth| generator.shuffle(ty, depth)),
    (12, |generator, ty, depth| generator.detour(ty, depth)),
    (7, |generator, ty, depth| generator.bitcast(ty, depth)),
    (5, |generator, ty, depth| generator.inserts(ty, depth)),
    (14, |generator, ty, depth| generator.extract(ty, depth)),
    (6, |generator, ty, depth| generator.reduction(ty, depth)),
    (4, |generator, ty, depth| generator.ladder(ty, depth)),
    (3, |generator, ty, depth| generator.mask_test(ty, depth)),
    (4, |generator, ty, depth| generator.intrinsic(ty, depth)),
    (2, |generator, ty, depth| generator.field(ty, depth)),
    (3, |generator, ty, depth| generator.load(ty, depth)),
];

const BRANCHING_RULES: &[(u32, Rule)] = &[
    (1, |generator, ty, depth| generator.repeat(ty, depth)),
    (1, |generator, ty, depth| generator.either(ty, depth)),
];

#[rustfmt::skip]
const LANES: &[(u32, Scalar)] = &[
    (24, Scalar::I32), (16, Scalar::I8), (14, Scalar::I16), (10, Scalar::I64), (14, Scalar::Float),
    (8, Scalar::Double), (4, Scalar::BOOL), (1, Scalar::Half), (1, Scalar::Int(4)), (1, Scalar::Int(24)),
    (1, Scalar::Int(128)),
];

#[rustfmt::skip]
const COUNTS: &[(u32, u32)] =
    &[(32, 4), (18, 2), (14, 8), (6, 16), (6, 3), (2, 1), (2, 6), (1, 5), (1, 7), (1, 12), (1, 32)];

/// The widest vector that is chosen freely: four registers.
const MOST_BITS: u32 = 512;

impl<'a, 'bytes> Generator<'a, 'bytes> {
    fn new(builder: Builder<'a>, choices: &'a mut Choices<'bytes>) -> Self {
        let rules = STRAIGHT_RULES.iter().chain(BRANCHING_RULES);
        let palette = Palette {
            lanes: (0..=choices.below(2)).map(|_| choices.weighted(LANES)).collect(),
            counts: (0..=choices.below(2)).map(|_| choices.weighted(COUNTS)).collect(),
            ops: Vec::new(),
            rules: rules.map(|&(weight, rule)| (weight * choices.pick(&[4, 4, 1, 12]) / 3, rule)).collect(),
            undefined: choices.pick(&[200, 12, 3]),
            flags: choices.pick(&[200, 4, 2]),
            slips: choices.pick(&[200, 12, 4, 2]),
            sharing: choices.pick(&[200, 8, 3]),
            memory: choices.weighted(&[(6, 30), (1, 2)]),
        };
        Self { builder, choices, palette, pool: Vec::new(), masks: Vec::new(), cursor: None, fuel: 40 }
    }

    /// What the function returns, after its stores.
    fn result(&mut self, depth: u32) -> Option<Value> {
        let ty = self.any_type();
        if self.choices.one_in(self.palette.memory) && self.store(ty, depth).is_some() {
            return self.choices.one_in(3).then(|| self.value(ty, 2));
        }
        let first = self.apply_rule(ty, depth);
        if !self.choices.one_in(4) {
            return Some(first);
        }
        // A second result gives a value inside the first another user, or a relative.
        let inner = self.choices.among(self.pool.iter().copied()).unwrap_or(first);
        let second = match self.choices.below(4) {
            0 => inner,
            1 => self.value(ty, depth),
            _ => self.relative(inner),
        };
        let order = self.choices.pick(&[[first, second], [second, first]]);
        Some(self.builder.structure(&order))
    }

    /// Any value of the scalar or vector type `ty`.
    fn value(&mut self, ty: Type, depth: u32) -> Value {
        if let Some(shared) = self.choices.one_in(self.palette.sharing).then(|| self.known(ty)).flatten() {
            if self.choices.one_in(3) { self.relative(shared) } else { shared }
        } else if self.choices.one_in(6) {
            self.leaf(ty)
        } else {
            self.apply_rule(ty, depth)
        }
    }

    fn apply_rule(&mut self, ty: Type, depth: u32) -> Value {
        if depth == 0 || self.fuel == 0 || ty.lane().is_none_or(Scalar::is_pointer) {
            return self.leaf(ty);
        }
        self.fuel -= 1;
        let made = (0..8).find_map(|_| self.choices.weighted(&self.palette.rules)(self, ty, depth - 1));
        let value = made.unwrap_or_else(|| self.leaf(ty));
        self.pool.push(value);
        value
    }

    fn leaf(&mut self, ty: Type) -> Value {
        match (self.choices.below(12), ty) {
            _ if ty.lane().is_some_and(Scalar::is_pointer) => {
                let address = self.leaf(ty.with_lane(Scalar::I64));
                self.builder.push(Op::Lanewise(LaneOp::IntToPtr), &[address], ty)
            }
            (10, _) => self.constant(ty),
            (11, Type::Vector(lane, count)) => {
                let scalar = self.param(lane.into());
                self.builder.broadcast(scalar, count)
            }
            _ if self.choices.one_in(self.palette.memory)
                && let Some(loaded) = self.next_load(ty) =>
            {
                loaded
            }
            _ => self.param(ty),
        }
    }

    fn known(&mut self, ty: Type) -> Option<Value> {
        self.choices.among(self.pool.iter().copied().filter(|&value| self.builder.ty(value) == ty))
    }

    /// A parameter: the more there are of this type, the less likely a new one.
    fn param(&mut self, ty: Type) -> Value {
        let function = &mut *self.builder.function;
        let alike = function.params.iter().copied().filter(|&param| function[param].ty == ty);
        let is_new = self.choices.one_in(1 << (alike.clone().count() as u32).min(4));
        self.choices.among(alike).filter(|_| !is_new).unwrap_or_else(|| {
            let param = add_param(function, ty);
            if self.choices.one_in(12) {
                function.attributes.entry(Slot::Value(param)).or_default().noundef = true;
            }
            param
        })
    }

    fn append(&mut self, data: ValueData) -> Value {
        let inst = self.builder.push(data.op, &data.args, data.ty);
        self.builder.flag(inst, data.flags)
    }

    /// A lane type that `fits`, from the palette more often than not.
    fn lane_where(&mut self, fits: impl Fn(Scalar) -> bool) -> Option<Scalar> {
        let usual = self.choices.among(self.palette.lanes.iter().copied().filter(|&lane| fits(lane)));
        usual.filter(|_| !self.choices.one_in(3)).or_else(|| {
            let fitting: Vec<_> = LANES.iter().copied().filter(|&(_, lane)| fits(lane)).collect();
            (!fitting.is_empty()).then(|| self.choices.weighted(&fitting))
        })
    }

    fn vector_of(&mut self, lane: Scalar) -> Type {
        lane.by(self.choices.pick(&self.palette.counts).min(MOST_BITS / lane.bits()))
    }

    fn any_type(&mut self) -> Type {
        let lane = self.choices.pick(&self.palette.lanes);
        if self.choices.one_in(4) { lane.into() } else { self.vector_of(lane) }
    }
}

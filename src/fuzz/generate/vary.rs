//! Copies of a computation that differ a little, which is where a fold that merges them goes
//! wrong. The same small differences mutate users' functions.

use super::{Generator, STRAIGHT_RULES};
use crate::fuzz::Choices;
use crate::fuzz::edit::prune;
use crate::ir::{self, Builder, Function, Op, Origin, Type, Value, ValueData};

/// `original`, which must be fully modelled, after a few small changes that leave it valid.
pub fn mutate(original: &Function, choices: &mut Choices) -> Function {
    let mut function = original.clone();
    for _ in 0..=choices.below(4) {
        let mut mutant = function.clone();
        // A change to a pointer, an immediate or a case may break a rule that only the verifier knows.
        if mutate_once(&mut mutant, choices).is_some() && ir::verify(&mutant).is_ok() {
            function = mutant;
        }
    }
    prune(&mut function);
    function
}

fn mutate_once(function: &mut Function, choices: &mut Choices) -> Option<()> {
    let places =
        function.blocks.iter().flat_map(|(block, data)| (0..data.insts.len()).map(move |at| (block, at)));
    let is_open =
        |&(block, at): &(_, usize)| !matches!(function[function.blocks[block].insts[at]].op, Op::Phi(_));
    let (block, at) = choices.among(places.filter(is_open).collect::<Vec<_>>().into_iter())?;
    let rest = function.blocks[block].insts.split_off(at);
    let (pool, mut data) = (function.blocks[block].insts.clone(), function[rest[0]].clone());
    let mut generator = Generator::new(Builder { function, block }, choices);
    generator.palette.rules.truncate(STRAIGHT_RULES.len());
    generator.pool = pool;
    let vector = data.args.iter().position(|&arg| generator.builder.ty(arg).is_vector());
    match vector.filter(|_| generator.choices.one_in(3)) {
        Some(at) => data.args[at] = generator.by_detour(data.args[at]),
        None => generator.slip(&mut data),
    }
    function[rest[0]] = ValueData { origin: Origin::Built, ..data };
    function.blocks[block].insts.extend(rest);
    Some(())
}

/// Which lanes of a value a copy computes.
#[derive(Clone, Copy, PartialEq)]
pub enum View<'a> {
    /// All, and often from other inputs.
    Whole,
    /// These, as a vector.
    Lanes(&'a [Option<u32>]),
    /// One, as a scalar.
    Lane(u32),
}

impl Generator<'_, '_> {
    /// A value of the same type that is computed much as `value` is.
    pub(super) fn relative(&mut self, value: Value) -> Value {
        self.restate(value, View::Whole)
    }

    /// Repeats the computation of `value` for the lanes in `view`, with a slip here and there.
    pub(super) fn restate(&mut self, value: Value, view: View) -> Value {
        let mut data = self.builder.function[value].clone();
        let repeats = match data.op {
            Op::Lanewise(_) => true,
            Op::Shuffle(_)
            | Op::Bitcast
            | Op::InsertElement
            | Op::ExtractElement
            | Op::Reduce(_)
            | Op::Intrinsic(_) => view == View::Whole,
            _ => false,
        };
        if view != View::Whole && !data.ty.is_vector() {
            return value;
        } else if !repeats || self.fuel == 0 {
            return self.view(value, view);
        }
        self.fuel -= 1;
        let is_call = matches!(data.op, Op::Intrinsic(_));
        for arg in &mut data.args {
            let is_fixed = self.builder.function.constant(*arg).is_some_and(|lanes| {
                (is_call && lanes.len() == 1) || lanes.iter().all(|lane| lane.bits().is_none())
            });
            *arg = match view {
                View::Whole if is_fixed || self.choices.one_in(3) => *arg,
                View::Lanes(_) | View::Lane(_) if self.choices.one_in(8) => self.view(*arg, view),
                _ => self.restate(*arg, view),
            };
        }
        data.ty = view.of(data.ty);
        if !is_call && self.choices.one_in(self.palette.slips) {
            (0..self.choices.pick(&[1, 1, 2])).for_each(|_| self.slip(&mut data));
        }
        self.append(data)
    }

    /// The lanes of `value` that `view` names.
    fn view(&mut self, value: Value, view: View) -> Value {
        let (ty, count) = (self.builder.ty(value), self.builder.lanes(value));
        match view {
            View::Whole => match self.builder.function[value].op.clone() {
                _ if self.choices.one_in(2) || ty.lane().is_none_or(|lane| lane.is_pointer()) => value,
                Op::Load(_) if let Some(next) = self.next_load(ty) => next,
                Op::Const(_) if ty.is_vector() => self.constant(ty),
                Op::Const(_) if ty.lane().is_some_and(|lane| lane.is_int()) => {
                    self.builder.splat(ty, self.choices.below(4).into())
                }
                _ => self.param(ty),
            },
            _ if !ty.is_vector() => value,
            View::Lane(lane) => self
                .rearranged(value, &[Some(lane)], view.of(ty))
                .unwrap_or_else(|| self.builder.extract(value, lane)),
            View::Lanes(mask) => {
                let mask = self.blemished(mask.to_vec(), count);
                self.rearranged(value, &mask, view.of(ty)).unwrap_or_else(|| self.reorder(value, &mask))
            }
        }
    }

    /// Changes one thing about an instruction that is about to be appended, but not its type.
    fn slip(&mut self, data: &mut ValueData) {
        let Some(at) = self.choices.among(0..data.args.len()) else { return };
        let (arg, arg_type) = (data.args[at], self.builder.ty(data.args[at]));
        let count = self.builder.lanes(data.args[0]);
        match (self.choices.below(8), &data.op) {
            (0 | 1, &Op::Lanewise(op)) => data.flags = self.flags(op, data.ty, 2),
            (kind @ 2..=4, &Op::Lanewise(op)) => {
                let same = self.operand_types(op, data.ty).filter(|_| kind == 2).map(|types| (op, types));
                let Some((new, types)) = same.or_else(|| self.operation(data.ty)) else { return };
                let old = data.args.clone();
                let operands = types.into_iter().enumerate().map(|(at, ty)| {
                    old.get(at)
                        .copied()
                        .filter(|&arg| self.builder.ty(arg) == ty)
                        .unwrap_or_else(|| self.leaf(ty))
                });
                data.args = operands.collect();
                if new != op {
                    (data.op, data.flags) = (Op::Lanewise(new), self.flags(new, data.ty, self.palette.flags));
                }
            }
            (0..=4, Op::Shuffle(mask)) => {
                let sources = 1 + u32::from(mask.iter().any(|&lane| lane >= Some(count)));
                data.op = Op::Shuffle(self.mask(mask.len() as u32, count, sources).into());
            }
            (0..=4, Op::InsertElement | Op::ExtractElement) => {
                data.args.pop();
                data.args.push(self.index(count));
            }
            (5, _)
                if at > 0
                    && self.builder.ty(data.args[at - 1]) == arg_type
                    && data.op != Op::InsertElement =>
            {
                data.args.swap(at - 1, at);
            }
            (6, _) if let Some(inner) = self.like_operand(arg) => data.args[at] = inner,
            (0..=6, _) if arg_type.is_vector() => {
                let mask = self.mask(self.builder.lanes(arg), self.builder.lanes(arg), 1);
                data.args[at] = self.reorder(arg, &mask);
            }
            _ if arg_type.lane().is_some_and(|lane| !lane.is_pointer()) => {
                data.args[at] = self.value(arg_type, 1)
            }
            _ => {}
        }
    }

    /// An operand that could take the place of `value`. Those of a `phi` need not dominate it.
    fn like_operand(&self, value: Value) -> Option<Value> {
        let data = &self.builder.function[value];
        let first = data.args.first().copied().filter(|_| !matches!(data.op, Op::Phi(_)));
        first.filter(|&first| self.builder.ty(first) == data.ty)
    }
}

impl View<'_> {
    fn of(self, ty: Type) -> Type {
        match (self, ty) {
            (Self::Lanes(mask), Type::Vector(lane, _)) => lane.by(mask.len() as u32),
            (Self::Lane(_), Type::Vector(lane, _)) => lane.into(),
            _ => ty,
        }
    }
}

//! Makes a counterexample simple enough to read.

use super::{Case, STEPS_PER_INPUT, Tester};
use crate::check::Counterexample;
use crate::check::input::Input;
use crate::check::judge::{Judgement, Mismatch};
use crate::check::program::lane_types;
use crate::ir::{Format, Lane, Scalar};

impl Tester<'_> {
    /// Makes as many lanes of the input zero, or else one, as leave it a counterexample.
    pub(super) fn shrink(&mut self, mut case: Case, mut mismatch: Mismatch) -> Counterexample {
        self.budget = u64::from(self.options.inputs) * STEPS_PER_INPUT / 4;
        let mut positions: Vec<(Position, Scalar)> = Vec::new();
        let types = self.programs[0].params().flat_map(|(ty, _)| lane_types(ty));
        positions.extend(types.enumerate().map(|(index, ty)| (Position::Argument(index), ty)));
        for (index, buffer) in case.input.buffers.iter().enumerate() {
            let (ty, offsets) = buffer.elements();
            positions.extend(offsets.map(|offset| (Position::Memory(index, offset), ty)));
        }
        positions.retain(|(_, ty)| !ty.is_pointer());
        // Halving finds the few lanes that matter among many in few runs.
        let mut stretches = vec![&positions[..]];
        while let Some(stretch) = stretches.pop().filter(|_| self.budget > 0) {
            let mut simplify = |value: f64| {
                let mut input = case.input.clone();
                stretch.iter().for_each(|&(position, ty)| position.set(&mut input, ty, value));
                self.budget = self.budget.saturating_sub(positions.len() as u64 / 4);
                let simpler = self.run(input, case.seed, false);
                let Judgement::Refuted(found) = self.judge(&simpler) else { return false };
                (case, mismatch) = (simpler, found);
                true
            };
            if !simplify(0.0) && !simplify(1.0) && stretch.len() > 1 {
                let (first, second) = stretch.split_at(stretch.len() / 2);
                stretches.extend([second, first]);
            }
        }
        Counterexample::of_rewrite(self.programs, &case, mismatch)
    }
}

/// Where a lane of an input lies.
#[derive(Clone, Copy)]
enum Position {
    Argument(usize),
    Memory(usize, i64),
}

impl Position {
    fn set(self, input: &mut Input, ty: Scalar, value: f64) {
        let lane = Lane::Bits(Format::of(ty).map_or(value as u128, |format| format.encode(value)));
        match self {
            Self::Argument(index) => input.arguments[index] = lane,
            Self::Memory(buffer, offset) => input.buffers[buffer].set(offset, ty, lane),
        }
    }
}

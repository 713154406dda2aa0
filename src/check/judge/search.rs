//! Searches for choices of the source that explain a mismatch: all of them if they are few, and else likely ones.

use rustc_hash::FxHashSet;

use super::{Judgement, Mismatch, Trial};
use crate::check::Reason;
use crate::check::concrete::{Choice, ChoiceSet, Chooser, Place, Run, Supply};
use crate::check::interpret::Stop;
use crate::ir::{Format, Scalar};

/// The most bits of choices whose values are all tried.
const ENUMERABLE_BITS: u32 = 16;

impl Trial<'_> {
    /// A run of the source without `mismatch`, and with fewer than `count` in all.
    pub(super) fn improve(
        &mut self,
        source: &Run,
        mismatch: Mismatch,
        count: usize,
    ) -> Result<Run, Judgement> {
        let trace = &source.trace;
        let mut relevant = trace.fragile.unwrap_or_default();
        match mismatch.place {
            _ if trace.steered => relevant = ChoiceSet::ALL,
            Some(place) => relevant |= source.at(place, self.input).doubt.choices,
            None => {}
        }
        let open: Vec<_> = (0..trace.choices.len()).filter(|&choice| relevant.may_hold(choice)).collect();
        let bits: u32 = open.iter().map(|&choice| trace.choices[choice].mask.count_ones()).sum();
        let mut complete = bits <= ENUMERABLE_BITS && !trace.inexact && !self.may_part(source, mismatch);
        let every = (0..if bits <= ENUMERABLE_BITS { 1 << bits } else { 0 })
            .map(|number| deal(number, &open, &trace.choices));
        let guesses = if bits > 4 { self.guesses(source, mismatch, &open) } else { Vec::new() };
        let mut values: Vec<_> = trace.choices.iter().map(|choice| choice.value).collect();
        for guess in guesses.into_iter().chain(every) {
            if *self.budget == 0 {
                return Err(Judgement::Unknown(Reason::Unexplained));
            }
            open.iter().zip(guess).for_each(|(&choice, value)| values[choice] = value);
            let run = Run::new(self.source, Supply::Fixed(self.input), Chooser::Source(&values), self.fuel);
            *self.budget = self.budget.saturating_sub(run.trace.steps);
            match run.stop() {
                Some(Stop::Undefined(fault)) => return Err(Judgement::Vacuous(fault)),
                Some(_) => complete = false,
                None => {
                    let left = self.mismatches(&run);
                    let mended = left.iter().all(|other| other.place != mismatch.place);
                    if mended && left.len() < count {
                        return Ok(run);
                    }
                    // A choice that is not open here might mend what this one broke.
                    complete &= (!mended || open.len() == values.len()) && self.is_exact(&run, source, &left);
                }
            }
        }
        Err(if complete { Judgement::Refuted(mismatch) } else { Judgement::Unknown(Reason::Unexplained) })
    }

    /// Whether the lane of `mismatch` comes from undef and has a copy that may differ from it, as one
    /// does that was moved by another use of the same value. A run takes all copies to agree.
    fn may_part(&self, source: &Run, mismatch: Mismatch) -> bool {
        let Some(place) = mismatch.place else { return false };
        let (seen, function) = (source.at(place, self.input), &self.source.function);
        let is_copy =
            |&other: &Place| other != place && source.at(other, self.input).identity == seen.identity;
        let operands = function.insts().flat_map(|inst| function[inst].args.iter().copied());
        let mut used = FxHashSet::default();
        seen.doubt.fickle
            && source.places(self.target, self.input).iter().any(is_copy)
            && operands.filter(|&arg| function[arg].op.is_instruction()).any(|arg| !used.insert(arg))
    }

    /// Whether `run` had the choices that `first` had, and has no others that could mend its `mismatches`.
    fn is_exact(&self, run: &Run, first: &Run, mismatches: &[Mismatch]) -> bool {
        let [ours, theirs] =
            [run, first].map(|run| run.trace.choices.iter().map(|choice| (choice.step, choice.mask)));
        let mut places = mismatches.iter().filter_map(|mismatch| mismatch.place);
        !run.trace.inexact && ours.eq(theirs) && places.all(|place| !run.at(place, self.input).doubt.vague)
    }

    /// Likely values for the `open` choices: what the target chose, what it got, and the identities.
    fn guesses(&self, source: &Run, mismatch: Mismatch, open: &[usize]) -> Vec<Vec<u128>> {
        let (choices, theirs) = (&source.trace.choices, &self.target.trace.choices);
        let now: Vec<_> = open.iter().map(|&choice| choices[choice].value).collect();
        let seen = mismatch.place.map(|place| [source, self.target].map(|run| run.at(place, self.input)));
        // A target that is steered by a choice shows it in no lane.
        let related = seen
            .filter(|_| !self.target.trace.steered)
            .map_or(ChoiceSet::ALL, |[_, target]| target.doubt.choices);
        let copied = (0..theirs.len()).filter(|&choice| related.may_hold(choice));
        let copied: Vec<_> = copied.map(|choice| theirs[choice].value).collect();
        let (has, wants) = seen.map_or((0, 0), |[source, target]| (source.bits, self.settled(&target)));
        let likely = |position: usize| {
            let (mask, value) = (choices[open[position]].mask, now[position]);
            let error = wants.wrapping_sub(has);
            let mut likely =
                vec![wants, value.wrapping_add(error), value.wrapping_sub(error), value ^ has ^ wants];
            likely.extend([0, 1, mask, mask / 2, mask / 2 + 1, wants ^ (mask / 2 + 1)]);
            likely.extend(copied.iter().take(8));
            likely.extend(self.input.arguments.iter().filter_map(|lane| lane.bits()).take(16));
            let floats =
                [Scalar::Half, Scalar::Float, Scalar::Double].into_iter().filter(|ty| ty.ones() == mask);
            likely.extend(
                floats.filter_map(Format::of).flat_map(|format| [format.encode(1.0), format.infinity()]),
            );
            likely.extend((8..128).step_by(8).map(|shift| wants >> shift).take_while(|&part| part != 0));
            likely.iter_mut().for_each(|value| *value &= mask);
            likely.into_iter().collect::<indexmap::IndexSet<_>>()
        };
        let with = |base: &[u128], position: usize, value| {
            let mut guess = base.to_vec();
            guess[position] = value;
            guess
        };
        let mut guesses = vec![copied.clone(), copied.iter().rev().copied().collect()];
        guesses.extend([wants, u128::MAX, 1].map(|value| vec![value; open.len()]));
        let likely: Vec<_> = (0..open.len().min(64)).map(likely).collect();
        for (position, values) in likely.iter().enumerate() {
            guesses.extend(values.iter().map(|&value| with(&now, position, value)));
        }
        if let [first, second, ..] = &likely[..] {
            for &value in first {
                guesses.extend(second.iter().map(|&other| with(&with(&now, 0, value), 1, other)));
            }
        }
        guesses
    }
}

/// Deals the bits of `number` out to the open bits of the `open` choices.
fn deal(mut number: u32, open: &[usize], choices: &[Choice]) -> Vec<u128> {
    let value = |&choice: &usize| {
        let (mut mask, mut value) = (choices[choice].mask, 0);
        while mask != 0 {
            value |= u128::from(number & 1) << mask.trailing_zeros();
            (mask, number) = (mask & (mask - 1), number >> 1);
        }
        value
    };
    open.iter().map(value).collect()
}

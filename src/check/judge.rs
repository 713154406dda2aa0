//! Judges one input: is what the target did something that the source might do?
//!
//! A difference in bits that no choice of the source touches refutes at once. Any other starts a
//! search for choices that explain it, and refutes only if that search has tried them all.

use rustc_hash::FxHashMap;

use super::concrete::{Choice, ChoiceSet, Chooser, Doubt, Place, Run, Seen, Supply};
use super::input::Input;
use super::interpret::Stop;
use super::program::Program;
use super::{Broken, Reason};
use crate::ir::{Format, Promise, Scalar};

/// The most bits of choices whose values are all tried.
const ENUMERABLE_BITS: u32 = 16;

/// How far apart, relative to their size, rewriting may take two results from mild inputs.
const TOLERANCE: f64 = 1e-3;

pub(super) enum Judgement {
    Agrees,
    /// The source is undefined, for this reason, so the input shows nothing.
    Vacuous(&'static str),
    /// The results differ by more than rounding, where the source allows its arithmetic to be rewritten.
    Licensed,
    Refuted(Mismatch),
    Unknown(Reason),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mismatch {
    pub broken: Broken,
    /// Where the two differ, unless the target is undefined.
    pub place: Option<Place>,
    /// Whether it stands whatever the source chooses.
    certain: bool,
}

/// One input, and what the target did on it.
pub(super) struct Trial<'a> {
    pub source: &'a Program<'a>,
    pub input: &'a Input,
    pub target: &'a Run,
    /// The seed of the target's choices.
    pub seed: u64,
    /// The steps that one run may take.
    pub fuel: u64,
    /// The steps that all runs may still take.
    pub budget: &'a mut u64,
}

impl Trial<'_> {
    /// Judges the trial, given a run of the source that returned.
    pub fn judge(mut self, source: &Run) -> Judgement {
        match self.target.stop() {
            Some(Stop::Unmodelled(what)) => return Judgement::Unknown(Reason::Unmodelled(what)),
            Some(Stop::OutOfFuel) => return Judgement::Unknown(Reason::Endless),
            Some(Stop::Undefined(_)) | None => {}
        }
        let judgement = self.explain(source);
        let unsure = |promise: Promise| Judgement::Unknown(Reason::Promise(promise.name));
        // What a declared function is given, or gives, may matter less than it seems to.
        let call = source.trace.calls.first().or(self.target.trace.calls.first()).map(|call| call.0);
        let excuse = match judgement {
            Judgement::Refuted(Mismatch { place: Some(Place::Passed(_)) | None, .. }) => call,
            Judgement::Refuted(_) => None,
            Judgement::Agrees => return self.doubted_promise(source).map_or(judgement, unsure),
            _ => return judgement,
        };
        match excuse.or(source.trace.assumed).or(self.target.trace.assumed) {
            Some(what) => Judgement::Unknown(Reason::Unmodelled(what)),
            // A source that breaks a promise is undefined, and then anything refines it.
            None => source.risked(self.input).first().copied().map_or(judgement, unsure),
        }
    }

    /// A promise that the target may have broken where the source has not.
    fn doubted_promise(&self, source: &Run) -> Option<Promise> {
        // A declared function may break any.
        let added =
            (!self.target.trace.calls.is_empty()).then(|| self.target.added_promise(source)).flatten();
        let risked = self.target.risked(self.input);
        if risked.is_empty() {
            return added;
        }
        added.or_else(|| risked.difference(&source.risked(self.input)).next().copied())
    }

    /// Changes the source's choices, one mismatch at a time, until none is left.
    fn explain(&mut self, first: &Run) -> Judgement {
        let mut better = None;
        loop {
            let source = better.as_ref().unwrap_or(first);
            let open = self.mismatches(source);
            if let Some(&mismatch) = open.iter().find(|mismatch| mismatch.certain) {
                return Judgement::Refuted(mismatch);
            }
            let is_vague = |mismatch: &&Mismatch| {
                mismatch.place.is_some_and(|place| source.at(place, self.input).doubt.vague)
            };
            let Some(&mismatch) = open.iter().find(|mismatch| !is_vague(mismatch)) else {
                return if open.is_empty() { Judgement::Agrees } else { Judgement::Licensed };
            };
            match self.improve(source, mismatch, open.len()) {
                Ok(run) => better = Some(run),
                Err(judgement) => return judgement,
            }
        }
    }

    /// A run of the source without `mismatch`, and with fewer than `count` in all.
    fn improve(&mut self, source: &Run, mismatch: Mismatch, count: usize) -> Result<Run, Judgement> {
        let trace = &source.trace;
        let mut relevant = trace.fragile.unwrap_or_default();
        match mismatch.place {
            _ if trace.steered => relevant = ChoiceSet::ALL,
            Some(place) => relevant |= source.at(place, self.input).doubt.choices,
            None => {}
        }
        let open: Vec<_> = (0..trace.choices.len()).filter(|&choice| relevant.may_hold(choice)).collect();
        let bits: u32 = open.iter().map(|&choice| trace.choices[choice].mask.count_ones()).sum();
        let mut complete = bits <= ENUMERABLE_BITS && !trace.inexact;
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
                    let masks =
                        |run: &Run| run.trace.choices.iter().map(|choice| choice.mask).collect::<Vec<_>>();
                    complete &= (!mended || open.len() == values.len())
                        && !run.trace.inexact
                        && masks(&run) == masks(source);
                    complete &= left
                        .iter()
                        .filter_map(|other| other.place)
                        .all(|place| !run.at(place, self.input).doubt.vague);
                }
            }
        }
        Err(if complete { Judgement::Refuted(mismatch) } else { Judgement::Unknown(Reason::Unexplained) })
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

    /// The bits of a lane of the target, once whoever uses it has chosen those that are undef.
    fn settled(&self, seen: &Seen) -> u128 {
        seen.bits ^ seen.doubt.undef & Chooser::Target(self.seed).value(usize::MAX)
    }

    fn mismatches(&self, source: &Run) -> Vec<Mismatch> {
        let settled = source.trace.fragile.is_none();
        let whole = |broken| vec![Mismatch { broken, place: None, certain: settled }];
        if let Some(Stop::Undefined(fault)) = self.target.stop() {
            return whole(Broken::Undefined(fault));
        }
        if !source.calls_alike(self.target) {
            return whole(Broken::Value);
        }
        let mut copies = FxHashMap::default();
        let compare = |place| {
            let (ours, theirs) = (source.at(place, self.input), self.target.at(place, self.input));
            let (broken, mut certain) =
                self.compare(&ours, &theirs).map_or((None, false), |(b, c)| (Some(b), c));
            // However a frozen lane is chosen, its copies are equal.
            let Doubt { poison, undef, nan, may_poison, fickle, vague, .. } = ours.doubt;
            let fixed = poison | undef | nan == 0 && !(may_poison || fickle || vague);
            let copy = ours
                .identity
                .filter(|_| fixed)
                .map(|identity| *copies.entry(identity).or_insert(theirs.bits));
            let split = copy.is_some_and(|first| first != theirs.bits);
            certain |= split;
            let broken = broken.or(split.then_some(Broken::Value))?;
            Some(Mismatch { broken, place: Some(place), certain: certain && settled })
        };
        source.places(self.target, self.input).into_iter().filter_map(compare).collect()
    }

    /// How the target's lane fails to refine the source's, and whether other choices would fail too.
    fn compare(&self, source: &Seen, target: &Seen) -> Option<(Broken, bool)> {
        let doubt = source.doubt;
        let changeable = if doubt.fickle { doubt.loose } else { 0 };
        let differing = (source.bits ^ self.settled(target)) & !(doubt.poison | doubt.undef | doubt.nan);
        let (broken, certain) = if target.doubt.poison & !doubt.poison != 0 {
            (Broken::Poison, true)
        } else if target.doubt.undef & !(doubt.poison | doubt.undef | changeable) != 0 {
            (Broken::Undef, true)
        } else if differing != 0 && !(doubt.vague && is_close(source.ty, source.bits, target.bits)) {
            (
                if target.doubt.undef == 0 { Broken::Value } else { Broken::Undef },
                differing & !doubt.loose != 0,
            )
        } else {
            return None;
        };
        Some((broken, certain && !doubt.may_poison))
    }
}

fn is_close(ty: Scalar, a: u128, b: u128) -> bool {
    let near = |[a, b]: [f64; 2]| (a - b).abs() <= TOLERANCE * a.abs().min(b.abs()).max(1.0);
    Format::of(ty).is_some_and(|format| near([a, b].map(|bits| format.decode(bits))))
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

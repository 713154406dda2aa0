//! Judges one input: is what the target did something that the source might do?
//!
//! A difference in bits that no choice of the source touches refutes at once. Any other starts a
//! search for choices that explain it, and refutes only if that search has tried them all.

mod search;

use rustc_hash::FxHashMap;

use super::concrete::{Chooser, Doubt, Place, Run, Seen};
use super::input::Input;
use super::interpret::Stop;
use super::program::Program;
use super::{Broken, Reason};
use crate::ir::{Format, Promise, Scalar};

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

    /// The bits of a lane of the target, once whoever uses it has chosen those that are undef.
    fn settled(&self, seen: &Seen) -> u128 {
        seen.bits & !seen.doubt.undef | seen.doubt.undef & Chooser::Target(self.seed).value(usize::MAX)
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

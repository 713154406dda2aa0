//! Hazards: the conditions under which a lane is poison, or a run undefined.
//!
//! A [`Set`] of hazards holds if any of them does. The empty set never holds and the full one always.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::sets::{Set, Sets};
use super::term::{Operands, Term};
use crate::ir::{Align, Effects, Flags, Operation};

/// The most hazards that all implications of one attempt at a proof may look at.
const BUDGET: usize = 1 << 23;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Hazard {
    /// This unknown is poison in the source. In the target it is poison no more often.
    Poison(Term),
    /// This condition holds, and so does this set.
    When(Term, Set),
    /// This operation, which has at most one flag, gives poison on these operands.
    Breaks(Operation, Operands),
    /// This term has undef bits.
    Undef(Term),
    /// Adding this many bytes to this pointer breaks this flag of `getelementptr`.
    Strays(Term, Term, Flags),
    /// This base plus this offset lies neither within its object nor at the end.
    Beyond(Term, i64),
    /// The object of this base is not live in this memory.
    Freed(Term, Term),
    /// This base plus this offset lacks this alignment.
    Misaligned(Term, u64, Align),
    /// The promise with this digest is broken by an access with these effects and this size. The terms
    /// are the moment, and then the pointers.
    Broken(u64, Effects, Option<u64>, Operands),
}

#[derive(Default)]
pub(super) struct Hazards {
    sets: Sets,
    all: IndexSet<Hazard, FxBuildHasher>,
    /// The set of each hazard alone.
    singles: Vec<Set>,
    by_condition: FxHashMap<Term, Set>,
    by_base: FxHashMap<Term, BTreeMap<i64, usize>>,
    /// The implications shown so far.
    shown: FxHashSet<(Set, Set)>,
    work: usize,
}

impl Hazards {
    pub fn of(&mut self, hazard: Hazard) -> Set {
        let (number, new) = self.all.insert_full(hazard);
        if new {
            let single = self.sets.single(number);
            match self.all[number] {
                Hazard::When(condition, _) => {
                    let alike = self.by_condition.entry(condition).or_default();
                    *alike = self.sets.union(*alike, single);
                }
                Hazard::Beyond(base, offset) => {
                    _ = self.by_base.entry(base).or_default().insert(offset, number)
                }
                _ => {}
            }
            self.singles.push(single);
        }
        self.singles[number]
    }

    #[inline]
    pub fn either(&mut self, a: Set, b: Set) -> Set {
        self.sets.union(a, b)
    }

    /// The hazards that both sets list.
    pub fn common(&mut self, a: Set, b: Set) -> Set {
        match (a, b) {
            (Set::FULL, other) | (other, Set::FULL) => other,
            _ => self.sets.intersection(a, b),
        }
    }

    /// `set`, or else `hazard`.
    pub fn or(&mut self, set: Set, hazard: Hazard) -> Set {
        let single = self.of(hazard);
        self.either(set, single)
    }

    /// Whether `hazard` is one of `set`'s own.
    pub fn lists(&self, set: Set, hazard: &Hazard) -> bool {
        set == Set::FULL
            || self.all.get_index_of(hazard).is_some_and(|number| self.sets.contains(set, number))
    }

    /// Whether `effect` or `excuse` is sure to hold whenever `cause` does.
    pub fn implies(&mut self, cause: Set, effect: Set, excuse: Set) -> bool {
        if cause == effect || cause == Set::EMPTY || self.derive(cause, effect, false) {
            return true;
        }
        let effect = self.either(effect, excuse);
        self.derive(cause, effect, true)
    }

    /// Each hazard under a condition must follow from those under the same condition. If `thorough`,
    /// it may also follow from all that stand further out, which is more general but far slower.
    fn derive(&mut self, cause: Set, effect: Set, thorough: bool) -> bool {
        let (mut goals, mut seen) = (vec![(cause, effect)], FxHashSet::default());
        while let Some(goal @ (cause, effect)) = goals.pop() {
            if effect == Set::FULL || self.shown.contains(&goal) || !seen.insert(goal) {
                continue;
            }
            if cause == Set::FULL || self.work > BUDGET {
                return false;
            }
            let missing = self.sets.difference(cause, effect);
            for number in self.sets.members(missing) {
                self.work += 1;
                match self.all[number] {
                    Hazard::When(condition, inner) => {
                        let alike = self.under(condition, effect);
                        goals.push((
                            inner,
                            if thorough || alike == Set::EMPTY { self.either(alike, effect) } else { alike },
                        ));
                    }
                    Hazard::Beyond(base, offset) if self.encloses(effect, base, offset) => {}
                    _ => return false,
                }
            }
        }
        self.shown.extend(seen);
        true
    }

    /// The hazards that `set` lists under `condition`.
    fn under(&mut self, condition: Term, set: Set) -> Set {
        let alike = self.sets.intersection(set, self.by_condition[&condition]);
        self.sets.members(alike).into_iter().fold(Set::EMPTY, |all, number| {
            self.work += 1;
            let Hazard::When(_, inner) = self.all[number] else { unreachable!("it has a condition") };
            self.sets.union(all, inner)
        })
    }

    /// An object has no holes, so what lies between two of its addresses is in bounds too.
    fn encloses(&self, set: Set, base: Term, offset: i64) -> bool {
        let listed = |(&other, &number): (&i64, &usize)| self.sets.contains(set, number).then_some(other);
        let offsets = &self.by_base[&base];
        let ends =
            offsets.range(..offset).rev().find_map(listed).zip(offsets.range(offset..).find_map(listed));
        // Further apart, the two might reach the same object by wrapping around.
        ends.is_some_and(|(low, high)| high.checked_sub(low).is_some())
    }
}

//! Finds which lanes of the loops' `phi`s hold the same value, in one function or across both.
//!
//! At first all lanes of a block are taken to be equal. A class is split whenever its lanes take
//! different values on some edge, until none is. That each class then holds is the inductive step.

use rustc_hash::FxHashMap;

use super::Context;
use super::domain::{Side, Symbol};
use super::sets::Set;
use super::term::{Rank, Terms};

/// What one lane takes on each edge into its block, and what makes the run undefined by then.
pub(super) struct Incoming {
    pub rank: Rank,
    pub edges: Vec<(Symbol, Set)>,
}

/// The class of each lane of each side, in the order in which a run meets them.
#[derive(Default)]
pub(super) struct Classes {
    of: [Vec<u32>; 2],
    met: [usize; 2],
}

impl Classes {
    pub fn restart(&mut self, side: Side) {
        self.met[side as usize] = 0;
    }

    /// The class of the next lane. The first classes go by width alone.
    pub fn next(&mut self, side: Side, width: u32) -> u32 {
        let (classes, met) = (&mut self.of[side as usize], &mut self.met[side as usize]);
        classes.extend((*met == classes.len()).then_some(width));
        *met += 1;
        classes[*met - 1]
    }

    /// Splits classes by the shapes that their lanes take, and tells whether any was split.
    pub fn refine(&mut self, terms: &Terms, lanes: [&[Incoming]; 2]) -> bool {
        let mut parts = FxHashMap::<(Rank, u32), indexmap::IndexMap<Vec<u64>, u32>>::default();
        let (mut count, mut refined) = (0, self.of.clone());
        for side in [Side::Target, Side::Source] {
            for (class, lane) in refined[side as usize].iter_mut().zip(lanes[side as usize]) {
                let shapes: Vec<_> = lane.edges.iter().map(|edge| terms.traits(edge.0.value).shape).collect();
                let parts = parts.entry((lane.rank, *class)).or_default();
                // Where the source has poison or undef, the target may have anything.
                let fits = |others: &[u64]| {
                    shapes.iter().zip(others).all(|(&own, &other)| own == other || own == Terms::WILD)
                };
                let is_wild = side == Side::Source && shapes.contains(&Terms::WILD);
                let found = parts.get(&shapes).or_else(|| {
                    parts.iter().take_while(|_| is_wild).find(|part| fits(part.0)).map(|part| part.1)
                });
                *class = found.copied().unwrap_or_else(|| {
                    parts.insert(shapes, count);
                    count += 1;
                    count - 1
                });
            }
        }
        // The runs that are compared in the end must have seen the numbers that stay.
        let split = count as usize > parts.len();
        if split {
            self.of = refined;
        }
        split
    }

    /// What must hold for the classes to hold: on each edge, each lane of the source is refined by
    /// one lane that stands for all of the target's. `None` if those differ among themselves.
    pub fn obligations(&self, context: &mut Context, lanes: [&[Incoming]; 2]) -> Option<Vec<Obligation>> {
        let (mut standing, mut obligations) =
            (FxHashMap::<(Rank, u32, usize), Symbol>::default(), Vec::new());
        for side in [Side::Target, Side::Source] {
            for (&class, incoming) in self.of[side as usize].iter().zip(lanes[side as usize]) {
                for (edge, &(lane, excuse)) in incoming.edges.iter().enumerate() {
                    let key = (incoming.rank, class, edge);
                    let Some(all) = standing.get_mut(&key) else {
                        // A class without a lane of the target is taken never to be poison.
                        standing.insert(
                            key,
                            if side == Side::Target { lane } else { Symbol { poison: Set::EMPTY, ..lane } },
                        );
                        continue;
                    };
                    if side == Side::Source {
                        obligations.push(Obligation { source: lane, target: *all, excuse });
                    } else if all.value == lane.value {
                        all.poison = context.hazards.either(all.poison, lane.poison);
                    } else {
                        return None;
                    }
                }
            }
        }
        Some(obligations)
    }
}

/// The target's lane must refine the source's, unless the source is undefined by this excuse.
pub(super) struct Obligation {
    pub source: Symbol,
    pub target: Symbol,
    pub excuse: Set,
}

//! Sets of small numbers, stored so that equal sets are one value.
//!
//! A set is a binary trie whose nodes are shared. An operation skips whatever its operands have in
//! common, so a long chain of unions does not cost the square of its length.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Set(u32);

impl Set {
    pub const EMPTY: Self = Self(0);
    /// Holds everything. Only [`Sets::union`] takes it.
    pub const FULL: Self = Self(u32::MAX);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// Numbers below 64, as bits.
    Leaf(u64),
    /// The numbers without this bit, and those with it, which are at least one. None has a higher bit.
    Fork(u32, Set, Set),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Merge {
    Union,
    Difference,
    Intersection,
}

pub(super) struct Sets {
    nodes: IndexSet<Node, FxBuildHasher>,
    merged: FxHashMap<(Merge, Set, Set), Set>,
}

impl Default for Sets {
    fn default() -> Self {
        Self { nodes: [Node::Leaf(0)].into_iter().collect(), merged: FxHashMap::default() }
    }
}

impl Sets {
    pub fn single(&mut self, number: usize) -> Set {
        let mut set = self.intern(Node::Leaf(1 << (number % 64)));
        for bit in (6..=number.max(1).ilog2()).filter(|bit| number >> bit & 1 == 1) {
            set = self.intern(Node::Fork(bit, Set::EMPTY, set));
        }
        set
    }

    #[inline]
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        if a == Set::FULL || b == Set::FULL { Set::FULL } else { self.merge(Merge::Union, a, b) }
    }

    pub fn difference(&mut self, a: Set, b: Set) -> Set {
        self.merge(Merge::Difference, a, b)
    }

    pub fn intersection(&mut self, a: Set, b: Set) -> Set {
        self.merge(Merge::Intersection, a, b)
    }

    pub fn contains(&self, mut set: Set, mut number: usize) -> bool {
        loop {
            (set, number) = match self.nodes[set.0 as usize] {
                Node::Leaf(bits) => return number < 64 && bits >> number & 1 == 1,
                Node::Fork(bit, low, high) => {
                    (if number >> bit & 1 == 1 { high } else { low }, number & !(1 << bit))
                }
            };
        }
    }

    pub fn members(&self, set: Set) -> Vec<usize> {
        let (mut members, mut stack) = (Vec::new(), vec![(set, 0)]);
        while let Some((set, base)) = stack.pop() {
            match self.nodes[set.0 as usize] {
                Node::Leaf(bits) => {
                    members.extend((0..64).filter(|bit| bits >> bit & 1 == 1).map(|bit| base + bit))
                }
                Node::Fork(bit, low, high) => stack.extend([(low, base), (high, base | 1 << bit)]),
            }
        }
        members
    }

    /// The recursion is no deeper than a number has bits.
    fn merge(&mut self, merge: Merge, a: Set, b: Set) -> Set {
        match merge {
            Merge::Intersection if a == b => return a,
            Merge::Intersection if a == Set::EMPTY || b == Set::EMPTY => return Set::EMPTY,
            _ if b == Set::EMPTY => return a,
            Merge::Union if a == b || a == Set::EMPTY => return b,
            Merge::Difference if a == b || a == Set::EMPTY => return Set::EMPTY,
            _ => {}
        }
        let bit = match [a, b].map(|set| self.nodes[set.0 as usize]) {
            [Node::Leaf(a), Node::Leaf(b)] => {
                return self.intern(Node::Leaf(match merge {
                    Merge::Union => a | b,
                    Merge::Difference => a & !b,
                    Merge::Intersection => a & b,
                }));
            }
            [Node::Fork(a, ..), Node::Fork(b, ..)] => a.max(b),
            [Node::Fork(bit, ..), _] | [_, Node::Fork(bit, ..)] => bit,
        };
        if let Some(&merged) = self.merged.get(&(merge, a, b)) {
            return merged;
        }
        let [(a_low, a_high), (b_low, b_high)] = [a, b].map(|set| match self.nodes[set.0 as usize] {
            Node::Fork(own, low, high) if own == bit => (low, high),
            _ => (set, Set::EMPTY),
        });
        let (low, high) = (self.merge(merge, a_low, b_low), self.merge(merge, a_high, b_high));
        let merged = if high == Set::EMPTY { low } else { self.intern(Node::Fork(bit, low, high)) };
        self.merged.insert((merge, a, b), merged);
        merged
    }

    fn intern(&mut self, node: Node) -> Set {
        Set(self.nodes.insert_full(node).0 as u32)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn sets_agree_with_the_standard_ones_and_equal_sets_are_one() {
        let (mut rng, mut sets) = (fastrand::Rng::with_seed(1), Sets::default());
        let mut known: Vec<(Set, BTreeSet<usize>)> = Vec::new();
        for number in [0, 1, 63, 64, 65, 127, 128, 200, 4096, 70_000] {
            known.push((sets.single(number), [number].into()));
        }
        for _ in 0..500 {
            let [(a, x), (b, y)] = [(); 2].map(|()| known[rng.usize(..known.len())].clone());
            let (set, model) = match rng.u8(..6) {
                0 => (sets.difference(a, b), &x - &y),
                1 => (sets.intersection(a, b), &x & &y),
                _ => (sets.union(a, b), &x | &y),
            };
            assert_eq!(sets.members(set).into_iter().collect::<BTreeSet<_>>(), model);
            assert!((0..300).all(|number| sets.contains(set, number) == model.contains(&number)));
            assert!(known.iter().all(|(other, its)| (*other == set) == (*its == model)));
            known.push((set, model));
        }
    }
}

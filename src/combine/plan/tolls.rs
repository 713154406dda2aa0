//! Keeps a step from reading the very nodes that it means to free.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Node, Plan};

/// What it would cost to read nodes that a step is about to free. `None` forbids a node.
#[derive(Default)]
pub struct Tolls(FxHashMap<Node, Option<i64>>);

impl Tolls {
    pub fn forbid(&mut self, node: Node) {
        self.0.insert(node, None);
    }

    /// Forbids every node that has a toll in `other`.
    pub fn forbid_all_of(&mut self, other: &Self) {
        self.0.extend(other.0.keys().map(|&node| (node, None)));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The cost of the moves that have a toll.
    pub fn total(&self, plan: &Plan) -> i64 {
        self.0.keys().filter(|&&node| plan[node].is_move()).map(|&node| plan[node].cost).sum()
    }

    pub fn of(&self, node: Node) -> Option<i64> {
        self.0.get(&node).copied().unwrap_or(Some(0))
    }
}

impl Plan<'_> {
    /// Forbids `doomed`, and puts a toll on the moves that nothing else reads.
    pub fn tolls(&mut self, doomed: &[Node]) -> Tolls {
        let mut tolls = Tolls(FxHashMap::with_capacity_and_hasher(2 * doomed.len(), FxBuildHasher));
        doomed.iter().for_each(|&node| tolls.forbid(node));
        let mut lost = FxHashMap::<Node, u32>::default();
        let mut dying: SmallVec<[Node; 8]> = doomed.into();
        let mut next = 0;
        while let Some(&node) = dying.get(next) {
            next += 1;
            for input in
                self[node].input_nodes().filter(|&input| self[input].is_move() && tolls.of(input).is_some())
            {
                let lost = lost.entry(input).or_default();
                *lost += 1;
                if *lost == self[input].references {
                    dying.push(input);
                }
            }
        }
        for &node in dying[doomed.len()..].iter().rev() {
            let below: i64 =
                self[node].input_nodes().filter_map(|input| tolls.of(input)).fold(0, i64::saturating_add);
            tolls.0.insert(node, Some(self[node].cost.saturating_add(below)));
        }
        self.work += dying.len() as u64;
        tolls
    }
}

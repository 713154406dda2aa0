//! The control-flow graph of a function, its dominator tree and its loops.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Block, Function, Value};

/// Control-flow facts about the blocks that the entry reaches.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// The position in reverse postorder.
    rank: Option<u32>,
    predecessors: SmallVec<[Block; 2]>,
    dominator: Option<Block>,
    /// The block's subtree in a preorder numbering of the dominator tree.
    subtree: std::ops::Range<u32>,
}

impl Cfg {
    /// Analyses `function`, which must have an entry block.
    pub fn new(function: &Function) -> Self {
        let mut cfg = Self { order: reverse_postorder(function), nodes: SecondaryMap::new() };
        for (rank, &block) in (0..).zip(&cfg.order) {
            cfg.nodes[block].rank = Some(rank);
            for &successor in function.successors(block) {
                cfg.nodes[successor].predecessors.push(block);
            }
        }
        cfg.find_dominators();
        cfg.number_subtrees();
        cfg
    }

    /// The reachable blocks in reverse postorder, where each comes after those that dominate it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The instructions of the reachable blocks of `function`, in that order.
    pub fn insts<'a>(
        &'a self,
        function: &'a Function,
    ) -> impl DoubleEndedIterator<Item = Value> + Clone + 'a {
        self.order.iter().flat_map(|&block| function.blocks[block].insts.iter().copied())
    }

    /// The position of `block` in [`Self::order`], if it is reachable.
    pub fn rank(&self, block: Block) -> Option<u32> {
        self.nodes[block].rank
    }

    /// The reachable blocks that may go to `block`, once for each edge.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block].predecessors
    }

    /// The nearest other block that dominates `block`.
    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.nodes[block].dominator
    }

    /// Whether `block` is reachable, and only by way of `dominator`, which it may be.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.rank(block).is_some() && self.nodes[dominator].subtree.contains(&self.nodes[block].subtree.start)
    }

    /// The nearest block that dominates both `a` and `b`, which must be reachable.
    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.dominator(*later).expect("only the entry lacks a dominator, and it ranks first");
        }
        a
    }

    /// For each block, the number of natural loops that it lies in, up to `limit`.
    pub(crate) fn loop_depths(&self, limit: u32) -> SecondaryMap<Block, u32> {
        let mut depths = SecondaryMap::new();
        let mut counted_for = SecondaryMap::<Block, Option<Block>>::new();
        for &header in &self.order {
            if depths[header] == limit {
                continue;
            }
            let latches = self.predecessors(header).iter().filter(|&&latch| self.dominates(header, latch));
            let mut body: Vec<Block> = latches.copied().collect();
            while let Some(block) = body.pop() {
                if counted_for[block].replace(header) != Some(header) {
                    depths[block] += 1;
                    if block != header {
                        body.extend(self.predecessors(block));
                    }
                }
            }
        }
        depths
    }

    /// The iterative algorithm of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        let entry = self.order[0];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let known = self
                    .predecessors(block)
                    .iter()
                    .copied()
                    .filter(|&from| from == entry || self.dominator(from).is_some());
                // Going from the latest keeps a block with a long row of predecessors linear.
                let dominator = known.rev().reduce(|a, b| self.common_dominator(a, b));
                changed |= std::mem::replace(&mut self.nodes[block].dominator, dominator) != dominator;
            }
        }
    }

    fn number_subtrees(&mut self) {
        let mut sizes = SecondaryMap::<Block, u32>::with_default(1);
        for &block in self.order.iter().rev() {
            if let Some(parent) = self.dominator(block) {
                sizes[parent] += sizes[block];
            }
        }
        let mut next = SecondaryMap::<Block, u32>::new();
        for &block in &self.order {
            let start = self.dominator(block).map_or(0, |parent| {
                next[parent] += sizes[block];
                next[parent] - sizes[block]
            });
            self.nodes[block].subtree = start..start + sizes[block];
            next[block] = start + 1;
        }
    }
}

fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut order = Vec::new();
    let mut stack = vec![(function.entry(), function.successors(function.entry()).iter())];
    seen[function.entry()] = true;
    while let Some((block, successors)) = stack.last_mut() {
        match successors.rfind(|&&successor| !seen[successor]) {
            Some(&next) => {
                seen[next] = true;
                stack.push((next, function.successors(next).iter()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

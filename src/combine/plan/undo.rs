//! Tries edits on a plan, and takes them back.

use cranelift_entity::EntityRef;

use super::{Node, Plan, Source, Time, Totals};

pub(super) enum Undo {
    Retain(Node),
    Release(Node),
    Kill(Node),

    Input(Node, usize, Source),
    Cost(Node, i64),
    Time(Node, Time),
    Replace(Node),
}

/// A state that the plan can go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    nodes: usize,
    held: usize,
    undo: usize,
    totals: Totals,
}

impl Plan<'_> {
    pub fn is_new(&self, node: Node, mark: Mark) -> bool {
        node.index() >= mark.nodes
    }

    pub fn mark(&self) -> Mark {
        Mark { nodes: self.nodes.len(), held: self.held.len(), undo: self.undo.len(), totals: self.totals }
    }

    /// Ends the step that began at `mark`, and returns how much it added to the cost.
    pub fn settle(&mut self, mark: Mark) -> i64 {
        while self.held.len() > mark.held {
            let node = self.held.pop();
            self.release(node);
        }
        // Operations are priced roughly, so a saving on them alone never pays for more moves.
        let (all, moves) =
            (self.totals.cost - mark.totals.cost, self.totals.cost_of_moves - mark.totals.cost_of_moves);
        if moves > 0 { all.max(moves) } else { all }
    }

    /// Takes `step`, and undoes it unless it succeeds and lowers the cost.
    pub fn improve(&mut self, step: impl FnOnce(&mut Self) -> Option<()>) -> bool {
        let mark = self.mark();
        self.attempt(|plan| step(plan).filter(|()| plan.settle(mark) < 0)).is_some()
    }

    /// Makes an edit, and undoes it if it fails.
    pub(super) fn attempt<T>(&mut self, edit: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mark = self.mark();
        let result = edit(self);
        if result.is_none() {
            self.rollback(mark);
        }
        result
    }

    /// Forgets how to undo the steps so far.
    pub fn commit(&mut self) {
        self.undo.clear();
    }

    pub fn rollback(&mut self, mark: Mark) {
        for undo in self.undo.drain(mark.undo..).rev() {
            let nodes = &mut self.nodes;
            match undo {
                Undo::Retain(node) => {
                    nodes[node.index()].references -= 1;
                    nodes[node.index()].users.pop();
                }
                Undo::Release(node) => nodes[node.index()].references += 1,
                Undo::Kill(node) => nodes[node.index()].live = true,

                Undo::Input(node, position, source) => nodes[node.index()].inputs[position].source = source,
                Undo::Cost(node, cost) => nodes[node.index()].cost = cost,
                Undo::Time(node, time) => nodes[node.index()].place.time = time,
                Undo::Replace(node) => nodes[node.index()].replacement = None,
            }
        }
        self.forget_holders(mark.nodes);
        self.nodes.truncate(mark.nodes);
        self.held.truncate(mark.held);
        self.totals = mark.totals;
    }
}

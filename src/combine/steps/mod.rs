//! The edits that the search tries on a plan. Each keeps the plan correct; none asks what it costs.

mod address;
mod alias;
mod cut;
mod flood;
mod item;
mod layout;
mod memory;
mod network;
mod reduce;

use smallvec::SmallVec;

pub use alias::Memory;
pub use flood::{Flood, Reach};
pub use item::{Claims, Item};
pub use memory::MergedStore;
pub use reduce::{Ladder, ladders, takes_any_order};

use super::plan::{Node, Plan, Tolls};
use super::trace::Operation;

#[derive(Clone)]
pub enum Step<'a> {
    /// Builds a move anew from the cheapest of the values that hold its lanes.
    Regather(Node),
    /// Builds a move anew without the moves that feed only it.
    Flatten(Node),
    /// Builds every user of a shared move anew without it.
    Bypass(Node),
    /// Computes these tuples in place of the instructions that had their lanes.
    Layout(&'a [Item]),
    /// Computes the tuple of a node by another instruction.
    Restate(Node, Box<Operation>),
    /// Feeds a reduction its lanes in the order that is at hand.
    Reorder(Node),
    /// Replaces a scalar by a reduction.
    Reduce(Node, Ladder),
    /// Replaces neighbouring stores by one.
    Store(&'a MergedStore),
}

impl Step<'_> {
    /// Takes the step. A failure leaves the plan to be rolled back.
    pub fn take(&self, plan: &mut Plan, claims: &mut Claims) -> Option<()> {
        match *self {
            Self::Regather(node) => {
                let tolls = plan.tolls(&[node]);
                plan.regather(node, &tolls)
            }
            Self::Flatten(node) => {
                let mut tolls = Tolls::default();
                tolls.forbid_all_of(&plan.tolls(&[node]));
                // With one feeder or none, `Regather` finds the same.
                if tolls.len() > 2 { plan.regather(node, &tolls) } else { None }
            }
            Self::Bypass(node) => {
                let users: SmallVec<[Node; 4]> = plan.users(node).collect();
                let mut tolls = plan.tolls(&[node]);
                for user in users {
                    if plan[user].is_live() {
                        tolls.forbid(user);
                        plan.regather(user, &tolls)?;
                    }
                }
                Some(())
            }
            Self::Layout(items) => layout::apply(plan, claims, items),
            Self::Restate(node, ref operation) => layout::restate(plan, node, operation),
            Self::Reorder(node) => reduce::reorder(plan, node, &Tolls::default()),
            Self::Reduce(node, ref ladder) => reduce::replace_ladder(plan, node, ladder),
            Self::Store(store) => store.apply(plan),
        }
    }
}

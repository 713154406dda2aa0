//! For each lane, the nodes that hold it.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Node, NodeData, Plan};
use crate::combine::trace::{LaneId, Piece, Tuple};

/// The most nodes that are looked at for one lane. Only a lane that is used in more layouts than
/// any real function has is ever passed over.
const MAX_HOLDERS: usize = 48;

/// An entry of a list, the latest first, of the makers or the movers of a lane.
pub(super) struct Holder {
    node: Node,
    lane: LaneId,
    previous: Option<u32>,
}

impl Plan<'_> {
    /// The live nodes that compute or bring in the lane of `piece`.
    pub fn makers(&self, piece: Piece) -> impl Iterator<Item = Node> {
        self.holders_from(self.latest_holders[piece.lane()][0])
    }

    /// The live moves that carry the lane of `piece`.
    pub fn movers(&self, piece: Piece) -> impl Iterator<Item = Node> {
        self.holders_from(self.latest_holders[piece.lane()][1])
    }

    /// The live nodes that hold the lane of `piece`, the makers first.
    pub fn holders(&self, piece: Piece) -> impl Iterator<Item = Node> {
        self.makers(piece).chain(self.movers(piece))
    }

    /// The nodes that make the lanes of `tuple`.
    pub fn makers_of(&self, tuple: &Tuple) -> SmallVec<[Node; 4]> {
        let (mut nodes, mut latest) = (SmallVec::new(), None);
        for piece in tuple.variables() {
            if let Some(maker) = self.makers(piece).next()
                && latest.replace(maker) != Some(maker)
                && !nodes.contains(&maker)
            {
                nodes.push(maker);
            }
        }
        nodes
    }

    /// Whether `node` may stand for a value that `want` describes.
    pub fn covers(&self, node: Node, want: &Tuple) -> bool {
        self.trace.lanes.covers(&self[node].tuple, want)
    }

    #[inline]
    fn holders_from(&self, mut next: Option<u32>) -> impl Iterator<Item = Node> {
        let mut entries = 0..MAX_HOLDERS;
        std::iter::from_fn(move || {
            loop {
                let Holder { node, previous, .. } = self.holders[next? as usize];
                next = entries.next().map(|_| previous)?;
                if self[node].live {
                    return Some(node);
                }
            }
        })
    }

    pub(super) fn note_holder(&mut self, node: Node, data: &NodeData) {
        let (first, list) = (self.holders.len() as u32, usize::from(data.is_move()));
        for piece in data.tuple.variables() {
            let latest = &mut self.latest_holders[piece.lane()][list];
            if *latest < Some(first) {
                let previous = latest.replace(self.holders.len() as u32);
                self.holders.push(Holder { node, lane: piece.lane(), previous });
            }
        }
    }

    /// Takes the nodes from the one at `first` on out of the lists.
    pub(super) fn forget_holders(&mut self, first: usize) {
        while let Some(holder) = self.holders.pop_if(|holder| holder.node.index() >= first) {
            self.latest_holders[holder.lane][usize::from(self.nodes[holder.node.index()].is_move())] =
                holder.previous;
        }
    }
}

//! Recognises a `select` that is a minimum or a maximum, which with its compare is one instruction.

use super::{Definition, KindId, Piece, Trace, Tuple};
use crate::ir::LaneOp;

/// The most casts and shifts between a compare and its `select`. Rust's masks go through three.
const MAX_CASTS: usize = 3;

impl Trace<'_> {
    /// Whether each lane of `tuple`, which a `select` gives, picks alike between two compared values.
    pub fn is_extremum(&self, tuple: &Tuple) -> bool {
        let mut picks = tuple.variables().map(|piece| self.pick(piece));
        picks.next().flatten().is_some_and(|first| picks.all(|pick| pick == Some(first)))
    }

    /// The compare of the arms of the `select` that gives `piece`, and whether it has them in their order.
    fn pick(&self, piece: Piece) -> Option<(KindId, bool)> {
        let &[mut condition, a, b] = self.lanes.operands(piece) else { return None };
        for _ in 0..=MAX_CASTS {
            let Definition::Operation { kind, .. } = self.lanes[condition].definition else { break };
            match (self.kind(kind).lane_op()?, self.lanes.operands(condition)) {
                (LaneOp::ICmp(_) | LaneOp::FCmp(_), compared) => {
                    return (compared == [a, b] || compared == [b, a]).then_some((kind, compared[0] == a));
                }
                (LaneOp::SExt | LaneOp::Trunc | LaneOp::LShr, &[mask, ..]) => condition = mask,
                _ => break,
            }
        }
        None
    }
}

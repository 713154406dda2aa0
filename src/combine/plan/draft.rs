//! The one shuffle, insert or extract that gives a tuple from one or two nodes.

use smallvec::{SmallVec, smallvec};

use super::{Input, Inputs, Node, NodeData, Plan, Site, Source};
use crate::combine::trace::{Piece, Pieces, Role, Tuple};
use crate::ir::{Block, Lane, Op, Scalar, Type};

/// A move that is not yet in the plan.
pub(super) struct Draft {
    pub op: Op,
    pub ty: Type,
    pub inputs: Inputs,
}

impl Plan<'_> {
    /// The move that gives `want` from `sources` and constants, if one does.
    pub(super) fn draft(&mut self, want: &Tuple, sources: &[Node], site: Site) -> Option<Draft> {
        let lane = self.lane_to_move(want, sources, site)?;
        let pieces = want.split(lane.bits());
        match *sources {
            [scalar] if self.is_single(scalar, lane.bits()) => self.draft_insert(&pieces, lane, None, scalar),
            [scalar, vector] | [vector, scalar] if self.is_single(scalar, lane.bits()) => {
                self.draft_insert(&pieces, lane, Some(vector), scalar)
            }
            _ => self.draft_pick(&pieces, lane, sources),
        }
    }

    /// The width at which `want` can be picked from `sources` without spreading poison.
    pub(super) fn common_width(&self, want: &Tuple, sources: &[Node]) -> u32 {
        sources.iter().map(|&node| self[node].tuple.width()).fold(want.width(), u32::min)
    }

    /// Whether `node` is a scalar that cannot be read as a vector of `width`.
    pub(super) fn is_single(&self, node: Node, width: u32) -> bool {
        matches!(self[node].ty, Type::Scalar(lane) if lane.bits() == width)
    }

    /// The type to move lanes at: the user's or a source's if it can be, which saves a bitcast.
    fn lane_to_move(&self, want: &Tuple, sources: &[Node], site: Site) -> Option<Scalar> {
        let mut width = self.common_width(want, sources);
        // A scalar whose user reads it as several lanes is a short vector.
        if let ([scalar], Some(lane)) = (sources, site.lane)
            && self.is_single(*scalar, width)
            && want.bits() > width
            && !has_constants(want.pieces())
        {
            width = width.min(lane.bits());
        }
        let is_pointer = self[*sources.first()?].ty.lane()?.is_pointer();
        let mut lanes = site.lane.into_iter().chain(sources.iter().filter_map(|&node| self[node].ty.lane()));
        Some(
            lanes
                .find(|lane| lane.bits() == width && lane.is_pointer() == is_pointer)
                .unwrap_or(Scalar::Int(width as u8)),
        )
    }

    /// An insert of `scalar` into `vector`, or without one into a constant.
    fn draft_insert(
        &mut self,
        pieces: &[Piece],
        lane: Scalar,
        vector: Option<Node>,
        scalar: Node,
    ) -> Option<Draft> {
        let position = pieces.iter().position(|piece| self[scalar].tuple.pieces() == [*piece])?;
        let mut rest = pieces.to_vec();
        rest[position] = Piece::HOLE;
        let rest = self.trace.lanes.tuple(lane.bits(), &rest);
        let source = match vector {
            Some(vector) if self.covers(vector, &rest) => Source::Node(vector),
            None if rest.variables().next().is_none() => Source::Constant(rest),
            _ => return None,
        };
        let ty = lane.by(pieces.len() as u32);
        let inputs =
            smallvec![Input { source, ty }, Input::new(scalar, lane.into()), self.index(position as u64)];
        Some(Draft { op: Op::InsertElement, ty, inputs })
    }

    /// A shuffle of `sources`, or for one lane an extract. A lone source leaves the second operand
    /// free for constants.
    fn draft_pick(&mut self, pieces: &[Piece], lane: Scalar, sources: &[Node]) -> Option<Draft> {
        let width = lane.bits();
        if sources.iter().any(|&node| self[node].tuple.bits() != self[sources[0]].tuple.bits()) {
            return None;
        }
        let count = (self[sources[0]].tuple.bits() / width) as usize;
        let mut row = Pieces::with_capacity(2 * count);
        sources.iter().for_each(|&node| row.extend_from_slice(&self[node].tuple.split(width)));
        row.resize(2 * count, Piece::HOLE);

        let mut mask: SmallVec<[Option<u32>; 16]> = SmallVec::new();
        for (position, &piece) in pieces.iter().enumerate() {
            // Among equal lanes, one that continues a run or stays in place makes the cheapest mask.
            let run =
                mask.last().copied().flatten().map(|last| last as usize + 1).filter(|next| next % count != 0);
            let mut order =
                run.into_iter().chain([position % count, count + position % count]).chain(0..2 * count);
            let index = if piece == Piece::HOLE {
                None
            } else if piece.is_constant() && sources.len() == 1 {
                let free =
                    order.find(|&index| index >= count && [Piece::HOLE, piece].contains(&row[index]))?;
                row[free] = piece;
                Some(free)
            } else {
                // Copies of a lane that comes from undef agree only if they have one source.
                let earlier =
                    pieces[..position].iter().position(|&other| other == piece).and_then(|at| mask[at]);
                let is_near = |index: usize| {
                    earlier.is_none_or(|earlier| (index < count) == ((earlier as usize) < count))
                };
                Some(order.find(|&index| self.trace.lanes.fits(row[index], piece, width) && is_near(index))?)
            };
            mask.push(index.map(|index| index as u32));
        }

        let operand = lane.by(count as u32);
        if let [Some(index)] = mask[..] {
            let vector = Input::new(sources[index as usize / count], operand);
            let inputs = smallvec![vector, self.index(u64::from(index) % count as u64)];
            return Some(Draft { op: Op::ExtractElement, ty: lane.into(), inputs });
        }
        let second = match sources.get(1) {
            Some(&node) => Source::Node(node),
            None => Source::Constant(self.trace.lanes.tuple(width, &row[count..])),
        };
        let inputs = smallvec![Input::new(sources[0], operand), Input { source: second, ty: operand }];
        Some(Draft { op: Op::Shuffle(mask[..].into()), ty: lane.by(mask.len() as u32), inputs })
    }

    /// An `i64` constant.
    pub fn index(&mut self, index: u64) -> Input {
        let piece = self.trace.lanes.constant(64, Lane::Bits(index.into()));
        Input { source: Source::Constant(self.trace.lanes.tuple(64, &[piece])), ty: Scalar::I64.into() }
    }

    pub(super) fn block_for(&self, draft: &Draft, site: Site) -> Block {
        self.coldest(draft.inputs.iter().filter_map(|input| input.source.node()), site.block)
    }

    pub(super) fn add_draft(&mut self, draft: Draft, want: &Tuple, site: Site) -> Option<Node> {
        let place = self.schedule.floating(self.block_for(&draft, site), site.time.just_before())?;
        for input in &draft.inputs {
            self.precede(&input.source, Site { block: place.block, time: place.time, ..site })?;
        }
        let node = self.add(NodeData::new(draft.op, draft.ty, Role::Move, want.clone(), place, site.origin));
        self.attach(node, draft.inputs);
        Some(node)
    }
}

/// Whether any of `pieces` needs a constant operand.
pub(super) fn has_constants(pieces: &[Piece]) -> bool {
    pieces.iter().any(|&piece| piece.is_constant() && piece != Piece::HOLE)
}

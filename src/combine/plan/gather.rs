//! Finds or builds a value with given lanes, from the nodes that hold them.
//!
//! Whatever fails here leaves the plan to be rolled back.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::draft::Draft;
use super::{Mark, Node, Place, Plan, Site, Source, Tolls};
use crate::combine::trace::{Piece, Role, Tuple};

/// The most holders of a lane that are tried as an operand of one move.
const MAX_CHOICES: usize = 8;

impl Plan<'_> {
    /// The cheapest source of the lanes of `want` that are read.
    pub fn gather(&mut self, want: &Tuple, site: Site, tolls: &Tolls) -> Option<Source> {
        let want = self.trace.without_unread(want);
        if let Some(source) = self.find(&want, site, tolls) {
            return Some(source);
        }
        for draft in self.single_moves(&want, site, tolls) {
            if let Some(node) = self.attempt(|plan| plan.add_draft(draft, &want, site)) {
                return Some(Source::Node(node));
            }
        }
        let mut sources: Vec<Node> =
            want.variables().flat_map(|piece| self.choices(piece, site, tolls)).collect();
        sources.sort_unstable();
        sources.dedup();
        // A later move may well depend on the user, and there is no second try from here on.
        sources.retain(|&node| self[node].place.time < site.time || !self[node].is_move());
        self.assemble(&want, &sources, site, tolls).map(Source::Node)
    }

    /// Replaces the move `node` by the cheapest way to the same lanes.
    pub fn regather(&mut self, node: Node, tolls: &Tolls) -> Option<()> {
        let (mark, tuple) = (self.mark(), self[node].tuple.clone());
        let source = self.gather(&tuple, self.site(node), tolls)?;
        if let Some(new) = source.node() {
            self.take_home(new, mark, self[node].place);
        }
        self.replace(node, source)
    }

    /// Has `node` written at `place`, if it was made since `mark` in that block.
    pub(super) fn take_home(&mut self, node: Node, mark: Mark, place: Place) {
        if self.is_new(node, mark) && self[node].place.block == place.block {
            self.nodes[node.index()].place.home = place.home;
        }
    }

    /// A constant or a live node that covers `want` and can be there at `site`.
    pub(super) fn find(&mut self, want: &Tuple, site: Site, tolls: &Tolls) -> Option<Source> {
        let Some(first) = want.variables().next() else { return Some(Source::Constant(want.clone())) };
        let mut refused = 0;
        loop {
            self.work += 1;
            let covers = |&node: &Node| self.covers(node, want) && tolls.of(node).is_some();
            let source = Source::Node(self.holders(first).filter(covers).nth(refused)?);
            if self.attempt(|plan| plan.precede(&source, site)).is_some() {
                return Some(source);
            }
            refused += 1;
        }
    }

    /// The holders of `piece` that a move at `site` might read.
    fn choices(&self, piece: Piece, site: Site, tolls: &Tolls) -> impl Iterator<Item = Node> {
        let usable = move |&node: &Node| {
            tolls.of(node).is_some() && self.schedule.cfg.dominates(self[node].place.block, site.block)
        };
        self.holders(piece).filter(usable).take(MAX_CHOICES)
    }

    /// Every single move that gives `want`, the cheapest first, and of equals that on the oldest nodes.
    fn single_moves(
        &mut self,
        want: &Tuple,
        site: Site,
        tolls: &Tolls,
    ) -> impl Iterator<Item = Draft> + use<> {
        let mut pairs: SmallVec<[SmallVec<[Node; 2]>; 8]> = SmallVec::new();
        for a in want.variables().take(1).flat_map(|first| self.choices(first, site, tolls)) {
            match self.first_missing(want, &[a]) {
                None => pairs.push(smallvec![a]),
                Some(missing) => {
                    let partners = self
                        .choices(missing, site, tolls)
                        .filter(|&b| self.first_missing(want, &[a, b]).is_none());
                    pairs.extend(partners.map(|b| smallvec![a, b]));
                }
            }
        }
        // Finding a lane in a source takes time in proportion to both lengths.
        self.work += (pairs.len() * (1 + want.pieces().len().pow(2) / 64)) as u64;
        let rate = |sources: SmallVec<[Node; 2]>| {
            let draft = self.draft(want, &sources, site)?;
            let price =
                self.price(&draft.op, draft.ty, Role::Move, &draft.inputs, self.block_for(&draft, site));
            let total = sources.iter().filter_map(|&node| tolls.of(node)).fold(price, i64::saturating_add);
            Some(((total, *sources.iter().max()?), draft))
        };
        let mut drafts: Vec<_> = pairs.into_iter().filter_map(rate).collect();
        drafts.sort_by_key(|rated| rated.0);
        drafts.into_iter().map(|rated| rated.1)
    }

    fn first_missing(&self, want: &Tuple, sources: &[Node]) -> Option<Piece> {
        let width = self.common_width(want, sources);
        let rows: SmallVec<[_; 2]> = sources.iter().map(|&node| self[node].tuple.split(width)).collect();
        let is_missing = |piece: &Piece| !piece.is_constant() && !rows.iter().any(|row| row.contains(piece));
        want.split(width).iter().copied().find(is_missing)
    }
}

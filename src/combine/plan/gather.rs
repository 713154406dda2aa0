//! Finds or builds a value with given lanes, from the nodes that hold them.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Input, Inputs, Mark, Node, NodeData, Place, Plan, Site, Source};
use crate::combine::trace::{Piece, Pieces, Role, Tuple};
use crate::ir::{Block, Lane, Op, Scalar, Type, Value};
use cranelift_entity::EntityRef;

/// The most holders of a lane that are tried as an operand of one move.
const MAX_CHOICES: usize = 8;

/// What it would cost to read nodes that a step is about to free. `None` forbids a node.
#[derive(Default)]
pub struct Tolls(FxHashMap<Node, Option<i64>>);

impl Tolls {
    pub fn forbid(&mut self, node: Node) {
        self.0.insert(node, None);
    }

    /// Forbids every node that has a toll.
    pub fn forbid_all(&mut self) {
        self.0.values_mut().for_each(|toll| *toll = None);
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

/// One move that is not yet in the plan.
struct Draft {
    op: Op,
    ty: Type,
    inputs: Inputs,
}

impl Plan<'_> {
    /// Forbids `doomed`, and puts a toll on the moves that nothing else reads.
    pub fn tolls(&mut self, doomed: &[Node]) -> Tolls {
        let mut tolls = Tolls(doomed.iter().map(|&node| (node, None)).collect());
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

    /// The cheapest source of the lanes of `want` that are read. A failure leaves the plan to be rolled back.
    pub fn gather(&mut self, want: &Tuple, site: Site, tolls: &Tolls) -> Option<Source> {
        let want = self.trace.without_unread(want);
        if let Some(source) = self.find(&want, site, tolls) {
            return Some(source);
        }
        let mut drafts = self.drafts(&want, site, tolls);
        drafts.sort_by_key(|draft| draft.0);
        for (_, draft) in drafts {
            let mark = self.mark();
            match self.add_draft(draft, &want, site) {
                Some(node) => return Some(Source::Node(node)),
                None => self.rollback(mark),
            }
        }
        let holders = want.variables().flat_map(|piece| self.choices(piece, site, tolls));
        let mut sources: Vec<Node> = holders.collect();
        sources.sort_unstable();
        sources.dedup();
        sources.retain(|&node| self[node].place.time < site.time || !self[node].is_move());
        self.assemble(&want, &sources, site, tolls).map(Source::Node)
    }

    /// Replaces the move `node` by the cheapest way to the same lanes.
    pub fn regather(&mut self, node: Node, tolls: &Tolls) -> Option<()> {
        let (mark, tuple) = (self.mark(), self[node].tuple.clone());
        let source = self.gather(&tuple, self.site(node), tolls)?;
        if let Some(new) = source.node() {
            self.inherit(new, mark, self[node].origin, self[node].place);
        }
        self.replace(node, source)
    }

    /// Gives the moves made since `mark` the origin of what they replace, and `last` its home.
    pub(super) fn inherit(&mut self, last: Node, mark: Mark, origin: Option<Value>, place: Place) {
        self.attribute(mark, origin);
        if self.is_new(last, mark) && self[last].place.block == place.block {
            self.nodes[last.index()].place.home = place.home;
        }
    }

    /// Says which instruction the nodes made since `mark` are there for.
    pub fn attribute(&mut self, mark: Mark, origin: Option<Value>) {
        self.nodes[mark.nodes..].iter_mut().for_each(|data| data.origin = origin);
    }

    /// A constant or a live node that covers `want` and can be there at `site`.
    pub fn find(&mut self, want: &Tuple, site: Site, tolls: &Tolls) -> Option<Source> {
        let Some(first) = want.variables().next() else {
            return Some(Source::Constant(want.clone()));
        };
        let covers =
            |&node: &Node| self.trace.lanes.covers(&self[node].tuple, want) && tolls.of(node).is_some();
        let found: SmallVec<[Node; 4]> = self.holders(first).filter(covers).collect();
        self.work += 1;
        found.into_iter().map(Source::Node).find(|source| {
            let mark = self.mark();
            self.precede(source, site).ok_or_else(|| self.rollback(mark)).is_ok()
        })
    }

    fn choices(&self, piece: Piece, site: Site, tolls: &Tolls) -> impl Iterator<Item = Node> {
        let usable = move |&node: &Node| {
            tolls.of(node).is_some() && self.schedule.cfg.dominates(self[node].place.block, site.block)
        };
        self.holders(piece).filter(usable).take(MAX_CHOICES)
    }

    /// Every single move that gives `want`, each with its cost and its sources.
    fn drafts(&mut self, want: &Tuple, site: Site, tolls: &Tolls) -> Vec<((i64, Node), Draft)> {
        let mut pairs: SmallVec<[SmallVec<[Node; 2]>; 8]> = SmallVec::new();
        for a in want.variables().take(1).flat_map(|first| self.choices(first, site, tolls)) {
            match self.first_missing(want, &[a]) {
                None => pairs.push(smallvec![a]),
                Some(missing) => {
                    let partners = self.choices(missing, site, tolls).map(|b| smallvec![a, b]);
                    pairs.extend(
                        partners.filter(|pair: &SmallVec<_>| self.first_missing(want, pair).is_none()),
                    );
                }
            }
        }
        self.work += pairs.len() as u64;
        let rate = |sources: SmallVec<[Node; 2]>| {
            let draft = self.draft(want, &sources, site)?;
            let price =
                self.price(&draft.op, draft.ty, Role::Move, &draft.inputs, self.block_for(&draft, site));
            let total = sources.iter().filter_map(|&node| tolls.of(node)).fold(price, i64::saturating_add);
            Some(((total, *sources.iter().max()?), draft))
        };
        pairs.into_iter().filter_map(rate).collect()
    }

    /// The width at which `want` can be picked from `sources`.
    fn common_width(&self, want: &Tuple, sources: &[Node]) -> u32 {
        sources.iter().map(|&node| self[node].tuple.width()).fold(want.width(), u32::min)
    }

    fn first_missing(&self, want: &Tuple, sources: &[Node]) -> Option<Piece> {
        let width = self.common_width(want, sources);
        let rows: SmallVec<[_; 2]> = sources.iter().map(|&node| self[node].tuple.split(width)).collect();
        let is_missing = |piece: &Piece| !rows.iter().any(|row| row.contains(piece)) && !piece.is_constant();
        want.split(width).iter().copied().find(is_missing)
    }

    /// Whether `node` is a scalar that cannot be read as a vector of `width`.
    fn is_single(&self, node: Node, width: u32) -> bool {
        matches!(self[node].ty, Type::Scalar(lane) if lane.bits() == width)
    }

    /// The one move that gives `want` from one or two `sources`, if there is one.
    fn draft(&mut self, want: &Tuple, sources: &[Node], site: Site) -> Option<Draft> {
        let mut width = self.common_width(want, sources);
        // A scalar whose user reads it as several lanes is a short vector.
        if let ([scalar], Some(lane)) = (sources, site.lane)
            && self.is_single(*scalar, width)
            && want.bits() > width
            && want.pieces().iter().all(|&piece| piece == Piece::HOLE || !piece.is_constant())
        {
            width = width.min(lane.bits());
        }
        let lanes = site.lane.into_iter().chain(sources.iter().filter_map(|&node| self[node].ty.lane()));
        let is_pointer = self[sources[0]].ty.lane()?.is_pointer();
        let lane = lanes
            .into_iter()
            .find(|lane| lane.bits() == width && lane.is_pointer() == is_pointer)
            .unwrap_or(Scalar::Int(width as u8));
        let pieces = want.split(width);
        let ty = lane.by(pieces.len() as u32);
        if let Some(&scalar) = sources.iter().find(|&&node| self.is_single(node, width)) {
            let position = pieces.iter().position(|piece| self[scalar].tuple.pieces() == [*piece])?;
            let mut rest = Pieces::from(&pieces[..]);
            rest[position] = Piece::HOLE;
            let rest = self.trace.lanes.tuple(width, &rest);
            let source = match sources.iter().find(|&&node| node != scalar) {
                Some(&node) => {
                    self.trace.lanes.covers(&self[node].tuple, &rest).then_some(Source::Node(node))?
                }
                None => rest.variables().next().is_none().then(|| Source::Constant(rest.clone()))?,
            };
            let inputs =
                smallvec![Input { source, ty }, Input::new(scalar, lane.into()), self.index(position as u64)];
            return Some(Draft { op: Op::InsertElement, ty, inputs });
        }

        let mut rows: SmallVec<[Pieces; 2]> =
            sources.iter().map(|&node| self[node].tuple.split(width)[..].into()).collect();
        let count = rows[0].len();
        if rows.iter().any(|row| row.len() != count) {
            return None;
        }
        rows.resize(2, vec![Piece::HOLE; count]);
        let mut mask: SmallVec<[Option<u32>; 16]> = SmallVec::new();
        for (position, &piece) in pieces.iter().enumerate() {
            let at = |index: usize| rows[index / count][index % count];
            // Among equal lanes, one that continues a run or stays in place makes the cheapest mask.
            let run =
                mask.last().copied().flatten().map(|last| last as usize + 1).filter(|next| next % count != 0);
            let in_place = [position % count, count + position % count];
            let order = || run.into_iter().chain(in_place).chain(0..2 * count);
            let found = match piece.is_constant() {
                _ if piece == Piece::HOLE => None,
                false => Some(order().find(|&index| at(index) == piece)?),
                true if sources.len() == 2 => {
                    Some(order().find(|&index| self.trace.lanes.fits(at(index), piece, width))?)
                }
                true => {
                    let index =
                        order().find(|&index| index >= count && [Piece::HOLE, piece].contains(&at(index)))?;
                    rows[1][index - count] = piece;
                    Some(index)
                }
            };
            mask.push(found.map(|index| index as u32));
        }
        let operand = lane.by(count as u32);
        if let [Some(index)] = mask[..] {
            let (source, index) = (sources[index as usize / count], index % count as u32);
            return Some(Draft {
                op: Op::ExtractElement,
                ty: lane.into(),
                inputs: smallvec![Input::new(source, operand), self.index(index.into())],
            });
        }
        let source = sources.get(1).map_or_else(
            || Source::Constant(self.trace.lanes.tuple(width, &rows[1])),
            |&node| Source::Node(node),
        );
        let inputs = smallvec![Input::new(sources[0], operand), Input { source, ty: operand }];
        Some(Draft { op: Op::Shuffle(mask[..].into()), ty, inputs })
    }

    /// An `i64` constant.
    pub fn index(&mut self, index: u64) -> Input {
        let piece = self.trace.lanes.constant(64, Lane::Bits(index.into()));
        Input { source: Source::Constant(self.trace.lanes.tuple(64, &[piece])), ty: Scalar::I64.into() }
    }

    fn block_for(&self, draft: &Draft, site: Site) -> Block {
        self.coldest(draft.inputs.iter().filter_map(|input| input.source.node()), site.block)
    }

    fn add_draft(&mut self, draft: Draft, want: &Tuple, site: Site) -> Option<Node> {
        let place = self.schedule.floating(self.block_for(&draft, site), site.time.just_before())?;
        for input in &draft.inputs {
            self.precede(&input.source, Site { block: place.block, time: place.time, ..site })?;
        }
        let node = self.add(NodeData::new(draft.op, draft.ty, Role::Move, want.clone(), place));
        self.attach(node, draft.inputs);
        Some(node)
    }

    /// Builds `want` from any number of `sources`, in as many moves as that takes.
    pub(super) fn assemble(
        &mut self,
        want: &Tuple,
        sources: &[Node],
        site: Site,
        tolls: &Tolls,
    ) -> Option<Node> {
        let sources = self.cover(want, sources, tolls)?;
        if let [only] = sources[..]
            && self.trace.lanes.covers(&self[only].tuple, want)
        {
            return self.precede(&Source::Node(only), site).map(|()| only);
        }
        if sources.len() <= 2
            && let Some(draft) = self.draft(want, &sources, site)
        {
            return self.add_draft(draft, want, site);
        }
        let width = self.common_width(want, &sources);
        let pieces = want.split(width);
        let part = |plan: &mut Self, pieces: Pieces, sources: &[Node]| {
            let part = plan.trace.lanes.tuple(width, &pieces);
            match plan.find(&part, site, tolls) {
                Some(Source::Node(node)) if plan[node].tuple.width() >= width => Some(node),
                _ => plan.assemble(&part, sources, Site { time: site.time.just_before(), ..site }, tolls),
            }
        };
        let only = |keep: &dyn Fn(usize, Piece) -> bool| -> Pieces {
            pieces
                .iter()
                .enumerate()
                .map(|(index, &piece)| if keep(index, piece) { piece } else { Piece::HOLE })
                .collect()
        };
        let scalars: Vec<(Piece, Node)> = sources
            .iter()
            .filter(|&&node| self.is_single(node, width))
            .map(|&node| (self[node].tuple.pieces()[0], node))
            .collect();
        let scalar = |piece: Piece| scalars.iter().find(|scalar| scalar.0 == piece).map(|scalar| scalar.1);
        let repeats =
            |index: usize, piece: Piece| scalar(piece).is_some() && pieces[..index].contains(&piece);

        let operands: SmallVec<[Node; 2]> =
            if pieces.iter().enumerate().any(|(index, &piece)| repeats(index, piece)) {
                // Each scalar is inserted once and then spread. A lone one goes to the first lane.
                let once = match scalars[..] {
                    [(lone, _)] if sources.len() == 1 => {
                        (0..pieces.len()).map(|index| if index == 0 { lone } else { Piece::HOLE }).collect()
                    }
                    _ => only(&|index, piece| !repeats(index, piece)),
                };
                smallvec![part(self, once, &sources)?]
            } else if let Some((last, node)) =
                pieces.iter().rev().find_map(|&piece| Some((piece, scalar(piece)?)))
            {
                smallvec![part(self, only(&|_, piece| piece != last), &sources)?, node]
            } else {
                let (left, right) = sources.split_at(sources.len().div_ceil(2));
                let held: Pieces = left
                    .iter()
                    .flat_map(|&node| self[node].tuple.split(width).into_owned())
                    .filter(|&piece| !piece.is_constant())
                    .collect();
                let mut operands = SmallVec::new();
                for (side, is_left) in [(left, true), (right, false)] {
                    let share = only(&|_, piece| held.contains(&piece) == is_left);
                    let is_plain = share.iter().all(|&piece| piece == Piece::HOLE || !piece.is_constant());
                    match *side {
                        [] => {}
                        [node] if is_plain && self[node].tuple.bits() == want.bits() => operands.push(node),
                        _ => operands.push(part(self, share, side)?),
                    }
                }
                operands
            };
        let draft = self.draft(want, &operands, site)?;
        self.add_draft(draft, want, site)
    }

    /// Few of `sources` that hold every lane of `want` between them, in the order of those lanes.
    fn cover(&mut self, want: &Tuple, sources: &[Node], tolls: &Tolls) -> Option<SmallVec<[Node; 4]>> {
        let width = self.common_width(want, sources);
        let mut missing: Pieces =
            want.split(width).iter().copied().filter(|&piece| !piece.is_constant()).collect();
        let mut chosen = SmallVec::new();
        while let Some(first) = missing.first() {
            self.work += 1 + sources.len() as u64 / 8;
            let rows = sources
                .iter()
                .map(|&node| (node, self[node].tuple.split(width)))
                .filter(|(_, row)| row.contains(first));
            let (node, row) = rows.min_by_key(|(node, row)| {
                (
                    missing.iter().filter(|piece| !row.contains(piece)).count(),
                    tolls.of(*node),
                    self[*node].is_move(),
                )
            })?;
            missing.retain(|piece| !row.contains(piece));
            chosen.push(node);
        }
        Some(chosen)
    }
}

//! Builds a tuple that no single move gives, in parts that are tuples of their own and so can be shared.

use smallvec::{SmallVec, smallvec};

use super::draft::has_constants;
use super::{Node, Plan, Site, Source, Tolls};
use crate::combine::trace::{Piece, Pieces, Tuple};

/// A tuple to build, as pieces of the width at which all its sources have them.
struct Job<'a> {
    pieces: &'a [Piece],
    width: u32,
    sources: &'a [Node],
    site: Site,
    tolls: &'a Tolls,
}

type Operands = SmallVec<[Node; 2]>;

impl Job<'_> {
    /// The pieces, with a hole for each that `keep` refuses.
    fn only(&self, keep: impl Fn(usize, Piece) -> bool) -> Pieces {
        self.pieces
            .iter()
            .enumerate()
            .map(|(index, &piece)| if keep(index, piece) { piece } else { Piece::HOLE })
            .collect()
    }
}

impl Plan<'_> {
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
            && self.covers(only, want)
        {
            return self.precede(&Source::Node(only), site).map(|()| only);
        }
        let at_once = if sources.len() <= 2 { self.draft(want, &sources, site) } else { None };
        let draft = match at_once {
            Some(draft) => draft,
            None => {
                let width = self.common_width(want, &sources);
                let job = Job { pieces: &want.split(width), width, sources: &sources, site, tolls };
                let has_scalars = sources.iter().any(|&node| self.is_single(node, width));
                let operands = if has_scalars { self.before_last_scalar(&job) } else { self.halves(&job) }?;
                self.draft(want, &operands, site)?
            }
        };
        self.add_draft(draft, want, site)
    }

    /// The operands of the last move of a job with scalars. Each scalar is inserted once, and
    /// those that are needed more often are then spread by a shuffle.
    fn before_last_scalar(&mut self, job: &Job) -> Option<Operands> {
        let singles = job.sources.iter().filter(|&&node| self.is_single(node, job.width));
        let scalars: Vec<(Piece, Node)> = singles.map(|&node| (self[node].tuple.pieces()[0], node)).collect();
        let scalar = |piece: Piece| scalars.iter().copied().find(|scalar| scalar.0 == piece);
        let mut once =
            job.only(|index, piece| scalar(piece).is_none() || !job.pieces[..index].contains(&piece));
        if once == job.pieces {
            let (last, node) = job.pieces.iter().rev().find_map(|&piece| scalar(piece))?;
            return Some(smallvec![self.part(job, &job.only(|_, piece| piece != last), job.sources)?, node]);
        }
        if job.sources.len() == 1 {
            // A splat starts from the first lane, which is where targets and LLVM look for it.
            once.fill(Piece::HOLE);
            once[0] = scalars[0].0;
        }
        Some(smallvec![self.part(job, &once, job.sources)?])
    }

    /// The operands of the last shuffle of a job: what each half of its sources holds. Constants go
    /// with the second half, or into that shuffle if it is empty.
    fn halves(&mut self, job: &Job) -> Option<Operands> {
        let (left, right) = job.sources.split_at(job.sources.len().div_ceil(2));
        let held: Pieces =
            left.iter().flat_map(|&node| self[node].tuple.split(job.width).into_owned()).collect();
        let mut operands = Operands::new();
        for (half, is_left) in [(left, true), (right, false)] {
            let share = job.only(|_, piece| (!piece.is_constant() && held.contains(&piece)) == is_left);
            let is_long_enough = |node: Node| self[node].tuple.bits() == job.width * share.len() as u32;
            match *half {
                [] => {}
                [node] if is_long_enough(node) && !has_constants(&share) => operands.push(node),
                _ => operands.push(self.part(job, &share, half)?),
            }
        }
        Some(operands)
    }

    /// A node with these `pieces` of a job.
    fn part(&mut self, job: &Job, pieces: &[Piece], sources: &[Node]) -> Option<Node> {
        let part = self.trace.lanes.tuple(job.width, pieces);
        match self.find(&part, job.site, job.tolls) {
            Some(Source::Node(node)) if self[node].tuple.width() >= job.width => Some(node),
            _ => self.assemble(
                &part,
                sources,
                Site { time: job.site.time.just_before(), ..job.site },
                job.tolls,
            ),
        }
    }

    /// Few of `sources` that hold every lane of `want` between them, in the order of those lanes.
    fn cover(&mut self, want: &Tuple, sources: &[Node], tolls: &Tolls) -> Option<SmallVec<[Node; 4]>> {
        let width = self.common_width(want, sources);
        let mut missing: Pieces =
            want.split(width).iter().copied().filter(|piece| !piece.is_constant()).collect();
        let mut chosen = SmallVec::new();
        while let Some(first) = missing.first() {
            self.work += 1 + (sources.len() + missing.len()) as u64 / 8;
            let rows = sources.iter().map(|&node| (node, self[node].tuple.split(width)));
            let (node, row) = rows.filter(|(_, row)| row.contains(first)).min_by_key(|(node, row)| {
                let left = missing.iter().filter(|piece| !row.contains(piece)).count();
                (left, tolls.of(*node), self[*node].is_move())
            })?;
            missing.retain(|piece| !row.contains(piece));
            chosen.push(node);
        }
        Some(chosen)
    }
}

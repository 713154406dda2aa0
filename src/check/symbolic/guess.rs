//! Guesses the choices that would make the source's terms equal to the target's.
//!
//! Nothing here is trusted. The source runs again with the guesses, and takes only the legal ones.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::phis::Obligation;
use super::term::{Head, Term};
use crate::ir::LaneOp;

impl Context<'_> {
    /// Adds to the guesses, and tells whether there are new ones.
    pub fn guess(&mut self, obligations: &[Obligation]) -> bool {
        let (before, mut seen) = (self.guesses.len(), FxHashSet::default());
        let mut pairs = self.written_pairs();
        pairs.extend(obligations.iter().rev().map(|it| (it.source.value, it.target.value)));
        while let Some((source, target)) = pairs.pop() {
            let comparable =
                self.terms.traits(source).open && self.terms[source].width == self.terms[target].width;
            if comparable && seen.insert((source, target)) {
                self.descend(source, target, &mut pairs);
            }
        }
        self.guesses.len() > before
    }

    /// Each byte that the source writes, with what the target leaves at that address.
    fn written_pairs(&mut self) -> Vec<(Term, Term)> {
        let writes = || self.writes.all.iter();
        let targets = writes().filter(|(_, written)| written.target.is_some());
        let targets: FxHashMap<_, _> =
            targets.map(|(it, _)| ((it.rank, it.base, it.offset), it.value)).collect();
        let sources = writes()
            .rev()
            .filter(|(it, written)| !written.source.is_empty() && self.terms.traits(it.value).open);
        let sources: Vec<_> = sources.map(|(write, _)| *write).collect();
        let pair = |write: super::memory::Write| {
            let written = targets.get(&(write.rank, write.base, write.offset)).copied();
            (
                write.value,
                written.unwrap_or_else(|| {
                    self.terms.make(Head::Load(write.offset), &[write.below, write.base], 8)
                }),
            )
        };
        sources.into_iter().map(pair).collect()
    }

    fn descend(&mut self, source: Term, target: Term, pairs: &mut Vec<(Term, Term)>) {
        let (ours, mut theirs) = (self.terms[source].clone(), self.terms[target].clone());
        match (&ours.head, &theirs.head) {
            (&Head::Open(number), head) => {
                if *head != Head::Undef {
                    self.guesses.entry(number).or_insert(target);
                }
                let operand =
                    if matches!(head, Head::Frozen(..)) { theirs.args.first() } else { Some(&target) };
                pairs.extend(ours.args.first().copied().zip(operand.copied()));
            }
            (_, Head::Reuse(_)) => pairs.push((source, theirs.args[0])),
            (Head::Concat, _) => {
                let mut start = 0;
                for part in ours.args {
                    let width = self.terms[part].width;
                    pairs.push((part, self.terms.slice(target, start, width)));
                    start += width;
                }
            }
            (Head::Apply(a), Head::Apply(b)) if a.op == b.op || a.op.swapped() == Some(b.op) => {
                let shape = |term: Term| self.terms.traits(term).shape;
                let score = |x: usize, y: usize| {
                    u8::from(ours.args[x] == theirs.args[y])
                        + u8::from(shape(ours.args[x]) == shape(theirs.args[y]))
                };
                if a.op != b.op
                    || a.op.swapped() == Some(a.op) && score(0, 1) + score(1, 0) > score(0, 0) + score(1, 1)
                {
                    theirs.args.swap(0, 1);
                }
                pairs.extend(ours.args.into_iter().zip(theirs.args));
            }
            (Head::Many(a), Head::Many(b)) if a == b => {
                let rest = |own: &[Term], other: &[Term]| {
                    let other: FxHashSet<_> = other.iter().step_by(2).collect();
                    own.iter().step_by(2).filter(|term| !other.contains(term)).copied().collect::<Vec<_>>()
                };
                pairs.extend(rest(&ours.args, &theirs.args).into_iter().zip(rest(&theirs.args, &ours.args)));
            }
            (a, b) if a == b => pairs.extend(ours.args.into_iter().zip(theirs.args)),
            // If one arm is free, it can be what the other is.
            (Head::Apply(a), _) if a.op == LaneOp::Select => {
                pairs.extend(ours.args[1..].iter().map(|&arm| (arm, target)))
            }
            _ => {}
        }
    }
}

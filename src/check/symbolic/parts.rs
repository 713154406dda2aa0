//! Normal forms for the parts of a term: slices and concatenations of bits, and bases and offsets of pointers.

use smallvec::SmallVec;

use super::term::{Head, Term, Terms};
use crate::ir::{LaneOp, Scalar};

impl Terms {
    /// `term` between this many zeros below and above.
    pub fn pad(&mut self, below: u32, term: Term, above: u32) -> Term {
        let parts = [self.bits(0, below), term, self.bits(0, above)];
        self.concat(&parts)
    }

    pub fn slice(&mut self, term: Term, start: u32, width: u32) -> Term {
        let node = &self[term];
        match node.head {
            _ if width == node.width => term,
            Head::Bits(bits) => self.bits(bits >> start, width),
            Head::Undef => self.make(Head::Undef, &[], width),
            Head::Slice(first) => self.slice(node.args[0], first + start, width),
            Head::Concat => {
                let (mut parts, mut first) = (SmallVec::<[_; 16]>::new(), 0);
                for part in node.args.clone() {
                    let (low, high) = (start.max(first), (start + width).min(first + self[part].width));
                    parts.extend((low < high).then(|| self.slice(part, low - first, high - low)));
                    first += self[part].width;
                }
                self.concat(&parts)
            }
            _ => self.make(Head::Slice(start), &[term], width),
        }
    }

    /// No part of the result is empty or a concatenation itself, and no two could be one.
    pub fn concat(&mut self, parts: &[Term]) -> Term {
        let mut flat = SmallVec::<[Term; 16]>::new();
        for part in parts.iter().filter(|&&part| self[part].width > 0) {
            flat.extend_from_slice(if self[*part].head == Head::Concat {
                &self[*part].args
            } else {
                std::slice::from_ref(part)
            });
        }
        let mut joined = SmallVec::<[Term; 16]>::new();
        for part in flat {
            match joined.last_mut().and_then(|last| Some((self.join(*last, part)?, last))) {
                Some((both, last)) => *last = both,
                None => joined.push(part),
            }
        }
        let width = joined.iter().map(|&part| self[part].width).sum();
        if let [whole] = joined[..] { whole } else { self.make(Head::Concat, &joined, width) }
    }

    fn join(&mut self, low: Term, high: Term) -> Option<Term> {
        let (low, high) = (&self[low], &self[high]);
        let width = low.width + high.width;
        match (&low.head, &high.head) {
            (Head::Bits(a), Head::Bits(b)) => Some(self.bits(a | b << low.width, width)),
            (Head::Undef, Head::Undef) => Some(self.make(Head::Undef, &[], width)),
            (&Head::Slice(a), &Head::Slice(b)) if low.args == high.args && a + low.width == b => {
                Some(self.slice(low.args[0], a, width))
            }
            _ => None,
        }
    }

    /// A pointer as a base and a constant offset.
    pub fn split(&self, pointer: Term) -> (Term, i64) {
        match self[pointer].head {
            Head::Offset(offset) => (self[pointer].args[0], offset),
            _ => (pointer, 0),
        }
    }

    /// The pointer that `base` is computed from.
    pub fn root(&self, base: Term) -> Term {
        if self[base].head == Head::Indexed { self[base].args[0] } else { base }
    }

    pub fn offset(&mut self, pointer: Term, bytes: Term) -> Term {
        let (mut base, mut offset) = self.split(pointer);
        if let Some(bits) = self.constant(bytes) {
            offset = offset.wrapping_add(bits as i64);
        } else {
            let root = self.root(base);
            let sum = if root == base {
                bytes
            } else {
                self.combine(LaneOp::Add, Scalar::I64, self[base].args[1], bytes)
            };
            base = self.make(Head::Indexed, &[root, sum], 64);
        }
        if offset == 0 { base } else { self.make(Head::Offset(offset), &[base], 64) }
    }
}

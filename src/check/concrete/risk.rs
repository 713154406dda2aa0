//! Which of the promises that are not modelled a run may have broken.
//!
//! A run only logs its promises and accesses. The log is read when a verdict depends on it.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::{Promise, Risks};

pub(super) type Promises = IndexSet<Promise, FxBuildHasher>;

#[derive(Clone, Debug)]
pub(super) enum Event {
    /// A promise is made, about this offset of this object if it is about one pointer.
    Promise(Promise, Option<(usize, i64)>),
    /// The next access is made under a promise with this digest.
    Tag(u64),
    Access {
        object: usize,
        bytes: Range<i64>,
        writes: bool,
    },
    /// A risk is taken with this object, or with all.
    Risk(Risks, Option<usize>),
}

/// What has become of one object.
#[derive(Default)]
struct History {
    risks: Risks,
    /// How many markers of its lifetime have passed, and whether the last one ended it.
    markers: u32,
    is_dead: bool,
    bytes: FxHashMap<i64, Byte>,
}

struct Byte {
    /// The promises of the first access, and whether there has been one under others.
    tag: u64,
    is_mixed: bool,
    /// The number of markers at the last write.
    written: Option<u32>,
}

impl History {
    fn mark(&mut self, risks: Risks) {
        let is_late = self.markers == 0 && !self.bytes.is_empty() && !risks.contains(Risks::FOLLOWS);
        self.take(Risks::OUTLIVES, is_late);
        (self.markers, self.is_dead) = (self.markers + 1, risks.contains(Risks::FOLLOWS));
    }

    fn access(&mut self, offset: i64, tag: u64, writes: bool) {
        let byte = self.bytes.entry(offset).or_insert(Byte { tag, is_mixed: false, written: None });
        byte.is_mixed |= byte.tag != tag;
        byte.written = if writes { Some(self.markers) } else { byte.written };
        let aliases = byte.is_mixed && byte.written.is_some();
        let is_stale = byte.written.is_some_and(|markers| markers != self.markers);
        self.take(Risks::ALIASES, aliases);
        self.take(Risks::OUTLIVES, is_stale || self.is_dead);
    }

    /// The risks that have been taken with a promise about `extent` bytes from `start`.
    fn risks(&self, start: i64, extent: u32) -> Risks {
        let is_written = |offset| self.bytes.get(&offset).is_some_and(|byte| byte.written.is_some());
        let is_filled = (start..start.saturating_add(extent.into())).all(is_written);
        if is_filled { self.risks } else { self.risks | Risks::SKIPS }
    }

    fn take(&mut self, risk: Risks, is_taken: bool) {
        if is_taken {
            self.risks |= risk;
        }
    }
}

/// The promises of `log` that are at risk. `visible` gives the risks of reading and writing an object.
pub(super) fn at_risk(log: impl Iterator<Item = Event>, visible: impl Fn(usize) -> Risks) -> Promises {
    let (mut objects, mut everywhere) =
        (FxHashMap::<usize, History>::default(), Risks::ALWAYS | Risks::ROUNDS);
    let (mut made, mut next_tag) = (IndexSet::<_, FxBuildHasher>::default(), 0u64);
    for event in log {
        match event {
            Event::Promise(promise, place) => {
                made.insert((promise, place));
                if let Some((object, _)) = place.filter(|_| promise.risks.contains(Risks::OUTLIVES)) {
                    objects.entry(object).or_default().mark(promise.risks);
                }
            }
            Event::Tag(digest) => next_tag = next_tag.wrapping_add(digest),
            Event::Access { object, bytes, writes } => {
                let (history, tag) = (objects.entry(object).or_default(), std::mem::take(&mut next_tag));
                history.risks |= visible(object) & if writes { Risks::WRITES } else { Risks::READS };
                bytes.for_each(|offset| history.access(offset, tag, writes));
            }
            Event::Risk(risks, Some(object)) => objects.entry(object).or_default().risks |= risks,
            Event::Risk(risks, None) => everywhere |= risks,
        }
    }
    let anywhere = objects.values().map(|history| history.risks).collect();
    let untouched = History::default();
    made.retain(|&(promise, place)| {
        let taken = place.map_or(anywhere, |(object, start)| {
            objects.get(&object).unwrap_or(&untouched).risks(start, promise.extent)
        });
        promise.risks.intersects(taken | everywhere)
    });
    made.into_iter().map(|(promise, _)| promise).collect()
}

//! The entry points for shuffles. Each thread remembers what it has planned, so none waits for a lock.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::planner::plan;
use super::search::Search;
use super::{Cost, Pick, Plan, REGISTER_BITS, Target};

impl Target {
    /// The cheapest sequence found for a shuffle. Lanes lie in registers with their width rounded
    /// up to a power of two, from 8 to 128 bits.
    pub fn plan_shuffle(self, lane_bits: u32, picks: &[Pick]) -> Plan {
        self.with_memo(|memo| plan(&mut memo.search, lane_size(lane_bits), picks))
    }

    /// The cost of [`Self::plan_shuffle`], which is remembered.
    pub fn shuffle_cost(self, lane_bits: u32, picks: &[Pick]) -> Cost {
        self.with_memo(|memo| {
            let size = lane_size(lane_bits);
            let costs = &mut memo.costs[size.ilog2() as usize];
            costs.get(picks).copied().unwrap_or_else(|| {
                let cost = plan(&mut memo.search, size, picks).cost();
                costs.insert(picks.into(), cost);
                memo.picks += picks.len();
                cost
            })
        })
    }

    fn with_memo<T>(self, work: impl FnOnce(&mut Memo) -> T) -> T {
        thread_local! {
            static MEMOS: RefCell<[Memo; Target::ALL.len()]> = RefCell::new(Target::ALL.map(Memo::new));
        }
        MEMOS.with_borrow_mut(|memos| {
            let memo = &mut memos[self as usize];
            if memo.is_full() {
                *memo = Memo::new(self);
            }
            work(memo)
        })
    }
}

/// The bytes that a lane takes in a register.
fn lane_size(lane_bits: u32) -> usize {
    (lane_bits.clamp(8, REGISTER_BITS).next_power_of_two() / 8) as usize
}

/// What a thread has worked out for one target. No answer depends on what is remembered.
struct Memo {
    search: Search,
    /// For each lane size, the costs of whole masks.
    costs: [FxHashMap<Box<[Pick]>, Cost>; 5],
    /// The length of all those masks together.
    picks: usize,
}

impl Memo {
    fn new(target: Target) -> Self {
        Self { search: Search::new(target), costs: Default::default(), picks: 0 }
    }

    /// Whether it holds some tens of megabytes.
    fn is_full(&self) -> bool {
        self.search.size() > 100_000 || self.picks > 1_000_000
    }
}

//! Decides which steps to try on a plan, and takes those that lower its cost.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::Passes;
use super::plan::{Node, Plan};
use super::steps::{self, Claims, Flood, Item, Memory, Reach, Step};
use super::trace::Role;

/// The size up to which a layout is always tried.
const NEARBY: usize = 16;
/// How many more items a round may spend on larger layouts, and how many for each node on top.
const LARGE: usize = 256;
const LARGE_PER_NODE: usize = 2;
/// The most moves that are pushed down together.
const MAX_SIBLINGS: usize = 16;
/// The most users of a move, and the most of its sources, whose layouts are pushed up.
const MAX_LIFTS: usize = 4;

/// One round of the search.
pub struct Search<'p, 'f> {
    pub plan: &'p mut Plan<'f>,
    passes: Passes,
    memory: Option<&'p Memory>,
    claims: Claims,
    /// Digests of the layouts that this round has priced, or has spread so far. Many moves lead to the same one.
    tried: FxHashSet<(u64, Option<Reach>)>,
    /// How many more items may be tried in large layouts.
    large: usize,
}

impl<'p, 'f> Search<'p, 'f> {
    pub fn new(plan: &'p mut Plan<'f>, passes: Passes, memory: Option<&'p Memory>) -> Self {
        let large = LARGE + LARGE_PER_NODE * plan.live_nodes().len();
        Self { claims: Claims::new(&plan.trace), tried: FxHashSet::default(), plan, passes, memory, large }
    }

    /// Improves the plan until no step helps or its work reaches `budget`.
    pub fn run(&mut self, budget: u64) {
        let before = self.plan.cost();
        if self.passes.contains(Passes::IDENTITY) {
            self.push_all_down();
        }
        for node in self.plan.live_nodes().into_iter().rev() {
            if self.plan.moves() == 0 || self.plan.work >= budget {
                break;
            }
            if self.plan[node].is_live() && self.is_at_move(node) {
                self.try_steps(node, true);
                self.plan.commit();
            }
        }
        // Merged accesses fix a layout, so they wait until nothing else is to be gained.
        if let Some(memory) = self.memory.filter(|_| self.plan.cost() == before) {
            for run in memory.runs(self.plan) {
                let mut flood = Flood::new(&mut self.claims, self.memory);
                run.iter().for_each(|register| flood.offer(self.plan, register));
                let items = flood.items;
                self.plan.improve(|plan| Step::Layout(&items).take(plan, &mut self.claims));
            }
        }
        if let Some(memory) = self.memory.filter(|_| self.plan.cost() == before) {
            for store in memory.stores(self.plan) {
                self.plan.improve(|plan| Step::Store(&store).take(plan, &mut self.claims));
            }
        }
    }

    /// The least that a step at `node` would add to the cost, if any is possible.
    pub fn cheapest_step(&mut self, node: Node) -> Option<i64> {
        self.large = 0;
        self.tried.clear();
        self.try_steps(node, false)
    }

    /// `foldShuffleToIdentity` from all moves at once, those nearest the results first.
    fn push_all_down(&mut self) {
        let mut roots = self.plan.live_nodes();
        roots.retain(|&node| self.is_root(node));
        roots.sort_by_key(|&node| std::cmp::Reverse(self.plan[node].place.time));
        let mut flood = Flood::new(&mut self.claims, self.memory);
        for root in roots {
            if self.plan.users(root).any(|user| !self.plan[user].is_move() && !flood.retires(self.plan, user))
            {
                flood.offer(self.plan, &self.plan[root].tuple.clone());
                flood.spread(self.plan, Reach::Down, usize::MAX);
            }
        }
        let items = flood.items;
        self.plan.improve(|plan| Step::Layout(&items).take(plan, &mut self.claims));
        self.plan.commit();
    }

    /// Whether `node` is a move or reads one. No step starts anywhere else.
    fn is_at_move(&self, node: Node) -> bool {
        self.plan[node].input_nodes().chain([node]).any(|near| self.plan[near].is_move())
    }

    /// Whether `node` is a move whose lanes are needed in just its order.
    fn is_root(&self, node: Node) -> bool {
        self.plan[node].is_move() && self.plan.users(node).any(|user| !self.plan[user].is_move())
    }

    /// Prices every step at `node`, and returns the least price. With `take`, it takes that step if it is a gain.
    fn try_steps(&mut self, node: Node, take: bool) -> Option<i64> {
        let layouts = self.layouts(node);
        let mut steps = self.local_steps(node);
        for items in layouts.iter().filter(|items| !items.is_empty()) {
            if self.tried.insert((digest(items), None)) {
                steps.push(Step::Layout(items));
            }
        }
        let plan = &mut *self.plan;
        let mut price = |step: &Step| {
            let mark = plan.mark();
            let change = step.take(plan, &mut self.claims).map(|()| plan.settle(mark));
            plan.rollback(mark);
            change
        };
        let (change, best) =
            steps.iter().filter_map(|step| Some((price(step)?, step))).min_by_key(|priced| priced.0)?;
        if change < 0 && take {
            self.plan.improve(|plan| best.take(plan, &mut self.claims));
        }
        Some(change)
    }

    fn local_steps<'s>(&mut self, node: Node) -> Vec<Step<'s>> {
        let plan = &mut *self.plan;
        let mut steps = Vec::new();
        if self.passes.contains(Passes::GATHER) && plan[node].is_move() {
            steps.extend([Step::Regather(node), Step::Flatten(node)]);
            let users: SmallVec<[Node; 4]> = plan.users(node).take(MAX_SIBLINGS).collect();
            if (2..MAX_SIBLINGS).contains(&users.len()) && users.iter().all(|&user| plan[user].is_move()) {
                steps.push(Step::Bypass(node));
            }
        }
        if self.passes.contains(Passes::LAYOUT) && plan[node].ty.is_vector() {
            let tuple = plan.trace.without_unread(&plan[node].tuple.clone());
            let reads_two_moves = plan[node].input_nodes().filter(|&input| plan[input].is_move()).count() > 1;
            let operation = match plan[node].role {
                Role::Move => plan.trace.padded_operation(&tuple),
                Role::Lanewise if reads_two_moves => plan.trace.sorted_operation(&tuple),
                _ => None,
            };
            steps.extend(operation.map(|operation| Step::Restate(node, operation.into())));
        }
        if self.passes.contains(Passes::REDUCE) {
            steps.extend(steps::takes_any_order(plan, node).then_some(Step::Reorder(node)));
            steps.extend(steps::ladders(plan, node).into_iter().map(|ladder| Step::Reduce(node, ladder)));
        }
        steps
    }

    /// The layouts that could free `node`, or the moves that feed it.
    fn layouts(&mut self, node: Node) -> Vec<Vec<Item>> {
        let mut layouts = Vec::new();
        let tuple = self.plan[node].tuple.clone();
        let searches = self.passes.contains(Passes::LAYOUT);
        if searches && self.plan[node].role == Role::Lanewise {
            let needed = self.plan.trace.without_unread(&tuple);
            if needed != tuple {
                layouts.extend(self.flood(Reach::Down, |flood, plan| flood.insist(plan, &needed)));
            }
        }
        if !self.is_root(node) || !self.passes.intersects(Passes::IDENTITY | Passes::LAYOUT) {
            return layouts;
        }
        layouts.extend(self.flood(Reach::Down, |flood, plan| flood.offer(plan, &tuple)));
        if !searches {
            return layouts;
        }

        let makers = self.plan.makers_of(&tuple);
        let siblings = self.siblings(node, &makers);
        let offer_siblings = |flood: &mut Flood, plan: &mut Plan| {
            siblings.iter().for_each(|&sibling| flood.offer(plan, &plan[sibling].tuple.clone()))
        };
        if siblings.len() > 1 {
            layouts.extend(self.flood(Reach::Down, offer_siblings));
        }
        layouts.extend(self.flood(Reach::Region, offer_siblings));

        let mut users: SmallVec<[Node; 4]> = self
            .plan
            .users(node)
            .filter(|&user| self.plan[user].role == Role::Lanewise)
            .take(MAX_LIFTS)
            .collect();
        users.dedup();
        if makers.len() <= MAX_LIFTS {
            layouts.extend(self.flood(Reach::Region, |flood, plan| {
                for &user in &users {
                    for &maker in &makers {
                        flood.lift(plan, &plan[maker].tuple.clone(), node, user);
                    }
                }
                if !users.iter().all(|&user| flood.retires(plan, user)) {
                    flood.items.clear();
                }
            }));
        }
        layouts
    }

    /// `node` and the other roots that read from `makers`.
    fn siblings(&self, node: Node, makers: &[Node]) -> SmallVec<[Node; 8]> {
        let plan = &*self.plan;
        let mut siblings = SmallVec::from_elem(node, 1);
        let pieces = makers.iter().flat_map(|&maker| plan[maker].tuple.variables());
        for mover in pieces.flat_map(|piece| plan.movers(piece)) {
            if siblings.len() < MAX_SIBLINGS && !siblings.contains(&mover) && self.is_root(mover) {
                siblings.push(mover);
            }
        }
        siblings
    }

    /// The items that `seed` offers, and the best part of what they spread to.
    fn flood(&mut self, reach: Reach, seed: impl FnOnce(&mut Flood, &mut Plan)) -> [Vec<Item>; 2] {
        let mut flood = Flood::new(&mut self.claims, self.memory);
        seed(&mut flood, self.plan);
        let seeds = flood.items.clone();
        if seeds.is_empty() || !self.tried.insert((digest(&seeds), Some(reach))) {
            return Default::default();
        }
        flood.spread(self.plan, reach, NEARBY + self.large);
        self.large = self.large.saturating_sub(flood.items.len().saturating_sub(NEARBY));
        [seeds, flood.cut(self.plan)]
    }
}

/// A hash of `items` in any order.
fn digest(items: &[Item]) -> u64 {
    items.iter().fold(0, |sum, item| sum.wrapping_add(FxBuildHasher.hash_one(item.tuple())))
}

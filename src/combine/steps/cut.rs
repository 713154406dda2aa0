//! Picks the part of a layout that is worth having.
//!
//! A flood goes as far as it can, but often only some of its instructions should change. Each is
//! either laid out anew or left, and a move is needed wherever a value and its user differ. The
//! cheapest such choice is a minimum cut. New moves are taken to be as cheap as any, so the choice
//! is only a proposal, which the search then prices in earnest.

use std::collections::hash_map::Entry;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::item::{Claims, Item};
use super::network::{Network, Vertex};
use super::takes_any_order;
use crate::combine::plan::{Node, Plan};
use crate::combine::trace::Tuple;
use crate::ir::Op;

/// The most paths that a cut may take. A layout that needs more is proposed whole.
const MAX_PATHS: usize = 64;
/// The most users of one node that are told apart. With more, the node is taken to stay.
const MAX_USERS: usize = 64;

/// The best part of `items`, whose lanes `claims` holds.
pub fn cut(plan: &mut Plan, claims: &Claims, mut items: Vec<Item>) -> Vec<Item> {
    plan.work += 2 * items.len() as u64;
    let mut choice = Choice::new(plan, claims, &items);
    choice.charge_new_moves();
    choice.charge_old_layouts();
    choice.charge_old_moves();
    let Choice { network, vertices, .. } = choice;
    if let Some(is_chosen) = network.split(MAX_PATHS) {
        let mut vertices = vertices.into_iter();
        items.retain(|_| vertices.next().is_some_and(&is_chosen));
    }
    items
}

fn map<K, V>(capacity: usize) -> FxHashMap<K, V> {
    FxHashMap::with_capacity_and_hasher(capacity, FxBuildHasher)
}

struct Choice<'a, 'f> {
    plan: &'a Plan<'f>,
    claims: &'a Claims,
    items: &'a [Item],
    network: Network,
    /// The vertex of each item. Items that retire a node between them share one.
    vertices: Vec<Vertex>,
    /// The nodes that the items retire, with the vertex of those items.
    retired: Vec<(Node, Vertex)>,
    vertex_of: FxHashMap<Node, Vertex>,
}

impl<'a, 'f> Choice<'a, 'f> {
    /// Charges for the items and refunds the nodes that they retire.
    fn new(plan: &'a Plan<'f>, claims: &'a Claims, items: &'a [Item]) -> Self {
        let mut choice = Self {
            plan,
            claims,
            items,
            network: Network::with_capacity(4 * items.len()),
            vertices: Vec::with_capacity(items.len()),
            retired: Vec::with_capacity(items.len()),
            vertex_of: map(items.len()),
        };
        let mut balances = map::<Vertex, i64>(items.len());
        for item in items {
            let mut displaced = plan.makers_of(item.tuple());
            displaced.retain(|node| claims.retires(plan, *node));
            let shared = displaced.iter().find_map(|node| choice.vertex_of.get(node)).copied();
            let vertex = shared.unwrap_or_else(|| choice.network.vertex());
            let balance = balances.entry(vertex).or_default();
            *balance += item.cost(plan);
            for node in displaced {
                if let Entry::Vacant(entry) = choice.vertex_of.entry(node) {
                    entry.insert(vertex);
                    choice.retired.push((node, vertex));
                    *balance -= plan[node].cost();
                }
            }
            choice.vertices.push(vertex);
        }

        for (vertex, balance) in balances {
            choice.network.charge(vertex, Network::OUT, balance);
            choice.network.charge(Network::IN, vertex, -balance);
        }
        choice
    }

    /// The vertex of the item that yields `tuple`.
    fn provider(&self, tuple: &Tuple) -> Option<Vertex> {
        let index = self.claims.item(tuple.variables().next()?)?;
        self.plan.trace.lanes.covers(self.items[index].tuple(), tuple).then(|| self.vertices[index])
    }

    /// The vertices of the users that need `node` as it is.
    fn users(&self, node: Node) -> SmallVec<[Vertex; 4]> {
        let needs_it = |&user: &Node| {
            self.plan[node].is_move() || !self.plan[user].is_move() && !takes_any_order(self.plan, user)
        };
        let vertex = |(count, user)| {
            self.vertex_of.get(&user).filter(|_| count < MAX_USERS).copied().unwrap_or(Network::OUT)
        };
        self.plan
            .users(node)
            .take(MAX_USERS + 1)
            .enumerate()
            .filter(|(_, user)| needs_it(user))
            .map(vertex)
            .collect()
    }

    /// An item whose operand is not laid out as it needs takes a move.
    fn charge_new_moves(&mut self) {
        let plan = self.plan;
        let mut needs = map::<&Tuple, Vertex>(2 * self.items.len());
        for (item, index) in self.items.iter().zip(0..) {
            let Item::Operation(operation) = item else { continue };
            for (position, (operand, _)) in operation.operands.iter().enumerate() {
                let Some(first) = operand.variables().next() else { continue };
                let need = needs.get(operand).copied().unwrap_or_else(|| {
                    let (need, provider) =
                        (self.network.vertex(), self.provider(operand).unwrap_or(Network::OUT));
                    let price = match plan.holders(first).find(|&holder| plan.covers(holder, operand)) {
                        Some(holder)
                            if !plan[holder].is_move() || self.users(holder).contains(&Network::OUT) =>
                        {
                            0
                        }
                        Some(holder) => plan.share(holder),
                        None => {
                            let block = match &operation.kind.op {
                                Op::Phi(from) => from[position],
                                _ => operation.kind.block,
                            };
                            plan.least_move_cost(operand, &plan.makers_of(operand), block)
                        }
                    };
                    self.network.charge(need, provider, price);
                    *needs.entry(operand).or_insert(need)
                });
                self.network.charge(self.vertices[index], need, Network::NEVER);
            }
        }
    }

    /// A retired node that a user still needs takes a move.
    fn charge_old_layouts(&mut self) {
        for (node, vertex) in self.retired.clone() {
            let data = &self.plan[node];
            if self.provider(&data.tuple).is_none() {
                let outside =
                    self.plan.users(node).take(MAX_USERS).find(|user| !self.vertex_of.contains_key(user));
                let block = self.plan[outside.unwrap_or(node)].place.block;
                self.charge_unless_all(
                    vertex,
                    self.users(node),
                    self.plan.least_move_cost(&data.tuple, &[node], block),
                );
            }
        }
    }

    /// A move is freed by an item that yields its tuple, or by the retirement of all its users.
    fn charge_old_moves(&mut self) {
        let plan = self.plan;
        let feeders = self
            .retired
            .iter()
            .flat_map(|&(node, _)| plan[node].input_nodes())
            .filter(|&input| plan[input].is_move());
        let readers = self
            .items
            .iter()
            .flat_map(|item| item.tuple().variables().take(2))
            .flat_map(|piece| plan.movers(piece));
        let mut moves: Vec<Node> = feeders.chain(readers).collect();
        moves.sort_unstable();
        moves.dedup();
        for node in moves {
            let users = self.users(node);
            match self.provider(&plan[node].tuple) {
                Some(provider) if users.contains(&Network::OUT) => {
                    self.network.charge(Network::IN, provider, plan.share(node))
                }
                _ if users.contains(&Network::OUT) => {}
                _ => self.charge_unless_all(Network::IN, users, plan.share(node)),
            }
        }
    }

    /// Charges `price` once if `vertex` is chosen and any of `users` is not.
    fn charge_unless_all(&mut self, vertex: Vertex, users: SmallVec<[Vertex; 4]>, price: i64) {
        if users.iter().all(|&user| user == vertex) {
            return;
        }
        if let [only] = users[..] {
            return self.network.charge(vertex, only, price);
        }
        let all = self.network.vertex();
        self.network.charge(vertex, all, price);
        users.into_iter().for_each(|user| self.network.charge(all, user, Network::NEVER));
    }
}

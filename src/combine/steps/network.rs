//! A flow network, for the cheapest way to split its vertices in two.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::combine::sized;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Vertex(u32);
entity_impl!(Vertex, "vertex");

pub struct Network {
    /// The latest edge out of each vertex.
    latest: PrimaryMap<Vertex, Option<usize>>,
    /// Each edge is followed or preceded by its reverse.
    edges: Vec<Edge>,
}

struct Edge {
    to: Vertex,
    capacity: i64,
    previous: Option<usize>,
}

impl Network {
    /// The vertex that is always chosen.
    pub const IN: Vertex = Vertex(0);
    /// The vertex that never is.
    pub const OUT: Vertex = Vertex(1);
    /// A price that no split pays.
    pub const NEVER: i64 = i64::MAX / 2;

    pub fn with_capacity(vertices: usize) -> Self {
        let mut latest = PrimaryMap::with_capacity(vertices);
        latest.push(None);
        latest.push(None);
        Self { latest, edges: Vec::with_capacity(4 * vertices) }
    }

    pub fn vertex(&mut self) -> Vertex {
        self.latest.push(None)
    }

    /// Charges `price` to a split that chooses `chosen` and not `left`.
    pub fn charge(&mut self, chosen: Vertex, left: Vertex, price: i64) {
        if chosen != left && price > 0 {
            for (from, to, capacity) in [(chosen, left, price), (left, chosen, 0)] {
                let previous = self.latest[from].replace(self.edges.len());
                self.edges.push(Edge { to, capacity, previous });
            }
        }
    }

    /// The fewest vertices that a cheapest split chooses, by the method of Edmonds and Karp, unless
    /// that takes more than `paths` searches.
    pub fn split(mut self, paths: usize) -> Option<impl Fn(Vertex) -> bool> {
        let mut reached_by: SecondaryMap<Vertex, Option<usize>> = sized(self.latest.len());
        let mut reached = vec![Self::IN];
        for _ in 0..paths {
            reached.drain(1..).for_each(|vertex| reached_by[vertex] = None);
            let mut next = 0;
            while let Some(&vertex) = reached.get(next).filter(|_| reached_by[Self::OUT].is_none()) {
                next += 1;
                for index in std::iter::successors(self.latest[vertex], |&index| self.edges[index].previous) {
                    let Edge { to, capacity, .. } = self.edges[index];
                    if capacity > 0 && to != Self::IN && reached_by[to].is_none() {
                        reached_by[to] = Some(index);
                        reached.push(to);
                    }
                }
            }
            let path: Vec<usize> =
                std::iter::successors(reached_by[Self::OUT], |&index| reached_by[self.edges[index ^ 1].to])
                    .collect();
            let Some(flow) = path.iter().map(|&index| self.edges[index].capacity).min() else {
                return Some(move |vertex: Vertex| reached_by[vertex].is_some());
            };
            for index in path {
                self.edges[index].capacity -= flow;
                self.edges[index ^ 1].capacity += flow;
            }
        }
        None
    }
}

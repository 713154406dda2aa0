//! Reads each `extractvalue` from where its field was put.
//!
//! ```text
//! %a = insertvalue { i8, [2 x i32] } %g, [2 x i32] %pair, 1
//! %b = insertvalue { i8, [2 x i32] } %a, i8 7, 0
//! %p = extractvalue { i8, [2 x i32] } %b, 1
//! %x = extractvalue [2 x i32] %p, 0           ; becomes extractvalue [2 x i32] %pair, 0
//! ```
//!
//! Fields are copied whole, poison and all, so each step is an equality.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::dead_code;
use crate::ir::{Cfg, Function, Op, Path, Value};

/// The function with its extracts shortened, if any can be.
pub(super) fn fold(function: &Function, cfg: &Cfg) -> Option<Function> {
    let extracts: Vec<Value> =
        cfg.insts(function).filter(|&inst| matches!(function[inst].op, Op::ExtractValue(_))).collect();
    if extracts.is_empty() {
        return None;
    }
    let chains = Chains::new(function, cfg);
    let mut folded = function.clone();
    let mut replacements = SecondaryMap::new();
    let mut changed = false;
    for extract in extracts {
        let (container, path) = chains.locate(&folded, &replacements, extract);
        let data = &folded[extract];
        if container == data.args[0] && !matches!(folded[container].op, Op::Const(_)) {
            continue;
        }
        changed = true;
        if path.is_empty() {
            replacements[extract] = Some(container);
        } else if let Some((lanes, field)) =
            folded.constant(container).zip(folded[container].ty.lanes_at(&path))
        {
            let constant = lanes[field].iter().copied().collect();
            replacements[extract] = Some(folded.add_constant(data.ty, constant));
        } else {
            let data = &mut folded[extract];
            data.args[0] = container;
            data.op = Op::ExtractValue(path);
            data.origin = data.origin.derived();
        }
    }
    changed.then(|| {
        folded.replace_operands(&replacements);
        dead_code::remove(&mut folded);
        folded
    })
}

/// The `insertvalue`s, cut into chains in which each updates the one before, and indexed by
/// position. An extract then skips any number of unrelated inserts in one look-up.
#[derive(Default)]
struct Chains {
    /// For each insert: the first insert of its chain, and how many come before it there.
    links: FxHashMap<Value, (Value, u32)>,
    /// The inserts of a chain that write at or under a position, in order.
    writes: FxHashMap<(Value, Path, Extent), Vec<(u32, Value)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extent {
    Whole,
    Part,
}

impl Chains {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let inserts = cfg.insts(function).filter_map(|inst| match &function[inst].op {
            Op::InsertValue(path) => Some((inst, function[inst].args[0], path)),
            _ => None,
        });
        // Where inserts branch, the chain follows the largest branch, so a walk meets few chains.
        let mut sizes = SecondaryMap::<Value, u32>::with_default(1);
        let mut heirs = SecondaryMap::<Value, Option<Value>>::new();
        for (insert, container, _) in inserts.clone().rev() {
            sizes[container] += sizes[insert];
            if heirs[container].is_none_or(|heir| sizes[heir] < sizes[insert]) {
                heirs[container] = Some(insert);
            }
        }
        let mut chains = Self::default();
        for (insert, container, path) in inserts {
            let link = chains.links.get(&container).filter(|_| heirs[container] == Some(insert));
            let (first, depth) = link.map_or((insert, 0), |&(first, depth)| (first, depth + 1));
            chains.links.insert(insert, (first, depth));
            for length in 1..=path.len() {
                let extent = if length == path.len() { Extent::Whole } else { Extent::Part };
                chains
                    .writes
                    .entry((first, path[..length].into(), extent))
                    .or_default()
                    .push((depth, insert));
            }
        }
        chains
    }

    /// The last container that the field of `extract` can be followed to, and its position there.
    fn locate(
        &self,
        function: &Function,
        replacements: &SecondaryMap<Value, Option<Value>>,
        extract: Value,
    ) -> (Value, Path) {
        let (mut container, mut path) = (extract, Path::new());
        loop {
            container = replacements[container].unwrap_or(container);
            let data = &function[container];
            match &data.op {
                Op::ExtractValue(outer) if container == extract || !path.is_empty() => {
                    path.insert_from_slice(0, outer);
                    container = data.args[0];
                }
                Op::InsertValue(_) if !path.is_empty() => {
                    let (first, depth) = self.links[&container];
                    let whole = (1..=path.len()).map(|length| (length, Extent::Whole));
                    let overlaps =
                        whole.chain([(path.len(), Extent::Part)]).filter_map(|(length, extent)| {
                            let writes = self.writes.get(&(first, path[..length].into(), extent))?;
                            let latest = writes[..writes.partition_point(|write| write.0 <= depth)].last()?;
                            Some((*latest, length, extent))
                        });
                    match overlaps.max_by_key(|overlap| overlap.0) {
                        None => container = function[first].args[0],
                        Some(((_, insert), _, Extent::Part)) => return (insert, path),
                        Some(((_, insert), length, Extent::Whole)) => {
                            path.drain(..length);
                            container = function[insert].args[1];
                        }
                    }
                }
                _ => return (container, path),
            }
        }
    }
}

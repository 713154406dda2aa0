//! Finds the functions that are to be compared: a rewrite's two halves, or namesakes in two files.

use rustc_hash::FxHashMap;

use super::input::Selection;
use crate::ir::Function;
use crate::text::Module;

/// Each `@src…` of `module` with the `@tgt…` of the same suffix, if either is selected.
pub fn rewrites<'m>(module: &'m Module, selection: &Selection) -> Vec<(&'m Function, &'m Function)> {
    let with_prefix =
        |prefix| module.functions.iter().filter_map(move |it| Some((it.name.strip_prefix(prefix)?, it)));
    let targets: FxHashMap<_, _> = with_prefix("tgt").collect();
    with_prefix("src")
        .filter_map(|(suffix, source)| Some((source, *targets.get(suffix)?)))
        .filter(|(source, target)| selection.includes(source) || selection.includes(target))
        .collect()
}

/// Each of `functions` with the function of its name in `other`, if there is one.
pub fn namesakes<'m>(
    functions: &[&'m Function],
    other: &'m Module,
) -> Vec<(&'m Function, Option<&'m Function>)> {
    let by_name: FxHashMap<_, _> = other.functions.iter().map(|it| (&it.name, it)).collect();
    functions.iter().map(|&function| (function, by_name.get(&function.name).copied())).collect()
}

//! Makes vector functions, examines what an optimiser does to them, and reduces those that show a fault.
//!
//! Nothing here starts a process or touches a file. `lanefold fuzz` adds that, so that a crash is
//! only a finding.

mod choices;
mod edit;
mod exhaustive;
mod fault;
mod generate;
mod oracle;
mod reduce;

pub use choices::Choices;
pub use edit::detached;
pub use exhaustive::exhaustive;
pub use fault::{Fault, Kind};
pub use generate::{generate, mutate};
pub use oracle::{Audit, audit, audit_rival, read};
pub use reduce::reduce;

use crate::combine::Options;
use crate::ir::Function;
use crate::target::Target;
use crate::{check, text};

/// Audits the function that `bytes` spell. This is the entry point for libFuzzer and its kind.
pub fn audit_bytes(bytes: &[u8]) -> Result<(), Fault> {
    let mut choices = Choices::from_bytes(bytes);
    let target = choices.pick(&Target::ALL);
    let function = generate("src", &mut choices);
    audit(&function, &Options::new(target), &check::Options::default()).map(drop)
}

/// A module of `source` as `@src` and `target` as `@tgt`.
pub fn print_pair(source: &Function, target: &Function) -> String {
    text::print_functions(&[&renamed(source, "src"), &renamed(target, "tgt")])
}

/// A copy of `function` under another name.
pub fn renamed(function: &Function, name: &str) -> Function {
    let mut copy = Function { name: name.into(), ..function.clone() };
    copy.mark_edited();
    copy
}

//! The symbolic tier.

use super::program::Program;

/// Whether `target` is known to refine `source`. So far, only exhaustive testing shows that.
pub(super) fn proves(_source: &Program, _target: &Program) -> bool {
    false
}

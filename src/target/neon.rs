//! The byte moves that Cranelift emits for AArch64.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use super::Cost;
use super::instruction::{BYTES, Instruction, Opcode, Repertoire, inserts, interleaves, rotates, zero_fills};
use super::problem::{Problem, blend, lookup};

/// A two-register `tbl`. Its mask is loaded anew each time, and its operands must be copied to
/// two fixed registers.
const TABLE_OF_TWO: Cost = Cost(22);

static FIXED: LazyLock<Repertoire> = LazyLock::new(|| {
    let dups = [8, 4, 2, 1]
        .into_iter()
        .flat_map(|size| (0..BYTES / size).map(move |from| Instruction::shuffle(size, |_| from)));
    let unzips_and_transposes = [4, 2, 1].into_iter().flat_map(|size| {
        [0, 1].into_iter().flat_map(move |odd| {
            let uzp = Instruction::shuffle(size, |lane| 2 * lane + odd);
            let trn = Instruction::shuffle(size, |lane| lane / 2 * 2 + odd + lane % 2 * (BYTES / size));
            [uzp, trn]
        })
    });
    let reversals = [(4, 8), (2, 8), (2, 4), (1, 8), (1, 4), (1, 2)]
        .map(|(size, group)| Instruction::shuffle(size, |lane| lane ^ (group / size - 1)));
    let merges = interleaves().chain(unzips_and_transposes).chain(rotates());
    Repertoire::new(
        dups.chain(reversals).chain(merges).chain(inserts(8)).chain(inserts(4)).chain(zero_fills()),
    )
});

/// Offers each instruction that might end the best sequence for `problem`.
pub(super) fn candidates(
    problem: &Problem,
    offer: &mut impl FnMut(Instruction) -> ControlFlow<()>,
) -> ControlFlow<()> {
    FIXED.for_lanes(problem.grain).iter().copied().try_for_each(&mut *offer)?;
    offer(lookup(problem.gather(|_, byte| byte.offset())))?;
    for second in problem.partitions() {
        offer(blend(Opcode::Select, second, Cost::UNIT + Cost::CONSTANT))?;
        problem.any_shuffle(second, TABLE_OF_TWO).into_iter().try_for_each(&mut *offer)?;
        offer(blend(Opcode::Or, second, Cost::UNIT))?;
    }
    ControlFlow::Continue(())
}

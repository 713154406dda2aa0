//! The byte moves that Cranelift emits for x86-64 with SSE4.1.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use super::Cost;
use super::goal::{Byte, Positions};
use super::instruction::{BYTES, Instruction, Opcode, Repertoire, inserts, interleaves, rotates, zero_fills};
use super::problem::{Problem, blend, lookup};

/// Two `pshufb` with their masks, and a `por`.
const ANY_SHUFFLE: Cost = Cost(32);

/// `pblendvb` with its mask, which must be in `xmm0`. Most Intel cores run it as two operations.
const BYTE_BLEND: Cost = Cost(16);

static FIXED: LazyLock<Repertoire> = LazyLock::new(|| {
    let packs = [2, 1]
        .map(|size| Instruction::new(Opcode::Narrow { width: 16 * size as u8 }, size, |lane| Some(2 * lane)));
    Repertoire::new(interleaves().chain(rotates()).chain(inserts(4)).chain(zero_fills()).chain(packs))
});

/// Offers each instruction that might end the best sequence for `problem`.
///
/// `pshufd` comes first, since it alone leaves its operand intact without AVX. Interleaves come
/// before `shufps`, since the lanes that they move in passing are those that a transpose needs next.
pub(super) fn candidates(
    problem: &Problem,
    offer: &mut impl FnMut(Instruction) -> ControlFlow<()>,
) -> ControlFlow<()> {
    offer(permute(problem, Byte::offset))?;
    FIXED.for_lanes(problem.grain).iter().copied().try_for_each(&mut *offer)?;
    problem.partitions().filter_map(|second| pblendw(problem, second)).try_for_each(&mut *offer)?;
    if problem.grain >= 4 {
        offer(shufps(problem))?;
    }
    if problem.rank.registers == 2 {
        for place in placements(problem) {
            offer(permute(problem, |byte| place[byte.register()][byte.offset()].into()))?;
        }
    }
    for second in problem.partitions() {
        problem.any_shuffle(second, ANY_SHUFFLE).into_iter().try_for_each(&mut *offer)?;
        offer(blend(Opcode::Or, second, Cost::UNIT))?;
        offer(blend(Opcode::Select, second, BYTE_BLEND))?;
    }
    ControlFlow::Continue(())
}

/// The cheapest instruction that finds each byte in one register, at the offset that `place` gives.
fn permute(problem: &Problem, place: impl Fn(Byte) -> usize) -> Instruction {
    let bytes = problem.gather(|_, byte| place(byte));
    if problem.goal.has_zeros() {
        return lookup(bytes);
    }
    let fits =
        |instruction: &Instruction| problem.goal.reads().all(|(at, _)| instruction.bytes[at] == bytes[at]);
    let by_lanes = |size: usize| {
        let mut lanes: [usize; BYTES] = std::array::from_fn(|lane| lane);
        problem.goal.reads().for_each(|(at, _)| lanes[at / size] = usize::from(bytes[at]) / size);
        Some(Instruction::shuffle(size, |lane| lanes[lane])).filter(fits)
    };
    // `pshuflw` and `pshufhw` move words within one half, and leave the other half alone.
    let within_one_half = |instruction: &Instruction| {
        let stays = |half: usize| {
            (0..BYTES).all(|at| match usize::from(instruction.bytes[at]) {
                from if at / 8 == half => from / 8 == half,
                from => from == at,
            })
        };
        stays(0) || stays(1)
    };
    let pshufb = Instruction::with_constant(Opcode::Shuffle, bytes);
    by_lanes(4).or_else(|| by_lanes(2).filter(within_one_half)).unwrap_or(pshufb)
}

/// A blend of whole words that takes `second` from `b`.
fn pblendw(problem: &Problem, second: Positions) -> Option<Instruction> {
    // Either byte of a word takes the other with it.
    let words = (second.0 | second.0 >> 1) & 0x5555;
    let words = Positions(words | words << 1);
    let wanted = problem.goal.positions(|byte| byte != Byte::ANY);
    (words.0 & wanted.0 == second.0).then(|| blend(Opcode::Shuffle, words, Cost::UNIT))
}

/// The low two lanes from `a` and the high two from `b`. A pair from one register is read where it
/// is; any other is expected where a first `shufps` can put it.
fn shufps(problem: &Problem) -> Instruction {
    let lanes = [0, 1, 2, 3].map(|index| problem.goal.lane(4, index).unwrap_or(Byte::ANY));
    Instruction::shuffle(4, |index| {
        let (lane, other) = (lanes[index], lanes[index ^ 1]);
        let alone = lane.is_read() && (other == Byte::ANY || other.register() == lane.register());
        index / 2 * 4 + if alone { lane.offset() / 4 } else { index % 2 * 2 }
    })
}

/// For each of two registers, the offset to which each of its bytes is moved.
type Placement = [[u8; BYTES]; 2];

/// Ways to bring all the wanted bytes of two registers into one, in whatever order is cheap.
fn placements(problem: &Problem) -> Vec<Placement> {
    let mut wanted = [0u16; 2];
    problem.goal.reads().for_each(|(_, byte)| wanted[byte.register()] |= 1 << byte.offset());
    let dwords = |register: usize| (0..4).filter(move |dword| wanted[register] >> (4 * dword) & 0xf != 0);
    let move_dword = |place: &mut [u8; BYTES], from: usize, to: usize| {
        (0..4).for_each(|within| place[4 * from + within] = (4 * to + within) as u8);
    };

    // One `shufps` takes two dwords of each.
    if dwords(0).count() <= 2 && dwords(1).count() <= 2 {
        let mut place = Placement::default();
        for (register, place) in place.iter_mut().enumerate() {
            dwords(register).zip(2 * register..).for_each(|(from, to)| move_dword(place, from, to));
        }
        return vec![place];
    }

    let mut found = Vec::new();
    for (a, b) in [(0, 1), (1, 0)] {
        // One interleave or rotate passes them all on.
        let needed = u32::from(wanted[a]) | u32::from(wanted[b]) << BYTES;
        let passes_all = |merge: &&Instruction| {
            merge.opcode == Opcode::Shuffle
                && merge.bytes.iter().fold(needed, |missing, from| missing & !(1 << from)) == 0
        };
        for merge in FIXED.for_lanes(problem.grain).iter().filter(passes_all) {
            let mut place = Placement::default();
            for (at, from) in (0..).zip(merge.bytes.map(usize::from)) {
                place[[a, b][from / BYTES]][from % BYTES] = at;
            }
            found.push(place);
        }

        // A `pshufd` moves the dwords of one into the gaps of the other, for a blend.
        let mut place = [std::array::from_fn(|at| at as u8); 2];
        let mut free: Vec<usize> = (0..4).collect();
        let mut movers: Vec<usize> = dwords(b).collect();
        let nibble = |register: usize, dword: usize| wanted[register] >> (4 * dword) & 0xf;
        movers.sort_by_key(|&from| std::cmp::Reverse(nibble(b, from).count_ones()));
        let placed = movers.into_iter().all(|from| {
            let gaps = free.iter().copied().filter(|&to| nibble(a, to) & nibble(b, from) == 0);
            let Some(to) = gaps.max_by_key(|&to| nibble(a, to).count_ones()) else { return false };
            free.retain(|&dword| dword != to);
            move_dword(&mut place[b], from, to);
            true
        });
        if placed {
            found.push(place);
        }
    }
    found
}

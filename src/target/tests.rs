//! Runs plans on bytes, by each opcode's own meaning, and compares the outcome with the mask.

use super::{Cost, Instruction, Opcode, Pick, Plan, Step, Target};

const TARGETS: [Target; 2] = [Target::X86_64V2, Target::Aarch64];

type Register = [u8; 16];

fn lanes(register: Register, width: u8) -> Vec<u128> {
    let lane = |bytes: &[u8]| bytes.iter().rev().fold(0, |lane, &byte| lane << 8 | u128::from(byte));
    register.chunks(usize::from(width / 8)).map(lane).collect()
}

fn register(lanes: impl IntoIterator<Item = u128>, width: u8) -> Register {
    let mut bytes =
        lanes.into_iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(usize::from(width / 8)));
    std::array::from_fn(|_| bytes.next().unwrap())
}

fn execute(instruction: Instruction, a: Register, b: Register) -> Register {
    let mask = instruction.mask();
    match instruction.opcode {
        Opcode::Shuffle => instruction.bytes.map(|from| [a, b].as_flattened()[usize::from(from)]),
        Opcode::Lookup => instruction.bytes.map(|from| if from >= 0x80 { 0 } else { a[usize::from(from)] }),
        Opcode::Select => std::array::from_fn(|at| a[at] & mask[at] | b[at] & !mask[at]),
        Opcode::And => std::array::from_fn(|at| a[at] & mask[at]),
        Opcode::Or => std::array::from_fn(|at| a[at] | b[at]),
        Opcode::ShiftLeft { width, bits } => register(lanes(a, width).iter().map(|lane| lane << bits), width),
        Opcode::ShiftRight { width, bits } => {
            register(lanes(a, width).iter().map(|lane| lane >> bits), width)
        }
        Opcode::Widen { width } => register(lanes(a, width), 2 * width),
        Opcode::Narrow { width } => {
            let saturate =
                |lane: u128| if lane >> (width - 1) == 1 { 0 } else { lane.min((1 << (width / 2)) - 1) };
            register([a, b].into_iter().flat_map(|half| lanes(half, width)).map(saturate), width / 2)
        }
        Opcode::Insert { width, lane } => {
            let mut result = lanes(a, width);
            result[usize::from(lane)] = lanes(b, width)[0];
            register(result, width)
        }
    }
}

/// Plans the mask, checks the plan on random bytes, and returns it.
fn checked(target: Target, width: u8, picks: &[Pick]) -> Plan {
    let input = |source: u32, register: u32| {
        fastrand::Rng::with_seed(u64::from(source) << 32 | u64::from(register)).u128(..).to_le_bytes()
    };
    let plan = target.plan_shuffle(width.into(), picks);
    let mut made: Vec<Register> = Vec::new();
    for &step in &plan.steps {
        made.push(match step {
            Step::Source { source, register } => input(source, register),
            Step::Zero => [0; 16],
            Step::Apply(instruction, [a, b]) => execute(instruction, made[a], made[b]),
        });
    }
    let count = 128 / usize::from(width);
    for (index, &pick) in picks.iter().enumerate() {
        let wanted = match pick {
            Pick::Any => continue,
            Pick::Zero => 0,
            Pick::Lane { source, lane } => {
                lanes(input(source, lane / count as u32), width)[lane as usize % count]
            }
        };
        let found = plan.results[index / count].map(|step| lanes(made[step], width)[index % count]);
        assert_eq!(found, Some(wanted), "lane {index} of {picks:?} on {target}: {plan:?}");
    }
    assert_eq!(plan.cost(), target.shuffle_cost(width.into(), picks));
    plan
}

/// Lanes of one long source. Its registers are as good as separate sources.
fn mask(lanes: impl IntoIterator<Item = u32>) -> Vec<Pick> {
    lanes.into_iter().map(|lane| Pick::Lane { source: 0, lane }).collect()
}

fn instructions(target: Target, width: u8, picks: &[Pick]) -> usize {
    checked(target, width, picks).steps.iter().filter(|step| matches!(step, Step::Apply(..))).count()
}

#[test]
fn every_mask_of_four_lanes_takes_two_instructions_at_most() {
    for code in 0..8u32.pow(4) {
        let picks = mask((0..4).map(|index| code >> (3 * index) & 7));
        assert!(checked(Target::X86_64V2, 32, &picks).cost() <= Cost::UNIT * 2, "{picks:?}");
        assert!(instructions(Target::Aarch64, 32, &picks) <= 2, "{picks:?}");
    }
}

#[test]
fn random_masks_with_zeros_poison_and_many_sources_are_carried_out() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..400 {
        let width = 8u8 << random.u8(0..5);
        let count = 128 / u32::from(width);
        let (sources, lanes, blanks) = (random.u32(1..=4), count * random.u32(1..=3), random.u32(0..5));
        let picks: Vec<Pick> = (0..random.u32(1..=3 * count))
            .map(|_| match random.u32(0..8) {
                roll if roll >= blanks => {
                    Pick::Lane { source: random.u32(..sources), lane: random.u32(..lanes) }
                }
                1 => Pick::Zero,
                _ => Pick::Any,
            })
            .collect();
        for target in TARGETS {
            checked(target, width, &picks);
        }
    }
}

#[test]
fn a_transpose_shares_its_steps() {
    for target in TARGETS {
        for width in [64, 32, 16, 8] {
            let side = 128 / u32::from(width);
            let picks = mask((0..side * side).map(|index| index % side * side + index / side));
            assert_eq!(
                instructions(target, width, &picks),
                (side * side.ilog2()) as usize,
                "{width} on {target}"
            );
        }
    }
}

#[test]
fn lanes_in_place_and_poison_are_free() {
    for target in TARGETS {
        assert_eq!(checked(target, 32, &mask(4..12)).cost(), Cost::FREE);
        assert_eq!(checked(target, 8, &[Pick::Any; 20]).results, [None, None]);
    }
}

#[test]
fn shifts_extends_rotates_and_wide_lanes_need_no_constant() {
    let zero_between = |lanes: Vec<Pick>| lanes.into_iter().flat_map(|pick| [pick, Pick::Zero]).collect();
    let masks: [Vec<Pick>; 4] = [
        zero_between(mask(0..8)),
        zero_between(mask((1..16).step_by(2))),
        mask((3..16).chain(0..3)),
        mask((4..8).chain(0..4).chain(12..16).chain(8..12)),
    ];
    for target in TARGETS {
        for picks in &masks {
            assert_eq!(checked(target, 8, picks).cost(), Cost::UNIT, "{picks:?} on {target}");
        }
    }
}

#[test]
fn odd_bytes_are_shifted_and_packed() {
    assert_eq!(checked(Target::X86_64V2, 8, &mask((1..32).step_by(2))).cost(), Cost::UNIT * 3);
}

#[test]
fn names_are_read_back() {
    for target in Target::ALL {
        assert_eq!(target.to_string().parse(), Ok(target));
    }
    assert_eq!("native".parse(), Ok(Target::host()));
    assert!("sparc".parse::<Target>().is_err());
}

//! Measures the planned shuffle sequences on this machine, and reports where the cost table ranks
//! two of them wrongly. Run it with `cargo bench --bench cost_table`.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::Write;
use std::process::Command;

use lanefold::ir::{Builder, Function, Scalar, Type, Value};
use lanefold::target::{Cost, Pick, Target};
use lanefold::text;
use lanefold::timing::{Effort, Subject, Timer};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The pairs of vectors that a kernel works on, and how often it shuffles each. So many shuffles hide the
/// loads and stores around them.
const PAIRS: usize = 5;
const ROUNDS: usize = 4;

/// A cheaper sequence is ranked wrongly if it takes this many times as long as a dearer one.
const TOLERANCE: f64 = 1.15;

/// A mask on two registers, or with `zeros` on one register and a vector of zeros.
struct Case {
    lane: Scalar,
    mask: Vec<u32>,
    zeros: bool,
}

struct Measured {
    sequence: String,
    cost: Cost,
    cycles: f64,
}

fn main() -> Result<()> {
    let mut timer = Timer::new(Effort::Precise)?;
    let mut rows = Vec::new();
    for (sequence, case) in one_case_for_each_sequence()? {
        let figure = timer.throughput(&Subject::new(&case.kernel(), None)?)?.before;
        rows.push(Measured { sequence, cost: case.cost(), cycles: figure.cycles / (PAIRS * ROUNDS) as f64 });
    }
    rows.sort_by_key(|row| row.cost);

    println!("{}, by {}. Each figure includes two adds.\n", Target::host(), timer.method());
    println!("{:>5}  {:>6}  sequence", "cost", "cycles");
    for row in &rows {
        println!("{:>5.2}  {:>6.2}  {}", row.cost, row.cycles, row.sequence);
    }
    report_misranked(&rows);
    Ok(())
}

fn report_misranked(rows: &[Measured]) {
    let pairs = rows.iter().flat_map(|cheap| rows.iter().map(move |dear| (cheap, dear)));
    let ranked: Vec<_> = pairs.filter(|(cheap, dear)| cheap.cost < dear.cost).collect();
    let wrong: Vec<_> =
        ranked.iter().filter(|(cheap, dear)| cheap.cycles > TOLERANCE * dear.cycles).collect();
    println!("\nThe table ranks {} of {} pairs wrongly.", wrong.len(), ranked.len());
    for (cheap, dear) in wrong {
        let ratio = cheap.cycles / dear.cycles;
        println!(
            "  `{}` costs less than `{}`, but takes {ratio:.2} times as long",
            cheap.sequence, dear.sequence
        );
    }
}

/// Draws masks of many kinds, and keeps the first that compiles to each list of instructions.
fn one_case_for_each_sequence() -> Result<BTreeMap<String, Case>> {
    let mut random = fastrand::Rng::with_seed(1);
    let cases: Vec<Case> = (0..4000).map(|_| Case::random(&mut random)).collect();
    let functions: Vec<Function> = cases.iter().enumerate().map(|(index, case)| case.alone(index)).collect();
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(text::print_functions(&functions.iter().collect::<Vec<_>>()).as_bytes())?;
    let mut emit = Command::new(env!("CARGO_BIN_EXE_lanefold"));
    let assembly =
        emit.args(["emit", "--as", "asm", "--no-fold", "--target", "native"]).arg(file.path()).output()?;

    let mut distinct = BTreeMap::new();
    for (listing, case) in String::from_utf8(assembly.stdout)?.split("\n\n").zip(cases) {
        let mnemonics =
            listing.lines().filter_map(|line| line.split_once(":  ")?.1.split_whitespace().next());
        let is_bookkeeping =
            |name: &&str| ["mov", "vmov", "push", "pop", "ret", "."].iter().any(|it| name.starts_with(it));
        let sequence = mnemonics.filter(|name| !is_bookkeeping(name)).collect::<Vec<_>>().join(" ");
        if case.cost() >= Cost::UNIT {
            distinct.entry(sequence).or_insert(case);
        }
    }
    Ok(distinct)
}

impl Case {
    /// Regular masks reach the special instructions, and irregular ones the general.
    fn random(random: &mut fastrand::Rng) -> Self {
        let lane = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64][random.usize(..4)];
        let count = 128 / lane.bits();
        let (kind, start, pool) = (random.u8(..6), random.u32(..count), count << random.u32(..2));
        let pick = |at: u32| match kind {
            // A rotate, an unzip, an interleave and a blend.
            0 => (start + at) % pool,
            1 => (start % 2 + 2 * at) % pool,
            2 => start / (count / 2) * (count / 2) + at / 2 + at % 2 * count,
            3 => at + count * random.u32(..2),
            _ => random.u32(..pool),
        };
        Self { lane, mask: (0..count).map(pick).collect(), zeros: random.u8(..4) == 0 }
    }

    fn cost(&self) -> Cost {
        let count = self.mask.len() as u32;
        let pick = |&from: &u32| match from / count {
            1 if self.zeros => Pick::Zero,
            source => Pick::Lane { source, lane: from % count },
        };
        Target::host().shuffle_cost(self.lane.bits(), &self.mask.iter().map(pick).collect::<Vec<_>>())
    }

    fn shuffle(&self, b: &mut Builder, first: Value, second: Value) -> Value {
        let ty = b.ty(first);
        let second = if self.zeros { b.splat(ty, 0) } else { second };
        b.shuffle(first, second, self.mask.iter().copied())
    }

    fn alone(&self, index: usize) -> Function {
        let ty = self.lane.by(self.mask.len() as u32);
        let mut function = Function::new(&format!("case{index}"), &[ty; 2], ty);
        let mut b = Builder::new(&mut function);
        let [first, second] = b.params();
        let result = self.shuffle(&mut b, first, second);
        b.ret(result);
        function
    }

    /// Many such shuffles. The adds give each its own operands, so that no two share a step.
    fn kernel(&self) -> Function {
        let types = [self.lane.by(self.mask.len() as u32); 2 * PAIRS];
        let mut function = Function::new("kernel", &types, Type::structure(types));
        let mut b = Builder::new(&mut function);
        let mut vectors: [Value; 2 * PAIRS] = b.params();
        for _ in 0..ROUNDS {
            for pair in vectors.chunks_mut(2) {
                let shuffled = self.shuffle(&mut b, pair[0], pair[1]);
                pair.iter_mut().for_each(|vector| *vector = b.add(*vector, shuffled));
            }
        }
        let result = b.structure(&vectors);
        b.ret(result);
        function
    }
}

//! The folder of findings, with one file for each fault.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::Args;
use super::judge::Failing;
use super::judgement::Setting;
use crate::fuzz::{self, Fault, Kind};
use crate::ir::{Function, LaneOp, Op, Signature, Syntax, Value, ValueData};

/// The faults that a campaign has found, by the name of their file.
pub struct Findings<'a> {
    folder: &'a Path,
    against: Option<&'a str>,
    timeout: Duration,
    pub groups: BTreeMap<PathBuf, Group>,
}

/// Reduced findings that look like one fault.
pub struct Group {
    pub fault: Fault,
    ingredients: BTreeSet<&'static str>,
    /// How many were reduced to this.
    pub count: u64,
}

impl<'a> Findings<'a> {
    pub fn new(args: &'a Args) -> Self {
        Self {
            folder: &args.out,
            against: args.against.as_deref(),
            timeout: args.timeout,
            groups: BTreeMap::new(),
        }
    }

    /// Fails if no finding could be written to `folder`, without making that.
    pub fn try_folder(folder: &Path) -> io::Result<()> {
        let folder = std::path::absolute(folder)?;
        tempfile::tempfile_in(folder.ancestors().find(|above| above.exists()).unwrap_or(&folder)).map(drop)
    }

    /// Whether `failing` has all that it takes to be one of the known faults.
    pub fn could_explain(&self, failing: &Failing) -> bool {
        let present = ingredients(&failing.function, None, failing.fault.kind);
        self.groups
            .values()
            .any(|group| group.fault.is_like(&failing.fault) && group.ingredients.is_subset(&present))
    }

    /// Files the fault of a reduced function, or of several together, unless its group's file is
    /// shorter. Returns the path of a new group.
    pub fn add(
        &mut self,
        fault: Fault,
        function: Option<&Function>,
        setting: Setting,
        origin: &str,
    ) -> io::Result<Option<PathBuf>> {
        let ingredients = match function {
            // A crash that says where it happened is better told from others by that.
            _ if fault.is_located() => BTreeSet::new(),
            Some(function) => {
                let pair = fault.pair.as_deref().and_then(|pair| fuzz::read(pair).ok());
                ingredients(function, pair.as_ref().and_then(|pair| pair.function("tgt")), fault.kind)
            }
            None => BTreeSet::from(["batch"]),
        };
        // A stray write shows only by luck, which stops its reduction early.
        let covers = |group: &Group| {
            fault.kind == Kind::Crash
                && group.fault.is_like(&fault)
                && (function.is_none() || group.ingredients.is_subset(&ingredients))
        };
        let path = self
            .groups
            .iter()
            .find(|(_, group)| covers(group))
            .map_or_else(|| self.path(&fault, &ingredients), |(path, _)| path.clone());
        let module =
            fault.pair.clone().or_else(|| function.map(|function| fuzz::print_pair(function, function)));
        let text = self.describe(&fault, setting, origin, &path) + &module.unwrap_or_default();
        let code =
            |text: &str| text.lines().filter(|line| !line.starts_with(';')).map(str::len).sum::<usize>();
        if !fs::read_to_string(&path).is_ok_and(|old| code(&old) <= code(&text)) {
            fs::create_dir_all(self.folder)?;
            tempfile::Builder::new().make_in(self.folder, |draft| fs::write(draft, &text))?.persist(&path)?;
        }
        let group = self.groups.entry(path.clone()).or_insert(Group { fault, ingredients, count: 0 });
        group.count += 1;
        Ok((group.count == 1).then_some(path))
    }

    fn path(&self, fault: &Fault, ingredients: &BTreeSet<&str>) -> PathBuf {
        let words: Vec<&str> =
            [fault.kind.name()].into_iter().chain(ingredients.iter().copied().take(6)).collect();
        let digest = rustc_hash::FxBuildHasher.hash_one((&fault.cause, ingredients, self.against)) as u16;
        self.folder.join(format!("{}-{digest:04x}.ll", words.join("-")))
    }

    /// The comments that head a finding, the last of which are expectations for the test runner.
    fn describe(&self, fault: &Fault, setting: Setting, origin: &str, path: &Path) -> String {
        let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let mut replay = format!("lanefold fuzz --replay {}", quoted(&path.to_string_lossy()));
        replay.extend(self.against.map(|command| format!(" --against {}", quoted(command))));
        replay
            .extend((fault.kind == Kind::Hang).then(|| format!(" --timeout {}", self.timeout.as_secs_f64())));
        let mut text = format!("; Fault: {fault}\n");
        let story = format!("{}\nFound in {origin}. To see it again:\n{replay}", fault.detail);
        story.split(['\n', '\r']).for_each(|line| _ = writeln!(text, ";   {line}"));
        if self.against.is_none() {
            _ = writeln!(text, "; target: {}\n; passes: {}", setting.target(), setting.passes());
        }
        if fault.kind == Kind::Wrong {
            text.push_str("; verdict: wrong\n");
        }
        text + "\n"
    }
}

/// The kinds of instruction in a function, coarse enough that most forms of a fault have the same.
/// Those that a wrong `result` has kept are only the fault's surroundings.
fn ingredients(function: &Function, result: Option<&Function>, fault: Kind) -> BTreeSet<&'static str> {
    let kind = |op: &Op| match *op {
        // Folds treat operations alike, but each is lowered in its own way.
        Op::Lanewise(op) if fault == Kind::Lowering => Some(op.name()),
        Op::Intrinsic(intrinsic) if fault == Kind::Lowering => Some(intrinsic.name.as_str()),
        Op::Lanewise(op) => Some(match (op.signature(), op.syntax()) {
            (Signature::CompareInt | Signature::CompareFloat, _) => "compare",
            (_, Syntax::Intrinsic) => "call",
            (_, Syntax::Cast) => "cast",
            _ if op.can_trap() => "division",
            _ if matches!(op, LaneOp::Select | LaneOp::Freeze) => op.name(),
            _ => "arithmetic",
        }),
        Op::Intrinsic(_) => Some("intrinsic"),
        Op::Bitcast => Some("bitcast"),
        Op::Shuffle(_) => Some("shuffle"),
        Op::InsertElement => Some("insert"),
        Op::ExtractElement => Some("extract"),
        Op::InsertValue(_) | Op::ExtractValue(_) => Some("aggregate"),
        Op::Reduce(_) => Some("reduce"),
        Op::Load(_) => Some("load"),
        Op::Store(_) => Some("store"),
        Op::Phi(_) => Some("phi"),
        _ => None,
    };
    let copies = |within: &Function, data: &ValueData| {
        within
            .insts()
            .filter(|&inst| {
                (&within[inst].op, within[inst].ty, within[inst].flags) == (&data.op, data.ty, data.flags)
            })
            .count()
    };
    let is_kept = |data: &ValueData| {
        fault == Kind::Wrong && result.is_some_and(|result| copies(result, data) >= copies(function, data))
    };
    let all = || function.insts().map(|inst| &function[inst]);
    let changes_any = !all().all(is_kept);
    let kinds = all().filter(|data| !(changes_any && is_kept(data))).filter_map(|data| kind(&data.op));
    kinds.chain(all().flat_map(|data| hazards(function, data))).collect()
}

/// What an instruction has that reduction would have taken away, had the fault not needed it.
fn hazards(function: &Function, data: &ValueData) -> impl Iterator<Item = &'static str> {
    let has_undef = |&arg: &Value| function.has_undef(arg);
    [("flags", !data.flags.is_empty()), ("undef", data.args.iter().any(has_undef))]
        .into_iter()
        .filter_map(|(name, is_there)| is_there.then_some(name))
}

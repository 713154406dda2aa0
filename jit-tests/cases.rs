//! Runs every `.ll` file under `jit-tests`, so that a new case is a new file.
//!
//! Each function is folded, verified, printed and read again, checked against its original with
//! the hardware included, and folded once more. Comments before its `define` may ask for more:
//!
//! | comment | means |
//! | --- | --- |
//! | `; reachable: N lane moves` | at most N are left |
//! | `; unchanged` | no fold fires |
//! | `; has: TEXT`, `; lacks: TEXT` | the folded function has or lacks this text |
//! | `; verdict: VERDICT` | the verdict on its `@tgt` if it is a `@src`, and else on its fold |
//! | `; passes: LIST`, `; target: T` | how to fold it |
//!
//! A file with `; error: LINE:COLUMN: TEXT` anywhere must be refused with that error.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use lanefold::check::{self, Verdict};
use lanefold::fuzz::{self, Audit};
use lanefold::ir::{Function, Span};
use lanefold::target::Target;
use lanefold::{combine, text};
use libtest_mimic::{Arguments, Failed, Trial};

type Outcome = Result<(), Failed>;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("jit-tests");
    let trials = files(&root).into_iter().map(|path| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || run_file(&fs::read_to_string(path)?))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else {
        return path
            .extension()
            .is_some_and(|extension| extension == "ll")
            .then(|| path.into())
            .into_iter()
            .collect();
    };
    let mut paths: Vec<PathBuf> = entries.flat_map(|entry| files(&entry.unwrap().path())).collect();
    paths.sort();
    paths
}

/// The values of the comments in `text` that start with `key`.
fn stated<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(key)).map(str::trim)
}

fn require(holds: bool, problem: impl Display) -> Outcome {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn run_file(source: &str) -> Outcome {
    let module = match (text::parse(source), stated(source, "error:").next()) {
        (Ok(module), None) => module,
        (Ok(_), Some(expected)) => return Err(format!("was read, but should give {expected}").into()),
        (Err(error), None) => return Err(error.into()),
        (Err(error), Some(expected)) => {
            let (place, words) = expected.split_once(": ").ok_or("expected `; error: LINE:COLUMN: TEXT`")?;
            let matches =
                place == format!("{}:{}", error.line, error.column) && error.to_string().contains(words);
            return require(matches, format_args!("expected {expected}\n     got {error}"));
        }
    };
    let (mut end, mut problems) = (0, Vec::new());
    for function in &module.functions {
        let span = span(function).range();
        if let Err(problem) = run_function(&module, function, &source[end..span.start]) {
            problems.push(format!("@{}: {}", function.name, problem.message().unwrap_or_default()));
        }
        end = span.end;
    }
    require(problems.is_empty(), problems.join("\n\n"))
}

fn span(function: &Function) -> Span {
    function.source.as_ref().expect("it was read").span
}

fn run_function(module: &text::Module, function: &Function, comments: &str) -> Outcome {
    let target = stated(comments, "target:").last().map(str::parse).transpose()?;
    let mut options = combine::Options::new(target.unwrap_or(Target::for_triple(module.triple())));
    if let Some(passes) = stated(comments, "passes:").last() {
        options.passes = passes.parse()?;
    }
    let Audit { folded, verdict } =
        fuzz::audit(function, &options, &check::Options::default()).map_err(|fault| {
            format!("{fault}\n{}\n{}", fault.detail, fault.pair.as_deref().unwrap_or_default())
        })?;

    let result = folded.as_ref().unwrap_or(function);
    let reread = fuzz::read(&text::print_functions(&[result]))?;
    let printed = reread.functions[0].source.as_ref().map_or("", |source| &source.text[source.span.range()]);
    let expect =
        |holds: bool, what: &dyn Display| require(holds, format_args!("expected {what} in\n{printed}"));
    for bound in stated(comments, "reachable:") {
        expect(
            result.lane_moves() <= bound.split(' ').next().unwrap_or_default().parse()?,
            &format!("at most {bound}"),
        )?;
    }
    expect(folded.is_none() || !stated(comments, "unchanged").any(str::is_empty), &"no change")?;
    stated(comments, "has:").try_for_each(|text| expect(printed.contains(text), &format!("`{text}`")))?;
    stated(comments, "lacks:")
        .try_for_each(|text| expect(!printed.contains(text), &format!("no `{text}`")))?;

    let Some(expected) = stated(comments, "verdict:").last() else { return Ok(()) };
    let verdict = match function.name.strip_prefix("src") {
        Some(suffix) => verdict_on_pair(module, function, &format!("tgt{suffix}"))?,
        None => verdict,
    };
    require(verdict.name() == expected, format_args!("expected the verdict {expected}, got {verdict:?}"))
}

fn verdict_on_pair(module: &text::Module, source: &Function, target: &str) -> Result<Verdict, Failed> {
    let target = module.functions.iter().find(|function| function.name == target).ok_or("it has no @tgt")?;
    Ok(check::refines(source, target, &check::Options::default()).verdict)
}

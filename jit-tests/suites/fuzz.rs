//! The generator, the reducer and `lanefold fuzz`. Shell scripts stand in for faulty optimisers.

use std::collections::HashSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use lanefold::fuzz::{self, Choices};
use lanefold::ir::{self, Builder, Flags, Function, LaneOp, Op, Scalar, Type, Value};
use lanefold::text;

use crate::support::{Ran, Scratch, lanefold, tool};

fn generated(count: u64) -> impl Iterator<Item = Function> {
    (0..count).map(|number| fuzz::generate(&format!("f{number}"), &mut Choices::seeded(7, number)))
}

/// Runs `lanefold fuzz` with these arguments, and returns the text of each finding too.
fn campaign(args: &[&str], status: i32) -> (Ran, Vec<String>) {
    let scratch = Scratch::new();
    let ran = lanefold(&["fuzz", "--out"]).arg(scratch.path("out")).args(args).exits(status);
    (ran, findings(&scratch.path("out")))
}

fn findings(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
}

fn source_size(finding: &str) -> usize {
    text::parse(finding).unwrap().function("src").unwrap().insts().count()
}

#[test]
fn generated_functions_are_valid_and_use_every_operation() {
    let mut missing: HashSet<LaneOp> = LaneOp::all().collect();
    for function in generated(20_000) {
        ir::verify(&function).unwrap_or_else(|error| panic!("@{}: {error}", function.name));
        for inst in function.insts() {
            if let Op::Lanewise(op) = function[inst].op {
                missing.remove(&op);
            }
        }
    }
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_accepts_generated_functions() {
    let module = lanefold(&["fuzz", "--seed", "3", "--count", "5000", "--print"]).stdout();
    tool("opt-22", &["-passes=verify", "-disable-output"]).stdin(module).exits(0);
}

#[test]
fn any_bytes_spell_a_function() {
    let mut rng = fastrand::Rng::with_seed(1);
    let random = (0..100).map(|length| (0..4 * length).map(|_| rng.u8(..)).collect());
    for bytes in random.chain([0, 1, 255].map(|byte| vec![byte; 4096])) {
        fuzz::audit_bytes(&bytes).unwrap_or_else(|fault| panic!("{bytes:?}: {fault:#?}"));
    }
}

#[test]
fn mutants_are_valid_and_mostly_differ() {
    let print = |function: &Function| text::print_functions(&[function]);
    let differs = |(number, original): &(u64, Function)| {
        let mutant = fuzz::mutate(original, &mut Choices::seeded(1, *number));
        ir::verify(&mutant).unwrap();
        print(&mutant) != print(original)
    };
    assert!((0..).zip(generated(1000)).filter(differs).count() > 800);
}

#[test]
fn reduction_leaves_only_what_matters() {
    let has_select =
        |function: &Function| function.insts().any(|inst| function[inst].op == Op::Lanewise(LaneOp::Select));
    let branching: Vec<_> =
        generated(3000).filter(|function| function.blocks.len() > 1 && has_select(function)).collect();
    assert!(branching.len() > 10);
    for function in branching {
        let reduced = fuzz::reduce(function, |candidates| candidates.iter().position(has_select));
        assert_eq!(reduced.insts().count(), 2, "{}", text::print_functions(&[&reduced]));
    }
}

#[test]
fn a_short_campaign_finds_nothing() {
    let (ran, findings) = campaign(&["--seed", "1", "--count", "1800"], 0);
    assert!(findings.is_empty() && ran.stderr.contains("1800 functions"), "{}", ran.stderr);
}

#[test]
fn the_first_short_masks_are_lowered_rightly() {
    let (ran, _) = campaign(&["--exhaustive", "--count", "1000"], 0);
    assert!(
        ran.stderr.contains("1000 functions") && ran.stderr.contains(" 0.0% undecided"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_seed_gives_the_same_functions_on_any_number_of_threads() {
    let sent = |jobs| {
        let scratch = Scratch::new();
        let command = format!("tee {}$$", scratch.path("").display());
        campaign(&["--seed", "5", "--count", "1000", "--jobs", jobs, "--against", &command], 0);
        findings(&scratch.path("")).into_iter().collect::<HashSet<String>>()
    };
    let batches = sent("1");
    assert!(batches.len() > 3 && batches == sent("3"));
}

#[test]
fn a_wrong_rewrite_is_reduced_to_one_file_that_check_refutes() {
    let (_, findings) =
        campaign(&["--seed", "1", "--count", "300", "--against", "sed 's/= fsub/= fadd/'"], 1);
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    assert_eq!(source_size(finding), 2, "{finding}");
    assert!(finding.contains("; verdict: wrong\n") && finding.contains("--replay"), "{finding}");
    lanefold(&["check", "-"]).stdin(finding.as_str()).exits(1);
}

#[test]
fn the_culprit_of_a_crash_or_a_hang_is_found() {
    for (deed, title) in [
        ("kill -SEGV $$", "crash"),
        ("sleep 100", "hang"),
        ("echo 'SUMMARY: AddressSanitizer: heap-use-after-free A.cpp:7' >&2; exit 1", "A.cpp:7"),
        ("echo 'warning: old flag\nopt: B.cpp:9: Assertion failed' >&2; exit 0", "B.cpp:9"),
    ] {
        let scratch = Scratch::new();
        let file = scratch.write(
            "two.ll",
            "define i8 @a(i8 %x) {\n ret i8 %x\n}\n\
            define i8 @b(i8 %x) {\n %y = mul i8 %x, %x\n %z = freeze i8 %y\n ret i8 %z\n}\n",
        );
        let command = format!("ir=$(cat); case $ir in *freeze*) {deed};; esac; printf %s \"$ir\"");
        let (ran, findings) =
            campaign(&["--replay", file.to_str().unwrap(), "--timeout", "1", "--against", &command], 1);
        assert!(ran.stdout.contains(title), "{}", ran.stdout);
        assert!(
            findings.len() == 1 && findings[0].contains("freeze") && source_size(&findings[0]) == 2,
            "{findings:#?}"
        );
    }
}

#[test]
fn a_culprit_is_still_sought_when_time_is_up() {
    let command = "ir=$(cat); case $ir in *udiv*) sleep 0.05; kill -SEGV $$;; esac; printf %s \"$ir\"";
    let (_, findings) = campaign(&["--seed", "1", "--jobs", "1", "--time", "0.2", "--against", command], 1);
    assert!(findings.iter().any(|finding| finding.contains("udiv")), "{findings:#?}");
}

#[test]
fn two_commands_share_a_folder_and_each_finding_replays_as_quoted() {
    let scratch = Scratch::new();
    for command in ["sed 's/= sub /= add /'", "sed 's/= mul /= add /'"] {
        lanefold(&["fuzz", "--seed", "1", "--count", "256", "--against", command, "--out"])
            .arg(scratch.path("out"))
            .exits(1);
    }
    let findings = findings(&scratch.path("out"));
    assert!(["= sub ", "= mul "].iter().all(|op| findings.iter().any(|finding| finding.contains(op))));
    for finding in findings {
        let (_, quoted) = finding.lines().find_map(|line| line.split_once(";   lanefold")).unwrap();
        let line = format!("\"$0\" {quoted} --out \"$1\"");
        tool("sh", &["-c", &line, env!("CARGO_BIN_EXE_lanefold")]).arg(scratch.path("again")).exits(1);
    }
}

#[test]
fn a_folder_that_cannot_take_findings_is_refused_at_the_start() {
    let scratch = Scratch::new();
    let ran = lanefold(&["fuzz", "--count", "1", "--out"]).arg(scratch.write("file", "")).exits(2);
    assert!(ran.stderr.contains("cannot write findings"), "{}", ran.stderr);
}

#[test]
fn a_crash_that_needs_several_functions_is_not_lost() {
    let command = "ir=$(cat); case $ir in *@f7*) kill -SEGV $$;; esac; printf %s \"$ir\"";
    let (_, findings) = campaign(&["--seed", "1", "--count", "8", "--against", command], 1);
    assert!(findings.len() == 1 && findings[0].matches("define").count() == 8, "{findings:#?}");
}

#[test]
fn a_command_that_tests_nothing_is_an_error() {
    let picky = "grep -v '^define .* @f[0-9]' | grep -A9 'define i32 @f('";
    for (command, message) in [
        ("no-such-optimiser", "not found"),
        ("true", "printed no function"),
        (picky, "only 0 of 20 functions were tested"),
        (
            "sed 's/^define .* @f[0-9]*(/&i7, /; s/, )/)/; s/%\\([0-9]\\)/%v\\1/g; s/^\\([0-9]*\\):/v\\1:/'",
            "signature",
        ),
        ("ir=$(cat); case $ir in *@f1*) no-such-optimiser;; *) printf %s \"$ir\";; esac", "cannot run"),
        (picky, "the first refusal:\nexit status: 1"),
    ] {
        let (ran, _) = campaign(&["--seed", "1", "--count", "20", "--against", command], 2);
        assert!(ran.stderr.contains(message), "{command}: {}", ran.stderr);
    }
}

#[test]
fn an_interrupt_keeps_what_was_found() {
    ["INT", "TERM"].into_iter().for_each(interrupt);
}

#[test]
fn a_signal_to_the_whole_job_is_no_crash() {
    let (ran, found) = campaign(&["--seed", "1", "--against", "kill -TERM $PPID $$"], 2);
    assert!(found.is_empty(), "{}", ran.stderr);
}

fn interrupt(signal: &str) {
    let scratch = Scratch::new();
    let mut run =
        lanefold(&["fuzz", "--seed", "1", "--time", "600", "--against", "sed 's/= fsub/= fadd/'", "--out"])
            .arg(scratch.path("out"));
    let mut child = run.command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("wrong")));
    tool("sh", &["-c", &format!("kill -{signal} {}", child.id())]).exits(0);
    assert!(lines.any(|line| line.contains("a second")));
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(!findings(&scratch.path("out")).is_empty());
}

#[test]
fn the_builder_reports_mistakes_instead_of_panicking() {
    type Body<'a> = &'a dyn Fn(&mut Builder, Value);
    let stranger = generated(50).max_by_key(|function| function.blocks.len()).unwrap();
    let (value, block) =
        (stranger.values.keys().next_back().unwrap(), stranger.blocks.keys().next_back().unwrap());
    let mistakes: [Body; 11] = [
        &|builder, x| _ = builder.fadd(x, x),
        &|builder, x| _ = builder.add(x, value),
        &|builder, x| _ = builder.swizzle(x, [8]),
        &|builder, x| _ = builder.swizzle(x, [0; 0]),
        &|builder, x| _ = builder.broadcast(x, u32::MAX),
        &|builder, x| _ = builder.field(x, &[0]),
        &|builder, x| _ = builder.load(Type::Void, x),
        &|builder, x| builder.incoming(x, block, x),
        &|builder, _| _ = builder.flag(value, Flags::NSW),
        &|builder, _| builder.switch_to(block),
        &|builder, x| {
            let [_, missing] = builder.params();
            builder.add(x, missing);
        },
    ];
    let build = |body: Body| {
        let mut function = Function::new("f", &[Scalar::I32.by(4)], Type::Void);
        let mut builder = Builder::new(&mut function);
        let [x] = builder.params();
        body(&mut builder, x);
        builder.ret(None);
        builder.finish()
    };
    build(&|builder, x| _ = builder.add(x, x)).unwrap();
    for (number, mistake) in mistakes.into_iter().enumerate() {
        assert!(build(mistake).is_err(), "mistake {number}");
    }
}

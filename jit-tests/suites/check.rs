//! The checker against itself, and the commands `check` and `run`.

use std::fmt::Write;

use fastrand::Rng;
use lanefold::check::{self, Broken, CallError, Options, Reason, Verdict};
use lanefold::fuzz::{self, Choices};
use lanefold::ir::{Function, Lane, Op, Type};
use lanefold::target::Target;
use lanefold::{combine, text, timing};

use crate::support::{Scratch, lanefold, root};

const SWAPPED_LANE: &str = "
define <4 x i32> @src(<4 x i32> %v) {
  %r = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 0, i32 1, i32 3, i32 3>
  ret <4 x i32> %r
}
define <4 x i32> @tgt(<4 x i32> %v) {
  ret <4 x i32> %v
}";

const COPY: &str = "
define i32 @copy(ptr %to, ptr %from, i32 %by) {
  %v = load <2 x i32>, ptr %from, align 4
  store <2 x i32> %v, ptr %to, align 4
  %x = extractelement <2 x i32> %v, i64 1
  %r = sdiv exact i32 %x, %by
  ret i32 %r
}";

fn verdict(source: &Function, target: &Function, prove: bool) -> Verdict {
    check::refines(source, target, &Options { prove, hardware: false, inputs: 48, ..Options::default() })
        .verdict
}

fn verdict_of(pair: &str) -> check::Report {
    let module = text::parse(pair).unwrap();
    check::refines(&module.functions[0], &module.functions[1], &Options::default())
}

/// `function` with one mask lane changed, one flag added, or two operands swapped.
fn slip(function: &Function, rng: &mut Rng) -> Function {
    let mut mutant = function.clone();
    let can_slip = |&inst: &_| matches!(function[inst].op, Op::Shuffle(_) | Op::Lanewise(_));
    let Some(inst) = rng.choice(function.insts().filter(can_slip).collect::<Vec<_>>()) else { return mutant };
    let (data, types): (_, Vec<_>) =
        (&mut mutant[inst], function[inst].args.iter().map(|&arg| function[arg].ty).collect());
    match (&data.op, &types[..]) {
        (_, [.., a, b]) if a == b && rng.u8(..3) == 0 => data.args.swap(types.len() - 2, types.len() - 1),
        (Op::Shuffle(mask), _) => {
            let (mut mask, lanes) = (mask.to_vec(), 2 * types[0].shape().unwrap().count);
            let position = rng.usize(..mask.len());
            mask[position] = Some(rng.u32(..=lanes)).filter(|&lane| lane < lanes);
            data.op = Op::Shuffle(mask.into());
        }
        (Op::Lanewise(op), _) => {
            data.flags |= rng.choice(op.allowed_flags().iter().collect::<Vec<_>>()).unwrap_or_default()
        }
        _ => {}
    }
    if lanefold::ir::verify(&mutant).is_ok() { mutant } else { function.clone() }
}

/// `LANEFOLD_CASES` makes this a longer campaign.
#[test]
fn whatever_is_proved_survives_testing() {
    let cases = std::env::var("LANEFOLD_CASES").map_or(150, |count| count.parse().unwrap());
    let (mut proved, mut refuted, folding) = (0, 0, combine::Options::new(Target::X86_64V2));
    for index in 0..cases {
        let (mut choices, mut rng) = (Choices::seeded(5, index), Rng::with_seed(index));
        let source = fuzz::generate("f", &mut choices);
        let folded = combine::fold(&source, &folding).function.unwrap_or_else(|| source.clone());
        let mutants = [slip(&folded, &mut rng), slip(&folded, &mut rng), fuzz::mutate(&folded, &mut choices)];
        let pairs = mutants.iter().flat_map(|mutant| [(&source, mutant), (mutant, &source)]);
        for (source, target) in pairs.chain([(&source, &folded), (&folded, &source)]) {
            let is_proved = matches!(verdict(source, target, true), Verdict::Proved);
            proved += u64::from(is_proved);
            if let Verdict::Wrong(counterexample) = verdict(source, target, false) {
                assert!(
                    !is_proved,
                    "case {index} is proved, but {counterexample}\n{}",
                    fuzz::print_pair(source, target)
                );
                refuted += 1;
            }
        }
    }
    assert!(proved > cases && refuted > cases, "{proved} were proved and {refuted} refuted");
}

#[test]
fn a_wrong_fold_is_caught_with_a_small_input_that_has_run_natively() {
    let report = verdict_of(SWAPPED_LANE);
    let Verdict::Wrong(counterexample) = report.verdict else { panic!("{}", report.verdict) };
    let difference = counterexample.difference.unwrap();
    assert_eq!((counterexample.broken, difference.lane), (Broken::Value, 2));
    assert_eq!(difference.target.lanes, [0, 0, 0, 1].map(Lane::Bits));
    assert!(report.hardware_inputs > 0 && report.codegen_fault.is_none());
}

#[test]
fn native_code_never_runs_where_a_choice_could_make_it_fault() {
    let bodies = [
        "%d = freeze i32 poison\n %e = add i32 %d, 1\n %r = udiv i32 7, %e",
        "%i = freeze i64 poison\n %at = getelementptr i32, ptr %p, i64 %i\n %r = load i32, ptr %at",
        "%at = inttoptr i64 4294967296 to ptr\n %r = load i32, ptr %at",
        "%n = ptrtoint ptr %p to i32\n %d = add i32 %n, 1\n %r = udiv i32 7, %d",
        "store ptr %p, ptr %p\n store i8 0, ptr %p\n %q = load ptr, ptr %p\n %r = load i32, ptr %q",
        "%r = call i32 @abort()",
    ];
    for body in bodies {
        let module =
            text::parse(format!("declare i32 @abort()\ndefine i32 @f(ptr %p) {{\n{body}\nret i32 %r\n}}"))
                .unwrap();
        let function = &module.functions[0];
        let report = check::refines(function, function, &Options::default());
        assert!(report.hardware_inputs == 0 && report.not_run.is_some(), "{body}");
        assert!(timing::Subject::new(function, None).is_err(), "{body}");
    }
}

#[test]
fn a_loop_over_a_range_behind_an_overlap_test_runs_natively() {
    let source = "
define void @f(ptr %out, ptr %begin, ptr %end) {
entry:
  %a = ptrtoint ptr %out to i64
  %b = ptrtoint ptr %begin to i64
  %distance = sub i64 %a, %b
  %near = icmp ult i64 %distance, 32
  br i1 %near, label %exit, label %loop
loop:
  %at = phi ptr [ %begin, %entry ], [ %next, %loop ]
  %x = load i32, ptr %at
  store i32 %x, ptr %out
  %next = getelementptr inbounds i8, ptr %at, i64 4
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}";
    let function = &text::parse(source).unwrap().functions[0];
    assert_eq!(check::refines(function, function, &Options::default()).hardware_inputs, 4);
}

#[test]
fn an_invalid_function_is_refused() {
    let valid = text::parse(SWAPPED_LANE).unwrap().functions.remove(0);
    let (mut edited, shuffle) = (valid.clone(), valid.insts().next().unwrap());
    edited[shuffle].args.clear();
    edited.mark_edited();
    for invalid in [&edited, &Function::new("empty", &[], Type::Void)] {
        for (source, target) in [(&valid, invalid), (invalid, &valid), (invalid, invalid)] {
            assert!(matches!(verdict(source, target, true), Verdict::Unknown(Reason::Invalid(_))));
        }
        assert!(matches!(check::call(invalid, &[]), Err(CallError::Unknown(Reason::Invalid(_)))));
    }
}

#[test]
fn a_deep_chain_is_proved_without_recursion() {
    let chain = |name: &str, flag: &str| {
        let mut text = format!("define i32 @{name}(i32 %v0, i32 %limit) {{\n");
        for index in 0..5_000 {
            writeln!(text, "%a{index} = add {flag} i32 %v{index}, {}", index + 1).unwrap();
            writeln!(text, "%c{index} = icmp ult i32 %a{index}, %limit").unwrap();
            writeln!(text, "%v{} = select i1 %c{index}, i32 %a{index}, i32 %v{index}", index + 1).unwrap();
        }
        text + "ret i32 %v5000\n}\n"
    };
    let module = text::parse(chain("src", "nsw") + &chain("tgt", "")).unwrap();
    assert!(matches!(verdict(&module.functions[0], &module.functions[1], true), Verdict::Proved));
}

#[test]
fn check_shows_the_input_and_marks_the_lane() {
    let expected = "\
src  wrong: the target gives a different value
  %v = <4 x i32> <i32 0, i32 0, i32 0, i32 1>
  the result, <4 x i32>:
    lane  source  target
       0       0       0
       1       0       0
       2       1       0  <- differs
       3       1       1
  to repeat: lanefold run - --function tgt '<4 x i32> <i32 0, i32 0, i32 0, i32 1>'
";
    assert_eq!(lanefold(&["check", "-"]).stdin(SWAPPED_LANE).exits(1).stdout, expected);
}

#[test]
fn the_arguments_of_a_counterexample_repeat_it_in_run() {
    let mut repeated = 0;
    for file in
        ["memory.ll", "integers.ll", "floats.ll"].map(|name| root().join("jit-tests/verdicts").join(name))
    {
        for row in lanefold(&["check", "--json", "--inputs", "256"]).arg(&file).exits(1).json() {
            let (counterexample, difference) = (&row["counterexample"], &row["counterexample"]["difference"]);
            if difference.is_null() || !counterexample["memory"].as_object().unwrap().is_empty() {
                continue;
            }
            let arguments = counterexample["arguments"].as_array().unwrap().iter();
            let arguments: Vec<_> = arguments.map(|argument| argument.as_str().unwrap()).collect();
            let name = row["function"].as_str().unwrap();
            let ran =
                &lanefold(&["run", "--json", "--function", name]).arg(&file).args(&arguments).exits(0).json()
                    [0];
            let found =
                difference["buffer"].as_str().map_or(&ran["result"], |buffer| &ran["buffers"][buffer]);
            // The hardware picks its own NaN.
            assert!(*found == difference["source"] || file.ends_with("floats.ll"), "{name}: {found}");
            repeated += 1;
        }
    }
    assert!(repeated > 8);
}

#[test]
fn check_pairs_two_files_by_name_and_exits_by_the_worst_verdict() {
    let scratch = Scratch::new();
    let function =
        |body: &str| format!("declare i8 @g(i8)\ndefine i8 @f(i8 %x) {{\n%r = {body}\nret i8 %r\n}}");
    let before = scratch.write("before.ll", function("mul i8 %x, 2"));
    for (body, status, verdict) in
        [("shl i8 %x, 1", 0, "proved"), ("shl i8 %x, 2", 1, "wrong"), ("call i8 @g(i8 %x)", 3, "unknown")]
    {
        let rows =
            lanefold(&["check", "--json"]).arg(&before).arg("-").stdin(function(body)).exits(status).json();
        assert_eq!((&rows[0]["function"], &rows[0]["verdict"]), (&"f".into(), &verdict.into()));
    }
    let unrelated = lanefold(&["check"]).arg(&before).arg("-").stdin(SWAPPED_LANE).exits(2);
    assert!(unrelated.stderr.contains("no function in common"));
}

/// Each module is written once, with `«before¦after»` where the two differ.
#[test]
fn two_modules_must_agree_on_what_is_not_modelled() {
    let call = "define void @f(ptr %p) {\n call void @g(ptr byval(%T) %p)\n ret void\n}";
    let load = "define i32 @f() {\n %r = load i32, ptr @t\n ret i32 %r\n}";
    let store = "define void @f() {\n store i32 1, ptr @t\n ret void\n}";
    let step = "define <2 x ptr> @f(<2 x ptr> %p) {\n %r = getelementptr {i8, i64}, <2 x ptr> %p, i64 1\n ret <2 x ptr> %r\n}";
    let fields =
        "define void @f(ptr %p) {\n store volatile {i8, i64} {i8 1, i64 2}, ptr %p, align 8\n ret void\n}";
    let narrow = "define void @f(i8 %x) {\n call void @g(i8 %x, i8 0)\n ret void\n}";
    let test = "define i1 @f(ptr %p) {\n %r = call i1 @llvm.type.test(ptr %p, metadata !0)\n ret i1 %r\n}";
    for (head, function, verdict) in [
        ("%T = type { %U }\n%U = type { «i32¦i64» }\ndeclare void @g(ptr)", call, "unknown"),
        ("%T = type { i32 }\ndeclare «¦fastcc» void @g(ptr)", call, "unknown"),
        ("%T = type { i32 }\ndeclare void @g(ptr) «¦local_unnamed_addr»", call, "proved"),
        ("@a = global i32 0\n@b = global i32 0\n@t = alias i32, ptr «@a¦@b»", load, "unknown"),
        ("@t = constant { i32, i8 } { i32 «1¦2», i8 undef }", load, "unknown"),
        ("@t = «¦local_unnamed_addr» global i32 «255¦0»", load, "proved"),
        ("@t = external «global¦constant» i32", store, "unknown"),
        (
            "«@t = internal global i32 0¦»",
            "define void @f() {\n «store i32 1, ptr @t¦»\n ret void\n}",
            "unknown",
        ),
        ("target datalayout = \"i64:«32¦64»\"", step, "unknown"),
        ("target datalayout = \"i64:«32¦64»\"", fields, "unknown"),
        ("declare void @g(i8 «zeroext¦signext», i8)", narrow, "unknown"),
        ("declare void @g(i8 «zeroext¦», i8 «¦zeroext»)", narrow, "unknown"),
        ("declare void @g(i8 «range(i8 0, 5)¦», i8 zeroext)", narrow, "proved"),
        ("!0 = !{!1}\n!1 = !{!\"«a¦b»\"}", test, "unknown"),
        ("!0 = !{«!1¦!2»}\n«!1¦!2» = !{!\"a\"}", test, "proved"),
    ] {
        let [before, after] = [0, 1].map(|side| {
            let parts = format!("{head}\n{function}");
            let parts = parts.split(['«', '»']).map(|part| part.split('¦').nth(side).unwrap_or(part));
            parts.collect::<String>()
        });
        let scratch = Scratch::new();
        let ran = lanefold(&["check", "--json"])
            .arg(scratch.write("before.ll", before))
            .arg("-")
            .stdin(after)
            .run();
        assert_eq!(ran.json()[0]["verdict"], verdict, "{head}");
    }
}

#[test]
fn a_file_without_functions_is_no_pass() {
    assert!(lanefold(&["check", "-"]).stdin("").exits(2).stderr.contains("no function"));
}

#[test]
fn a_big_endian_pair_is_unknown() {
    let pair = format!("target datalayout = \"E\"\n{SWAPPED_LANE}");
    assert!(lanefold(&["check", "-"]).stdin(pair).exits(3).stdout.contains("big-endian"));
}

#[test]
fn one_seed_gives_one_output_on_any_number_of_threads() {
    let output = |threads| {
        let mut run = lanefold(&["check", "--seed", "7", "--inputs", "64", "jit-tests/verdicts/memory.ll"]);
        run.command.env("RAYON_NUM_THREADS", threads);
        run.exits(1).stdout
    };
    assert_eq!(output("1"), output("3"));
}

#[test]
fn run_prints_the_result_and_the_buffers() {
    let run = |args: &[&str]| lanefold(&["run", "-"]).args(args).stdin(COPY).stdout();
    let copied = "i32 -3\n%to = [2 x i32] [i32 5, i32 6]\n%from = [2 x i32] [i32 5, i32 6]\n";
    assert_eq!(run(&["zeroinitializer", "[2 x i32] [5, 6]", "-2"]), copied);
    assert_eq!(
        run(&["[3 x i32] [1, 2, 3]", "&0 + 4", "2"]),
        "i32 poison\n%to = [3 x i32] [i32 2, i32 3, i32 3]\n"
    );
}

#[test]
fn run_refuses_bad_arguments_and_undefined_behaviour() {
    let cases: [(&[&str], &str); 7] = [
        (&["null"], "it takes (ptr, ptr, i32)"),
        (&["zeroinitializer", "zeroinitializer", "0"], "division by zero"),
        (&["[1 x i32] [0]", "zeroinitializer", "1"], "out of bounds"),
        (&["null", "zeroinitializer", "1"], "out of bounds"),
        (&["&1", "zeroinitializer", "1"], "earlier argument"),
        (&["7", "zeroinitializer", "1"], "what the pointer points to"),
        (&["zeroinitializer", "zeroinitializer", "one"], "in `one`"),
    ];
    for (args, message) in cases {
        let stderr = lanefold(&["run", "-"]).args(args).stdin(COPY).exits(2).stderr;
        assert!(stderr.contains(message), "{args:?}: {stderr}");
    }
}

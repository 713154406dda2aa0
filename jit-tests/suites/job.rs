//! The main job, `demo` and `bench`. No test here depends on how long anything takes.

use lanefold::target::{Opcode, Pick, Step, Target};

use crate::support::{Scratch, lanefold};

const REVERSED: &str = "
define <4 x i32> @_ZN4simd8reversed17h0123456789abcdefE(<4 x i32> %a) {
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %square = mul <4 x i32> %r, %r
  %back = shufflevector <4 x i32> %square, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %back
}";

/// Functions that must not run in a loop, or at all.
const AWKWARD: &str = "
declare <4 x i32> @outside(<4 x i32>)
define <4 x i32> @calls(<4 x i32> %a) {
  %r = call <4 x i32> @outside(<4 x i32> %a)
  ret <4 x i32> %r
}
define void @pushes(ptr %cursor, <4 x i32> %a) {
  %at = load ptr, ptr %cursor
  store <4 x i32> %a, ptr %at
  %next = getelementptr <4 x i32>, ptr %at, i64 1
  store ptr %next, ptr %cursor
  ret void
}
define <4 x i32> @spins(<4 x i32> %a) {
  br label %loop
loop:
  br label %loop
}
define i32 @scalar(i32 %a) {
  ret i32 %a
}";

#[test]
fn the_demo_is_folded_proved_run_and_timed() {
    let rows = lanefold(&["demo", "--json"]).exits(0).json();
    assert_eq!(rows.len(), 8);
    for row in &rows {
        assert_eq!(row["verdict"], "proved", "{row}");
        assert!(row["hardware_inputs"].as_u64() > Some(0), "{row}");
        assert!(row["after"]["throughput"].as_f64() > Some(0.0), "{row}");
        let fewer = row["after"]["lane_moves"].as_u64() < row["before"]["lane_moves"].as_u64();
        assert_eq!(fewer, row["function"] != "differences", "{row}");
    }
}

#[test]
fn the_table_has_demangled_names_totals_and_no_colour_in_a_pipe() {
    let mut run = lanefold(&["-"]).stdin(REVERSED);
    run.command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
    let table = run.stdout();
    let row: Vec<&str> = table.lines().nth(2).unwrap().split_whitespace().collect();
    assert_eq!(row[..5], ["simd::reversed", "2", "→", "0", "proved"]);
    assert!(table.contains("1 function: 1 folded, 1 checked on the hardware, 1 timed."), "{table}");
    assert!(!table.contains('\x1b'));
}

#[test]
fn a_function_that_cannot_be_timed_says_why_and_stops_no_other() {
    let rows = lanefold(&["-", "--json"]).stdin([AWKWARD, REVERSED].concat()).exits(0).json();
    for (row, reason) in rows.iter().zip(["@outside", "steer its next run", "finish", "no vector code"]) {
        assert!(row["note"].as_str().unwrap().contains(reason), "{row}");
        assert!(row["before"]["throughput"].is_null(), "{row}");
    }
    assert!(rows[4]["after"]["throughput"].is_f64());
}

#[test]
fn a_vast_array_is_not_taken_apart() {
    let text = "define void @f([4000000000 x <2 x i8>] %a, ptr %p) {
        store [4000000000 x <2 x i8>] %a, ptr %p
        ret void
    }";
    for command in [&["-"][..], &["bench", "-"]] {
        assert!(lanefold(command).stdin(text).stdout().contains("is not modelled"));
    }
    lanefold(&["explain", "-", "--function", "f"]).stdin(text).exits(0);
}

#[test]
fn optnone_input_gets_the_flags_to_use() {
    let ran = lanefold(&["-"]).stdin(REVERSED.replace(") {", ") noinline optnone {")).exits(0);
    assert!(ran.stdout.contains("marked optnone"), "{ran:?}");
    assert!(ran.stderr.contains("clang -O2 -S -emit-llvm"), "{ran:?}");
}

#[test]
fn input_with_nothing_to_fold_gets_a_hint() {
    let hint = |text: &str| lanefold(&["-"]).stdin(text).exits(0).stderr;
    assert!(hint("").contains("#[inline(never)]"));
    assert!(hint("define void @_ZN4core9core_arch3x863sse1fE() { ret void }").contains("rustc -O"));
    assert!(
        hint("define void @src() { ret void } define void @tgt() { ret void }").contains("lanefold check")
    );
    assert_eq!(hint(REVERSED), "");
}

#[test]
fn common_mistakes_are_told_what_to_type() {
    let file = "examples/kernels.ll";
    for (args, advice) in [
        (&["dmeo"][..], "did you mean `lanefold demo`?"),
        (&["emitt", file, "--as", "obj"], "did you mean `lanefold emit`?"),
        (&["--json", "check", file], "a command goes first"),
        (&[file, file], "compare two"),
        (&[file, "-o", "/dev/null"], "`lanefold opt FILE -o OUT`"),
        (&["examples/pixels.c"], "`clang -O2 -S -emit-llvm examples/pixels.c`"),
        (&["examples/jit.rs"], "--emit=llvm-ir examples/jit.rs`"),
        (&["examples"], "it is a folder"),
        (&["bench", "-", "-"], "only one of the two"),
    ] {
        let ran = lanefold(args).exits(2);
        assert!(ran.stderr.contains(advice), "{args:?}: {ran:?}");
    }
}

#[test]
fn a_note_names_a_callee_as_its_source_does() {
    let table = lanefold(&["-"]).stdin(AWKWARD.replace("@outside", "@_ZN3geo7outsideEv")).stdout();
    assert!(table.contains("`call @geo::outside()` is not modelled"), "{table}");
}

#[test]
fn a_function_is_chosen_by_name() {
    let rows = lanefold(&["demo", "--json", "--function", "cross_product"]).exits(0).json();
    assert_eq!(rows.iter().map(|row| &row["function"]).collect::<Vec<_>>(), ["cross_product"]);
    assert!(lanefold(&["demo", "--function", "cros_product"]).exits(2).stderr.contains("`cross_product`"));
}

#[test]
fn bench_gives_latency_only_where_a_result_can_be_fed_back() {
    let divides = "
        define i32 @divides(i32 %divisor) {
          %r = udiv i32 1, %divisor
          ret i32 %r
        }";
    let rows = lanefold(&["bench", "-", "--json"]).stdin([REVERSED, divides].concat()).exits(0).json();
    let [fed, divided] = &rows[..] else { panic!("{rows:?}") };
    assert!(fed["before"]["latency"].is_f64() && fed["after"]["throughput_spread"].is_f64(), "{fed}");
    assert_eq!(
        fed["before"]["instructions"].as_u64(),
        fed["after"]["instructions"].as_u64().map(|count| count + 2)
    );
    assert!(divided["before"]["latency"].is_null() && divided["before"]["throughput"].is_f64(), "{divided}");
}

#[test]
fn bench_pairs_two_files_by_name_and_signature() {
    let branches = "
        define i32 @branches(i32 %a) {
          %slot = alloca i32
          store i32 %a, ptr %slot
          %small = icmp ult i32 %a, 9
          br i1 %small, label %early, label %late
        early:
          ret i32 0
        late:
          %r = load i32, ptr %slot
          ret i32 %r
        }";
    let scratch = Scratch::new();
    let after = scratch
        .write("after.ll", [branches, &REVERSED.replace("x i32> %a)", "x i32> %a, i8 %more)")].concat());
    let before = [branches, REVERSED, "define void @lonely() { ret void }"].join("\n");
    let rows = lanefold(&["bench", "--json", "-"]).arg(after).stdin(before).exits(0).json();
    assert!(rows[0]["after"]["throughput"].is_f64(), "{}", rows[0]);
    assert_eq!(rows[1]["note"], "the two signatures differ");
    assert!(rows[2]["note"].as_str().unwrap().starts_with("not in "));
}

#[test]
fn bench_takes_files_whose_layouts_pack_the_arguments_differently() {
    let before = "
        define { i32, i64 } @f(i32 %a, i64 %b, i32 %c, ptr %p) {
          store i64 %b, ptr %p
          ret { i32, i64 } zeroinitializer
        }";
    let scratch = Scratch::new();
    let after = scratch.write("after.ll", format!("target datalayout = \"e-i64:64\"{before}"));
    let rows = lanefold(&["bench", "--json", "-"]).arg(after).stdin(before).exits(0).json();
    assert!(rows[0]["after"]["throughput"].is_f64(), "{}", rows[0]);
}

/// The costs are only as true as the claim that Cranelift turns each step into what was priced.
#[test]
fn each_planned_step_is_the_instructions_that_were_priced() {
    let mut random = fastrand::Rng::with_seed(1);
    for target in Target::ALL {
        let (mut module, mut priced) = (String::new(), Vec::new());
        for index in 0..400 {
            let (bits, zeros) = (8 << random.u32(..4), random.bool());
            let (count, run, step) = (128 / bits, 1 << random.u32(..4), random.u32(1..=2));
            let starts: Vec<u32> = (0..count).map(|_| random.u32(..2 * count)).collect();
            let mask: Vec<u32> =
                (0..count).map(|at| (starts[(at / run) as usize] + at % run * step) % (2 * count)).collect();
            let (ty, second) = (format!("<{count} x i{bits}>"), if zeros { "zeroinitializer" } else { "%b" });
            let lanes = mask.iter().map(|lane| format!("i32 {lane}")).collect::<Vec<_>>().join(", ");
            module += &format!(
                "define {ty} @m{index}({ty} %a, {ty} %b) {{
                  %r = shufflevector {ty} %a, {ty} {second}, <{count} x i32> <{lanes}>
                  ret {ty} %r
                }}\n"
            );
            let pick = |from: u32| match from / count {
                1 if zeros => Pick::Zero,
                source => Pick::Lane { source, lane: from % count },
            };
            priced.push(target.plan_shuffle(bits, &mask.into_iter().map(pick).collect::<Vec<_>>()));
        }
        let assembly = lanefold(&["emit", "-", "--as", "asm", "--no-fold", "--target", target.name()])
            .stdin(module)
            .stdout();
        assert_eq!(assembly.split("\n\n").count(), priced.len());
        for (listing, plan) in assembly.split("\n\n").zip(priced) {
            let planned: usize = plan.steps.iter().map(|step| instructions(step, target)).sum();
            assert_eq!(
                listing.lines().filter(|line| moves_lanes(line)).count(),
                planned,
                "{listing}\n{plan:?}"
            );
        }
    }
}

fn instructions(step: &Step, target: Target) -> usize {
    let Step::Apply(instruction, [a, b]) = step else { return 0 };
    let is_two_lookups =
        target.is_x86() && instruction.opcode == Opcode::Shuffle && a != b && instruction.cost.0 > 8;
    if is_two_lookups { 3 } else { 1 }
}

/// Whether a line of assembly is more than a frame, a copy, a constant or a zero.
fn moves_lanes(line: &str) -> bool {
    let mnemonic = line.split_whitespace().nth(1).unwrap_or(".");
    let others = ["mov", "push", "pop", "ret", "pxor", "xorp", "ld", "st", "."];
    let is_insert = line.contains("s[") || line.contains("d[");
    let reads_a_general_register = line.contains(", x") || line.contains(", w");
    !reads_a_general_register
        && (is_insert || !others.iter().any(|it| mnemonic.trim_start_matches('v').starts_with(it)))
}

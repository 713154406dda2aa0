//! Tests of the combiner through `opt`: its options, its remarks, and functions of great size.

use std::fmt::Write;

use lanefold::combine::{self, Options};
use lanefold::ir::{Builder, Function, Scalar};
use lanefold::target::Target;

use crate::support::lanefold;

const KERNELS: &str = "examples/kernels.ll";
const REVERSE: &str = "<4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>";

fn shuffles(text: &str) -> usize {
    text.matches("shufflevector").count()
}

#[test]
fn passes_select_the_folds() {
    let left = |passes| shuffles(&lanefold(&["opt", KERNELS, "--passes", passes]).stdout());
    assert_eq!([left("aggregate"), left("identity"), left("identity,layout")], [11, 4, 3]);
    let refused = lanefold(&["opt", KERNELS, "--passes", "identity,unroll"]).exits(2);
    assert!(refused.stderr.contains("there is no pass `unroll`"), "{}", refused.stderr);
}

#[test]
fn function_narrows_the_fold() {
    assert_eq!(shuffles(&lanefold(&["opt", KERNELS, "--function", "reversed_add"]).stdout()), 8);
}

#[test]
fn remarks_give_the_line_and_the_reason() {
    let text = format!(
        "define void @f(<4 x i32> %a, i32 %i, ptr %p, ptr %q) {{
           %x = shufflevector <4 x i32> %a, {REVERSE}
           %y = shufflevector <4 x i32> %x, {REVERSE}
           %e = extractelement <4 x i32> %y, i32 %i
           store <4 x i32> %x, ptr %p
           store i32 %e, ptr %q
           ret void
         }}"
    );
    let remarks = lanefold(&["opt", "-", "--remarks"]).stdin(text).exits(0).stderr;
    for expected in [
        "@f: 3 lane moves, 2 after folding",
        "<stdin>:2: stays: the store needs this order",
        "<stdin>:3: removed",
        "<stdin>:4: stays: its index is not a constant",
    ] {
        assert!(remarks.contains(expected), "no `{expected}` in\n{remarks}");
    }
}

#[test]
fn remarks_price_the_alternative() {
    let remarks = lanefold(&["opt", KERNELS, "--function", "cross", "--remarks"]).exits(0).stderr;
    assert!(remarks.contains("moving it would cost 1.5 more"), "{remarks}");
}

#[test]
fn folding_twice_changes_nothing() {
    let once = lanefold(&["opt", KERNELS]).stdout();
    assert_eq!(lanefold(&["opt", "-"]).stdin(once.clone()).stdout(), once);
}

/// Folds the only function of `text`, on a test thread's small stack, and counts the instructions left.
fn instructions_after_folding(text: String) -> usize {
    let module = lanefold::text::parse(text).unwrap();
    let folded = combine::fold(&module.functions[0], &Options::new(Target::X86_64V2));
    assert!(!folded.exhausted);
    folded.function.unwrap().insts().count()
}

#[test]
fn a_long_chain_has_no_scan_limit() {
    const LENGTH: usize = 20_000;
    let mut text =
        format!("define <4 x i32> @f(<4 x i32> %a) {{\n%v0 = shufflevector <4 x i32> %a, {REVERSE}\n");
    for index in 0..LENGTH {
        writeln!(text, "%v{} = mul <4 x i32> %v{index}, %v0", index + 1).unwrap();
    }
    writeln!(text, "%r = shufflevector <4 x i32> %v{LENGTH}, {REVERSE}\nret <4 x i32> %r\n}}").unwrap();
    assert_eq!(instructions_after_folding(text), LENGTH + 1);
}

#[test]
fn thousands_of_inserts_and_extracts_on_one_aggregate() {
    const FIELDS: usize = 4000;
    let mut text = format!("define i32 @f([{FIELDS} x i32] %g0, i32 %s0) {{\n");
    for index in 0..FIELDS {
        writeln!(text, "%g{} = insertvalue [{FIELDS} x i32] %g{index}, i32 {index}, {index}", index + 1)
            .unwrap();
    }
    for index in 0..FIELDS {
        writeln!(text, "%e{index} = extractvalue [{FIELDS} x i32] %g{FIELDS}, {index}").unwrap();
        writeln!(text, "%s{} = add i32 %s{index}, %e{index}", index + 1).unwrap();
    }
    writeln!(text, "ret i32 %s{FIELDS}\n}}").unwrap();
    assert_eq!(instructions_after_folding(text), FIELDS + 1);
}

#[test]
fn debug_records_cause_no_bitcast_and_keep_their_parameters() {
    let text = "define i32 @f(<4 x i32> %a) {
          #dbg_value(<4 x i32> %a, !0, !DIExpression(), !0)
        %s = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
        %f = bitcast <4 x i32> %s to <4 x float>
          #dbg_value(<4 x float> %f, !0, !DIExpression(), !0)
        %e = extractelement <4 x i32> %s, i32 3
        ret i32 %e
      }
      !0 = !{}";
    let folded = lanefold(&["opt", "-"]).stdin(text).stdout();
    assert!(folded.contains("#dbg_value(<4 x i32> %a,"), "{folded}");
    assert!(folded.contains("#dbg_value(<4 x float> poison,") && !folded.contains("bitcast"), "{folded}");
}

#[test]
fn a_function_of_impossible_types_is_refused_and_left_alone() {
    for ty in [Scalar::Int(0).by(4), Scalar::Int(200).by(4), Scalar::I8.by(0)] {
        let mut function = Function::new("f", &[ty], ty);
        let mut build = Builder::new(&mut function);
        let [vector] = build.params();
        let swapped = build.swizzle(vector, [1, 0, 3, 2]);
        let result = build.swizzle(swapped, [1, 0, 3, 2]);
        build.ret(result);
        assert!(build.finish().is_err(), "{ty}");
        assert!(combine::fold(&function, &Options::new(Target::X86_64V2)).function.is_none(), "{ty}");
    }
}

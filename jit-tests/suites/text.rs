//! Reading and printing: what comes out, what is learned of the text, and what bad input gets.

use std::fs;
use std::process::Stdio;

use lanefold::ir::{Constant, Effects, Function, Lane, LaneOp, Op, Routine, Scalar, Slot, Type, ValueData};
use lanefold::text::{self, Module};

use crate::support::{Scratch, lanefold, root, tool};

fn case(name: &str) -> String {
    fs::read_to_string(root().join("jit-tests/text").join(name)).unwrap()
}

fn cases() -> impl Iterator<Item = (&'static str, String)> {
    let names = ["debug.ll", "llvm14.ll", "module.ll", "opaque.ll", "renumbering.ll", "spelling.ll"];
    names.into_iter().map(|name| (name, case(name)))
}

#[track_caller]
fn parse(text: &str) -> Module {
    text::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn folded(text: &str) -> String {
    lanefold(&["opt", "-"]).stdin(text).stdout()
}

/// `text` with a new unnamed value at the start of each function, and all that can be spelled anew.
fn rewritten(text: &str) -> String {
    let mut module = parse(text);
    for function in &mut module.functions {
        for inst in function.insts().collect::<Vec<_>>() {
            if !matches!(function[inst].op, Op::Opaque(_) | Op::Hint | Op::Debug | Op::Alloca(..)) {
                function[inst].origin = function[inst].origin.derived();
            }
        }
        let (ty, entry) = (Scalar::I8.into(), function.entry());
        let zero = function.add_constant(ty, Constant::filled(ty, Lane::Bits(0)));
        let added = function.values.push(ValueData::new(Op::Lanewise(LaneOp::Freeze), [zero], ty));
        function.blocks[entry].insts.insert(0, added);
        function.mark_edited();
    }
    module.to_string()
}

fn alone(module: &Module) -> String {
    text::print_functions(&module.functions.iter().collect::<Vec<_>>())
}

/// The function that has these instructions, before these other entities.
fn function(params: &str, body: &str, rest: &str) -> Function {
    parse(&format!("define void @f({params}) {{\n{body}\nret void\n}}\n{rest}")).functions.remove(0)
}

fn ops(function: &Function) -> Vec<&Op> {
    function.insts().map(|inst| &function[inst].op).collect()
}

#[test]
fn what_is_not_edited_comes_out_byte_for_byte() {
    for (name, text) in cases() {
        assert_eq!(parse(&text).to_string(), text, "{name}");
    }
    let (text, output) = (case("module.ll"), folded(&case("module.ll")));
    let (first, last) = ("@constant_global", "; unchanged");
    assert_ne!(output, text);
    assert_eq!(output.split_once(first).unwrap().0, text.split_once(first).unwrap().0);
    assert_eq!(output.split_once(last).unwrap().1, text.split_once(last).unwrap().1);
}

#[test]
fn renumbering_reaches_block_addresses_and_keeps_comments() {
    let output = folded(&case("renumbering.ll"));
    assert_eq!(output.matches("blockaddress(@dispatch, %4)").count(), 3, "{output}");
    assert!(output.contains("; preds = %4, %2") && !output.contains("uselistorder"), "{output}");
    assert!(
        output.contains("; A comment above stays,\n  store") && output.contains("; and so does one beside.")
    );
}

#[test]
fn any_line_end_closes_a_comment_and_those_of_windows_stay() {
    let text = case("renumbering.ll");
    assert!(!folded(&text.replace('\n', "\r")).contains("shufflevector"));
    assert_eq!(folded(&text.replace('\n', "\r\n")), folded(&text).replace('\n', "\r\n"));
}

#[test]
fn a_new_instruction_keeps_the_debug_location() {
    let output = folded(&case("debug.ll"));
    assert!(output.contains("mul nsw <4 x i32> %a, %a, !dbg !7"), "{output}");
    assert_eq!(output.matches("#dbg_value").count(), 3, "{output}");
}

#[test]
fn a_new_intrinsic_is_declared_once() {
    let call = |name| {
        format!("define i8 @{name}(i8 %a) {{ %b = call i8 @llvm.abs.i8(i8 %a, i1 true) ret i8 %b }}\n")
    };
    let output = rewritten(&rewritten(&(call("f") + &call("g"))));
    assert_eq!(output.matches("call i8 @llvm.abs.i8(i8 %a, i1 true)").count(), 2, "{output}");
    assert_eq!(output.matches("declare i8 @llvm.abs.i8(i8, i1)").count(), 1, "{output}");
}

#[test]
fn equal_names_are_told_apart() {
    let mut function = function("i8 %a", "start: %b = add i8 %a, 1 %c = add i8 %b, 1 %d = add i8 %c, %a", "");
    let insts: Vec<_> = function.insts().collect();
    for (&inst, name) in insts.iter().zip(["a", "start", "a"]) {
        function[inst].name = Some(name.into());
    }
    let printed = text::print_functions(&[&function]);
    assert!(printed.contains("%a.3 = add i8 %start.2, %a\n"), "{printed}");
}

#[test]
fn printing_alone_reaches_a_fixed_point() {
    for (name, text) in cases() {
        let once = alone(&parse(&alone(&parse(&text))));
        assert_eq!(alone(&parse(&once)), once, "{name}");
    }
}

#[test]
fn calls_have_the_effects_that_their_attributes_allow() {
    let declarations =
        "declare void @any() declare void @pure() #0 declare void @old() readonly nounwind willreturn
        attributes #0 = { nounwind willreturn memory(none) }";
    let all = Effects::READS | Effects::WRITES | Effects::LEAVES;
    for (call, effects) in [
        ("call void @any()", all),
        ("call void @any() memory(argmem: read)", Effects::READS | Effects::LEAVES),
        ("call void @any() #0", Effects::empty()),
        ("call void @pure()", Effects::empty()),
        ("call void @pure() [ \"deopt\"() ]", all),
        ("call void @old()", Effects::READS),
        ("musttail call void @pure()", Effects::TAIL),
        ("call float @llvm.sin.f32(float 1.0)", Effects::empty()),
        ("call void @llvm.memset.p0.i64(ptr null, i8 0, i64 4, i1 true)", all),
    ] {
        let function = function("", call, declarations);
        assert!(matches!(ops(&function)[0], Op::Opaque(opaque) if opaque.effects == effects), "{call}");
    }
}

#[test]
fn a_digest_covers_all_but_operands_and_metadata() {
    let digest = |inst: &str| match ops(&function("ptr %p, i8 %a", inst, ""))[0] {
        Op::Opaque(opaque) => opaque.digest,
        op => panic!("{op:?}"),
    };
    let add = digest("atomicrmw add ptr %p, i8 %a seq_cst");
    assert_eq!(add, digest("%old = atomicrmw  add ptr null, i8 1 seq_cst, !note !{}"));
    assert_ne!(add, digest("atomicrmw sub ptr %p, i8 %a seq_cst"));
    assert_ne!(add, digest("atomicrmw add ptr %p, i8 %a monotonic"));
}

#[test]
fn float_arithmetic_is_opaque_in_another_environment() {
    let is_modelled = |attribute: &str| {
        let text = format!("define float @f(float %a) {attribute} {{ %b = fadd float %a, %a ret float %b }}");
        *ops(&parse(&text).functions[0])[0] == Op::Lanewise(LaneOp::FAdd)
    };
    assert!(is_modelled(r#""denormal-fp-math"="ieee,ieee""#));
    assert!(!is_modelled(r#""denormal-fp-math"="preserve-sign,preserve-sign""#));
    assert!(!is_modelled("strictfp"));
}

#[test]
fn promises_are_read_from_attributes_and_metadata() {
    let body = "%a = load i8, ptr %p, !range !0, !noundef !{}";
    let function =
        function("ptr nonnull align 16 dereferenceable(8) %p", body, "!0 = !{i8 -2, i8 2, i8 4, i8 6}");
    let pointer = &function.attributes[&Slot::Value(function.params[0])];
    assert_eq!((pointer.nonnull, pointer.align.bytes(), pointer.dereferenceable), (true, 16, 8));
    let loaded = &function.attributes[&Slot::Value(function.insts().next().unwrap())];
    assert_eq!((loaded.noundef, &loaded.ranges[..]), (true, &[(254, 2), (4, 6)][..]));
}

#[test]
fn the_bundles_of_an_assume_become_attributes() {
    let module = parse(&alone(&parse(&case("opaque.ll"))));
    let function = module.function("bundles").unwrap();
    let [.., modelled, other, fill, _, _] = function.insts().collect::<Vec<_>>()[..] else { panic!() };
    let promised = |position| &function.attributes[&Slot::Argument(modelled, position)];
    assert_eq!(
        (&function[modelled].op, promised(1).align.bytes(), promised(2).nonnull),
        (&Op::Assume, 16, true)
    );
    assert!(matches!(&function[other].op, Op::Opaque(opaque) if opaque.routine.is_none()));
    assert!(matches!(&function[fill].op, Op::Opaque(opaque) if opaque.routine == Some(Routine::Fill)));
}

#[test]
fn only_a_final_constant_has_contents() {
    let global = |definition: &str| {
        let load = "load i8, ptr getelementptr ({ i8, i16 }, ptr @g, i64 0, i32 1)";
        let function = function("", load, &format!("@g = {definition}"));
        match &function[function[function.insts().next().unwrap()].args[0]].op {
            Op::Global(global, 2) => Some(global.contents.as_deref().map(<[u8]>::to_vec)),
            _ => None,
        }
    };
    assert_eq!(global("constant { i8, i16 } { i8 1, i16 770 }"), Some(Some(vec![1, 0, 2, 3])));
    assert_eq!(global("weak constant i32 1"), Some(None));
    assert_eq!(global("global i32 1"), Some(None));
    assert_eq!(global("constant ptr @g"), Some(None));
    assert_eq!(global("extern_weak global i32"), None);
}

#[test]
fn any_constant_is_read_back_with_the_same_bits() {
    let mut random = fastrand::Rng::with_seed(1);
    let scalars =
        [Scalar::BOOL, Scalar::Int(7), Scalar::Int(128), Scalar::Half, Scalar::Float, Scalar::Double];
    for _ in 0..3000 {
        let [a, b] = [(); 2].map(|()| random.choice(scalars).unwrap());
        let ty = Type::structure([a.by(3), Type::array(b.into(), 2), Type::structure([])]);
        let lane = |lane: Scalar| match random.u8(..8) {
            0 => Lane::Poison,
            1 => Lane::Undef,
            // High bits that are all set or all clear give the NaNs and the subnormal numbers.
            2 => Lane::Bits(!(random.u128(..) >> random.u32(..128)) & lane.ones()),
            3 => Lane::Bits(random.u128(..) >> random.u32(..128) & lane.ones()),
            _ => Lane::Bits(random.u128(..) & lane.ones()),
        };
        let lanes: Constant = ty.lanes().map(lane).collect();
        let printed = text::print_constant(ty, &lanes);
        let function = function("", &format!("freeze {ty} {printed}"), "");
        let operand = function[function.insts().next().unwrap()].args[0];
        assert_eq!(function.constant(operand), Some(&lanes), "{printed}");
        assert_eq!(text::parse_constant(&printed, ty), Ok(lanes), "{printed}");
    }
}

#[test]
fn a_person_may_leave_out_the_types() {
    let (bytes, floats) = (Scalar::I8.by(2), Scalar::Float.by(4));
    let reprinted = |text, ty| text::parse_constant(text, ty).map(|lanes| text::print_constant(ty, &lanes));
    for text in ["<2 x i8> <i8 1, i8 -1>", "<i8 1, i8 255>", "<1, -1>"] {
        assert_eq!(reprinted(text, bytes).unwrap(), "<i8 1, i8 -1>");
    }
    assert_eq!(
        reprinted("<1, 0.1, -inf, 1e3>", floats).unwrap(),
        "<float 1.000000e+00, float 0x3FB99999A0000000, float 0xFFF0000000000000, float 1.000000e+03>"
    );
    for text in ["<1, 256>", "<1>", "<1, 2, 3>", "<1, 2> 3", "<1, 0.5>", ""] {
        assert!(reprinted(text, bytes).is_err(), "{text}");
    }
}

#[test]
fn damaged_text_is_refused_or_read_but_never_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for (_, text) in cases() {
        let words: Vec<&str> = text.split_inclusive(' ').collect();
        for _ in 0..150 {
            let (mut damaged, at) = (words.clone(), random.usize(..words.len()));
            match random.u8(..3) {
                0 => damaged.truncate(at),
                1 => damaged[at] = "",
                _ => damaged[at] = random.choice(&words).unwrap(),
            }
            let damaged = damaged.concat();
            match text::parse(damaged.as_str()) {
                Ok(_) => drop(parse(&rewritten(&damaged))),
                Err(error) => assert!(damaged.get(error.span.range()).is_some(), "{error}"),
            }
        }
    }
}

#[test]
fn deep_nesting_is_refused_and_huge_types_are_opaque() {
    let deep = 100_000;
    let chain: String = (0..deep).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect();
    for text in [
        format!("define void @f({}i8{} %a) {{ ret void }}", "[1 x ".repeat(deep), "]".repeat(deep)),
        format!("define void @f(i8{} %a) {{ ret void }}", "*".repeat(deep)),
        format!("{chain}%t{deep} = type {{}} define void @f(%t0 %a) {{ ret void }}"),
    ] {
        assert!(text::parse(text).unwrap_err().message.contains("levels deep"));
    }
    let doubling: String = (0..100).map(|n| format!("%t{} = type {{ %t{n}, %t{n} }}\n", n + 1)).collect();
    for ty in ["<4000000000 x i8>", "[4000000000 x [4000000000 x i64]]", "%t100"] {
        let function =
            function("", &format!("freeze {ty} zeroinitializer"), &format!("%t0 = type {{}} {doubling}"));
        assert!(matches!(ops(&function)[0], Op::Opaque(_)), "{ty}");
    }
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    let step = |n: u32| format!("b{n}: %v{} = add i8 %v{n}, 1 br label %b{}\n", n + 1, n + 1);
    let steps: String = (0..30_000).map(step).collect();
    let text = format!("define i8 @f(i8 %v0) {{ {steps} b30000: ret i8 %v30000 }}");
    assert_eq!(parse(&rewritten(&text)).functions[0].insts().count(), 60_002);
}

#[test]
fn an_error_shows_the_line_and_leaves_the_output_alone() {
    let scratch = Scratch::new();
    let out = scratch.write("out.ll", "precious");
    let ran = lanefold(&["opt", "jit-tests/errors/undefined-value.ll", "-o"]).arg(&out).exits(2);
    let marked = "undefined-value.ll:3:20\n  |\n3 |   %c = add i32 %a, %b\n  |                    ^^";
    assert!(ran.stderr.contains(marked), "{}", ran.stderr);
    assert_eq!(fs::read_to_string(out).unwrap(), "precious");
}

#[test]
#[cfg(unix)]
fn output_goes_through_a_link_and_keeps_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new();
    let (file, link) = (scratch.write("file.ll", "old"), scratch.path("link.ll"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    lanefold(&["opt", "-", "-o"]).arg(&link).stdin("; new").exits(0);
    assert_eq!(fs::read_to_string(&file).unwrap(), "; new");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn files_that_are_not_text_are_named_for_what_they_are() {
    let complaint = |bytes: &[u8]| lanefold(&["opt", "-"]).stdin(bytes).exits(2).stderr;
    assert!(complaint(b"BC\xC0\xDE\x35\x14").contains("llvm-dis"));
    assert!(complaint(b"; ok\n; caf\xE9\n").contains("<stdin>:2:6"));
    assert!(lanefold(&["opt", "absent.ll"]).exits(2).stderr.contains("cannot read absent.ll"));
}

#[test]
fn a_function_is_selected_by_its_symbol_or_its_source_name() {
    let text = "define void @_ZN4math3dotEPf() { ret void }";
    let select = |name| lanefold(&["opt", "-", "--function", name]).stdin(text);
    for name in ["_ZN4math3dotEPf", "@_ZN4math3dotEPf", "math::dot", "math::dot(float*)"] {
        select(name).exits(0);
    }
    assert!(select("math::dott").exits(2).stderr.contains("did you mean `math::dot`?"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new();
    let mut run =
        lanefold(&["opt"]).arg(scratch.write("long.ll", "; more than a pipe holds\n".repeat(50_000)));
    let mut child = run.command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
#[ignore = "needs opt-14 and opt-22"]
fn the_llvm_that_reads_the_input_reads_the_output() {
    for (name, text) in cases() {
        let opt = if name == "llvm14.ll" { "opt-14" } else { "opt-22" };
        for (opt, output) in [(opt, folded(&text)), (opt, rewritten(&text)), ("opt-22", alone(&parse(&text)))]
        {
            let ran = tool(opt, &["-passes=verify", "-disable-output"]).stdin(output.as_str()).run();
            assert!(ran.status == Some(0) && ran.stderr.is_empty(), "{name}: {}\n{output}", ran.stderr);
        }
    }
}

#[test]
#[ignore = "needs mlir-translate-22"]
fn mlir_goes_in_and_comes_back() {
    let llvm = tool("mlir-translate-22", &["--mlir-to-llvmir", "jit-tests/text/aggregates.mlir"]).stdout();
    let mlir = tool("mlir-translate-22", &["--import-llvm"]).stdin(folded(&llvm)).stdout();
    assert!(mlir.contains("llvm.fmul %arg0, %arg0") && mlir.contains("@from_a_constant"), "{mlir}");
    for op in ["shufflevector", "insertvalue", "extractvalue"] {
        assert!(llvm.contains(op) && !mlir.contains(op), "{mlir}");
    }
}

#[test]
fn what_is_not_valid_is_refused_or_printed_without_a_panic() {
    let one = [Lane::Bits(1)];
    for ty in [Type::Void, Scalar::Int(0).into(), Scalar::Int(200).into(), Scalar::I8.by(0), Scalar::I8.by(2)]
    {
        assert_eq!(text::print_constant(ty, &one), "<invalid>");
        assert!(text::parse_constant("splat (1)", ty).is_ok() == (ty == Scalar::I8.by(2)), "{ty}");
    }
    assert_eq!(lanefold::ir::Span { start: 9, end: 9 }.position("é"), (1, 2));

    let mut function = text::parse("define i8 @f(i8 %a) { ret i8 %a }").unwrap().functions.remove(0);
    let (ret, foreign) = (function.insts().next().unwrap(), function.values.next_key());
    assert_eq!(text::print_instruction(&function, ret).unwrap(), "ret i8 %a");
    assert_eq!(text::print_instruction(&function, foreign), None);
    function[ret].args[0] = foreign;
    assert_eq!(text::print_functions(&[&function]), "; @f refers to a value that it lacks\n");
    assert!(lanefold::report::run(&[&function], |_, _| {}).is_err());
}

//! Every intrinsic's expansion against the instruction that LLVM compiles the call to.

use std::fmt::Write;

use lanefold::ir::{self, Builder, FloatPredicate, Function, Intrinsic, Lane, Op, Prototype, Scalar, Type};
use lanefold::text;

use crate::support::{Scratch, root, tool};

/// A function that reads the operands from one buffer and writes the result to another. The last
/// operand is the constant `last`, if there is one.
fn caller(name: &str, prototype: &Prototype, last: Option<Vec<Lane>>) -> Function {
    let mut function = Function::new(name, &[Scalar::PTR.into(); 2], Type::Void);
    let mut builder = Builder::new(&mut function);
    let [input, output] = builder.params();
    let slot = |builder: &mut Builder, buffer, at: u32| {
        let at = builder.scalar(at);
        builder.element(Type::array(Scalar::I8.into(), 128), buffer, at)
    };
    let mut args = Vec::new();
    for (at, &ty) in (0..).zip(&prototype.params) {
        let pointer = slot(&mut builder, input, at);
        args.push(builder.load(ty, pointer));
    }
    if let (Some(lanes), Some(arg)) = (last, args.last_mut()) {
        *arg = builder.function.add_constant(builder.ty(*arg), lanes.into_iter().collect());
    }
    let result = builder.push(Op::Intrinsic(prototype.intrinsic), &args, prototype.result);
    for (at, ty) in (0..).zip(prototype.result.leaves()) {
        let mut part = if ty == prototype.result { result } else { builder.field(result, &[at]) };
        if ty.lane().is_some_and(Scalar::is_float) {
            // Which NaN comes out is not specified.
            let (is_nan, marker) = (builder.fcmp(FloatPredicate::Uno, part, part), builder.splat(ty, 1234));
            part = builder.select(is_nan, marker, part);
        } else if ty.lane() == Some(Scalar::BOOL) {
            part = builder.cast(ir::LaneOp::ZExt, part, Scalar::I8);
        }
        let pointer = slot(&mut builder, output, at);
        builder.store(part, pointer);
    }
    builder.ret(None);
    builder.finish().unwrap_or_else(|error| panic!("{prototype:?}: {error}"));
    function
}

/// The last operands to try: some immediates, or else a variable and some constants.
fn last_operands(prototype: &Prototype, rng: &mut fastrand::Rng) -> Vec<Option<Vec<Lane>>> {
    let ty = prototype.params[prototype.params.len() - 1];
    let constant = |bits: &mut dyn FnMut() -> i64| {
        Some(ty.lanes().map(|lane| Lane::Bits(bits() as u128 & lane.ones())).collect())
    };
    match prototype.immediates.clone() {
        Some(allowed) => {
            rng.choose_multiple(allowed, 16).into_iter().map(|bits| constant(&mut || bits)).collect()
        }
        None if prototype.params.len() == 1 || ty.lane().is_some_and(Scalar::is_float) => vec![None],
        None => vec![
            None,
            constant(&mut || 3),
            constant(&mut || -3),
            constant(&mut || 64),
            constant(&mut || rng.i64(-9..70)),
        ],
    }
}

/// Each call of the intrinsics that `chosen` names, with its expansion.
fn pairs(chosen: impl Fn(&str) -> bool) -> Vec<(String, [Function; 2])> {
    let (mut pairs, mut rng) = (Vec::new(), fastrand::Rng::with_seed(1));
    let wide = Intrinsic::taking(Scalar::Int(128).into());
    for prototype in
        Intrinsic::all().chain(wide).filter(|prototype| chosen(prototype.intrinsic.name.as_str()))
    {
        for last in last_operands(&prototype, &mut rng) {
            let title = format!(
                "{} on {} with {:?}",
                prototype.intrinsic.name,
                prototype.params[0],
                last.as_ref().map(|lanes| lanes[0])
            );
            let call = caller(&format!("call{}", pairs.len()), &prototype, last);
            let mut expansion = call.expand_intrinsics(|_, _| false).into_owned();
            expansion.name = format!("expansion{}", pairs.len()).into();
            pairs.push((title, [call, expansion]));
        }
    }
    pairs
}

#[test]
fn every_expansion_is_valid_and_generic() {
    for (title, [_, expansion]) in pairs(|_| true) {
        ir::verify(&expansion).unwrap_or_else(|error| panic!("{title}: {error}"));
        assert!(!expansion.insts().any(|inst| matches!(expansion[inst].op, Op::Intrinsic(_))), "{title}");
    }
}

#[test]
fn names_are_found_through_type_suffixes_only() {
    let found = |name| Intrinsic::named(name).map(|intrinsic| intrinsic.name.as_str());
    assert_eq!(found("vector.insert.v8f32.v4f32"), Some("vector.insert"));
    assert_eq!(found("experimental.vector.reverse.v4i32"), Some("experimental.vector.reverse"));
    assert_eq!(found("x86.avx2.psllv.d.256"), Some("x86.avx2.psllv.d.256"));
    assert_eq!(found("aarch64.neon.sqdmulh.lane.v4i16.v4i16"), None);
    assert_eq!(found("x86.sse.rsqrt.ps"), None);
}

/// Compiles the calls and their expansions with LLVM, and runs both with the command `runner`.
fn compare(chosen: impl Fn(&str) -> bool, machine: &[&str], compiler: &str, runner: &[&str]) {
    let (pairs, scratch) = (pairs(chosen), Scratch::new());
    let (mut header, mut cases) = (String::new(), String::new());
    for (at, (title, _)) in pairs.iter().enumerate() {
        writeln!(header, "Function call{at}, expansion{at};").unwrap();
        writeln!(cases, "{{{title:?}, call{at}, expansion{at}}},").unwrap();
    }
    scratch.write("cases.h", format!("{header}static const Case cases[] = {{\n{cases}}};\n"));
    let module = text::print_functions(&pairs.iter().flat_map(|pair| &pair.1).collect::<Vec<_>>());
    let (object, program) = (scratch.path("cases.o"), scratch.path("compare"));
    let options = [machine, &["-O1", "-relocation-model=pic", "-filetype=obj", "-o"]].concat();
    tool("llc-22", &options).arg(&object).stdin(module).exits(0);
    let driver = root().join("jit-tests/suites/intrinsics.c");
    tool(compiler, &["-O1", "-static", "-I"])
        .arg(scratch.path(""))
        .arg(driver)
        .arg(object)
        .arg("-lm")
        .arg("-o")
        .arg(&program)
        .exits(0);
    let differing = tool(runner[0], &runner[1..]).arg(program).stdout();
    assert!(differing.is_empty(), "these differ from their expansions:\n{differing}");
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "needs LLVM 22, and qemu on a CPU without AVX2"]
fn x86_and_generic_expansions_match_the_cpu() {
    let is_native = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    let runner: &[&str] = if is_native { &["env"] } else { &["qemu-x86_64", "-cpu", "max"] };
    // LLVM compiles only the factor 2 for x86.
    let compiles =
        |name: &str| !name.starts_with("aarch64.") && (!name.contains("interleave") || name.ends_with('2'));
    compare(compiles, &["-mtriple=x86_64-linux-gnu", "-mattr=+avx2,+fma"], "cc", runner);
}

#[test]
#[ignore = "needs LLVM 22, qemu and a cross compiler"]
fn neon_expansions_match_the_emulator() {
    let machine = ["-mtriple=aarch64-linux-gnu", "-mattr=+dotprod"];
    compare(|name| name.starts_with("aarch64."), &machine, "aarch64-linux-gnu-gcc", &["qemu-aarch64"]);
}

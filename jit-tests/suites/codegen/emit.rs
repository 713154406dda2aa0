//! `lanefold emit`, and its objects linked with C.

use crate::support::{Scratch, lanefold, tool};

const CALLEES: &str = "jit-tests/lowering/calls.ll";

/// Links the callees with their C caller, which compares each result itself, and runs the program.
fn link_and_run(target: &str, compiler: &str, flags: &[&str], emulator: Option<&str>) {
    let scratch = Scratch::new();
    let (object, program) = (scratch.path("calls.o"), scratch.path("calls"));
    lanefold(&["emit", CALLEES, "--as", "obj", "--target", target, "-o"]).arg(&object).stdout();
    let arguments = [&["-O1", "-Wl,--fatal-warnings", "jit-tests/lowering/calls.c"], flags].concat();
    tool(compiler, &arguments).arg(&object).arg("-lm").arg("-o").arg(&program).stdout();
    let run = emulator.map_or_else(|| tool(&program, &[]), |emulator| tool(emulator, &[]).arg(&program));
    assert_eq!(run.stdout(), "all agree\n");
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[ignore = "needs a C compiler that has _Float16"]
fn objects_link_with_c() {
    link_and_run("x86-64-v2", "cc", &["-fPIE", "-pie"], None);
    link_and_run("native", "cc", &["-static"], None);
}

#[test]
#[ignore = "needs aarch64-linux-gnu-gcc and qemu-aarch64"]
fn aarch64_objects_link_with_c() {
    link_and_run("aarch64", "aarch64-linux-gnu-gcc", &["-static"], Some("qemu-aarch64"));
}

#[test]
#[ignore = "needs llvm-nm-22"]
fn symbols_follow_signature_and_linkage() {
    let scratch = Scratch::new();
    let ir = "@count = external global i32
        define void @plain() { ret void }
        define internal void @local() { ret void }
        define linkonce_odr void @shared() { ret void }
        define void @wide(<8 x float> %x) { ret void }
        define void @longs(i128 %a, i128 %b, i64 %c, i128 %d) { ret void }
        define ptr @address() { ret ptr @count }";
    lanefold(&["emit", "-", "--as", "obj", "-o"]).arg(scratch.path("f.o")).stdin(ir).stdout();
    let symbols = tool("llvm-nm-22", &["--format=posix"]).arg(scratch.path("f.o")).stdout();
    let symbols: Vec<String> =
        symbols.lines().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        symbols,
        ["address T", "count U", "local t", "longs.packed T", "plain T", "shared W", "wide.packed T"]
    );
}

#[test]
fn a_function_is_left_out_only_on_request() {
    let scratch = Scratch::new();
    let ir = "declare void @g()\ndefine void @calls() {\ncall void @g()\nret void\n}\ndefine void @fine() {\nret void\n}";
    let output = scratch.write("out", "precious");
    let refused = lanefold(&["emit", "-", "--as", "obj", "-o"]).arg(&output).stdin(ir).exits(2);
    assert!(refused.stderr.contains("cannot compile @calls: `call @g` is not modelled"), "{refused:?}");
    assert_eq!(std::fs::read_to_string(output).unwrap(), "precious");

    let partial = lanefold(&["emit", "-", "--as", "asm", "--keep-going"]).stdin(ir).exits(0);
    assert!(partial.stderr.starts_with("warning: ") && partial.stdout.starts_with("fine:\n"), "{partial:?}");
    assert_eq!(
        lanefold(&["emit", "-", "--as", "asm", "--function", "fine"]).stdin(ir).stdout(),
        partial.stdout
    );
}

const REVERSED_TWICE: &str = "define <4 x i32> @f(<4 x i32> %a) {
    %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
    %s = xor <4 x i32> %r, <i32 1, i32 2, i32 3, i32 4>
    %t = shufflevector <4 x i32> %s, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
    ret <4 x i32> %t
}";

#[test]
fn folds_unless_told_not_to() {
    let shuffles = |flags: &[&str]| {
        lanefold(&[&["emit", "-", "--as", "clif"], flags].concat())
            .stdin(REVERSED_TWICE)
            .stdout()
            .matches("shuffle")
            .count()
    };
    assert_eq!((shuffles(&[]), shuffles(&["--no-fold"])), (0, 2));
}

#[test]
fn assembly_shows_constants_as_data_and_follows_the_triple() {
    for (triple, instruction) in [("x86_64-pc-linux-gnu", "pxor"), ("aarch64-unknown-linux-gnu", "eor")] {
        let ir = format!("target triple = \"{triple}\"\n{REVERSED_TWICE}");
        let listing = lanefold(&["emit", "-", "--as", "asm"]).stdin(ir).stdout();
        assert!(listing.contains(instruction), "{listing}");
        assert!(
            listing.ends_with(".bytes    04 00 00 00 03 00 00 00 02 00 00 00 01 00 00 00\n"),
            "{listing}"
        );
    }
}

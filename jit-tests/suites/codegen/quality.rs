//! The instructions that common operations become.

use crate::support::lanefold;

/// The instructions of a function, without its frame, its return and whole-register copies.
fn instructions(target: &str, ir: &str) -> Vec<String> {
    let listing = lanefold(&["emit", "-", "--as", "asm", "--no-fold", "--target", target]).stdin(ir).stdout();
    let lines = listing.lines().filter_map(|line| Some(line.split_once(":  ")?.1));
    let is_copy = |line: &str| {
        (line.starts_with("movdqa") || line.starts_with("mov ")) && !line.contains(['(', '[', '#'])
    };
    let is_frame =
        |line: &str| ["%rbp", "x29", "ret", ".bytes", "nop"].iter().any(|part| line.contains(part));
    lines
        .filter(|line| !is_copy(line) && !is_frame(line))
        .filter_map(|line| line.split(' ').next())
        .map(str::to_owned)
        .collect()
}

/// A function of `%a` and `%b`, of type `T`, that returns the `%r` of `body`.
fn binary(ty: &str, body: &str) -> String {
    format!("define T @f(T %a, T %b) {{\n{}\nret T %r\n}}", body.replace("; ", "\n")).replace('T', ty)
}

#[test]
fn a_vector_add_is_one_instruction() {
    let ir = binary("<4 x i32>", "%r = add T %a, %b");
    assert_eq!(instructions("x86-64-v2", &ir), ["paddd"]);
    assert_eq!(instructions("x86-64-v3", &ir), ["vpaddd"]);
    assert_eq!(instructions("aarch64", &ir), ["add"]);
}

#[test]
fn idioms_get_their_natural_instructions() {
    let cases = [
        ("<4 x float>", "%c = fcmp olt T %a, %b; %r = select <4 x i1> %c, T %a, T %b", "minps", "fcmgt bsl"),
        ("<2 x double>", "%c = fcmp uge T %a, %b; %r = select <2 x i1> %c, T %a, T %b", "maxpd", "fcmgt bsl"),
        ("<8 x i16>", "%c = icmp ugt T %a, %b; %r = select <8 x i1> %c, T %a, T %b", "pmaxuw", "umax"),
        ("<4 x i32>", "%r = ashr T %a, splat (i32 3)", "psrad", "sshr"),
        ("<4 x i32>", "%r = mul T %a, splat (i32 8)", "pslld", "shl"),
        ("<4 x i32>", "%n = xor T %a, splat (i32 -1); %r = and T %n, %b", "pandn", "bic"),
        ("<4 x i32>", "%s = add T %a, %b; %t = add T %s, %a; %r = sub T %t, %s", "", ""),
        (
            "<4 x i32>",
            "%l = shl T %a, splat (i32 8); %h = lshr T %a, splat (i32 24); %r = or T %h, %l",
            "pshufb",
            "ldr tbl",
        ),
        ("<16 x i8>", "%r = call T @llvm.uadd.sat(T %a, T %b)", "paddusb", "uqadd"),
        ("<8 x i16>", "%r = call T @llvm.x86.sse2.psrai.w(T %a, i32 99)", "psraw", "sshr"),
        (
            "<4 x float>",
            "%x = extractelement T %b, i32 0; %r = insertelement T %a, float %x, i32 2",
            "insertps",
            "mov",
        ),
    ];
    for (ty, body, sse, neon) in cases {
        assert_eq!(instructions("x86-64-v2", &binary(ty, body)).join(" "), sse, "{body}");
        assert_eq!(instructions("aarch64", &binary(ty, body)).join(" "), neon, "{body}");
    }
}

#[test]
fn widening_multiplies_and_reductions_are_natural_on_neon() {
    let product = "define <4 x i32> @f(ptr %p, ptr %q) {
        %a = load <4 x i16>, ptr %p
        %b = load <4 x i16>, ptr %q
        %x = sext <4 x i16> %a to <4 x i32>
        %y = sext <4 x i16> %b to <4 x i32>
        %r = mul <4 x i32> %x, %y
        ret <4 x i32> %r
    }";
    assert_eq!(instructions("aarch64", product), ["ld1r", "ld1r", "smull"]);
    let sum = "define i32 @f(<4 x i32> %a) {
        %r = call i32 @llvm.vector.reduce.add(<4 x i32> %a)
        ret i32 %r
    }";
    assert_eq!(instructions("aarch64", sum), ["addv", "mov"]);
}

#[test]
fn dead_code_costs_nothing() {
    let ir = "define i32 @f(ptr %p, i32 %a) {
        %x = load i32, ptr %p
        %y = udiv i32 %a, %x
        %z = frem float 1.0, 2.0
        ret i32 %a
    }";
    assert_eq!(instructions("x86-64-v2", ir), ["movq"]);
}

#[test]
fn a_loop_holds_only_what_changes() {
    let ir = "define void @f(ptr noalias %p, ptr noalias %scale, i64 %end) {
    entry:
        br label %loop
    loop:
        %i = phi i64 [ 0, %entry ], [ %next, %loop ]
        %s = load <4 x float>, ptr %scale
        %t = fadd <4 x float> %s, splat (float 1.5)
        %at = getelementptr i8, ptr %p, i64 %i
        %x = load <4 x float>, ptr %at, align 1
        %y = fmul <4 x float> %x, %t
        %z = fneg <4 x float> %y
        store <4 x float> %z, ptr %at
        %next = add i64 %i, 16
        %done = icmp eq i64 %next, %end
        br i1 %done, label %exit, label %loop
    exit:
        ret void
    }";
    let listed = instructions("x86-64-v2", ir).join(" ");
    assert!(listed.ends_with(" movdqu mulps xorps movups addq cmpq jne"), "{listed}");
}

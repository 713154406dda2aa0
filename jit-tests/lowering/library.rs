//! The JIT and [`codegen::define`], as a program that embeds them sees them.

use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::default_libcall_names;
use lanefold::codegen::{self, Convention, Error, Jit};
use lanefold::ir::Function;
use lanefold::target::Target;
use lanefold::text;

fn read(ir: &str) -> Function {
    text::parse(ir).unwrap().functions.remove(0)
}

#[test]
fn a_packed_call_needs_no_alignment_and_touches_no_padding() {
    let function = read(
        "define <3 x i16> @f(i8 %n, <3 x i16> %a) {
        %r = udiv <3 x i16> <i16 100, i16 200, i16 300>, %a
        ret <3 x i16> %r
    }",
    );
    let jit = Jit::compile(&[&function], Target::host()).unwrap();
    let (mut arguments, mut result) = ([0u8; 17], [0xaau8; 9]);
    arguments[9..15].copy_from_slice(&[1, 0, 2, 0, 30, 0]);
    // SAFETY: The arguments lie as `{ i8, <3 x i16> }` does, and no lane divides by zero.
    unsafe { jit.call(0, arguments[1..].as_ptr(), result[1..].as_mut_ptr()) };
    assert_eq!(result, [0xaa, 100, 0, 100, 0, 10, 0, 0xaa, 0xaa]);
}

#[test]
fn the_jit_refuses_what_would_reach_into_the_process() {
    let refusal = |ir| Jit::compile(&[&read(ir)], Target::host()).err().unwrap().to_string();
    assert_eq!(
        refusal("declare void @abort()\ndefine void @f() {\ncall void @abort()\nret void\n}"),
        "`call @abort` is not modelled"
    );
    assert_eq!(
        refusal("@environ = external global ptr\ndefine ptr @f() {\nret ptr @environ\n}"),
        "`@environ` is not a constant with known contents"
    );
    assert_eq!(
        refusal("define ptr @f() {\n%p = alloca [9000000 x i8]\nret ptr %p\n}"),
        "it needs more than 1 MiB of stack"
    );
    assert_eq!(
        refusal("target datalayout = \"E\"\ndefine void @f() {\nret void\n}"),
        "the data layout is big-endian"
    );
    assert_eq!(refusal("define void @f(fp128 %x) {\nret void\n}"), "the type `fp128` is not modelled");
}

#[test]
fn a_bounds_check_does_not_keep_a_function_from_the_jit() {
    let function = read(
        "@place = external global i8
    declare void @panic(ptr)
    define i8 @f(i8 %i) {
        %ok = icmp ult i8 %i, 9
        br i1 %ok, label %fine, label %failed
    failed:
        call void @panic(ptr @place)
        unreachable
    fine:
        ret i8 %i
    }",
    );
    let (jit, mut result) = (Jit::compile(&[&function], Target::host()).unwrap(), 0);
    // SAFETY: The argument is an `i8` that passes the check.
    unsafe { jit.call(0, &8, &mut result) };
    assert_eq!(result, 8);
    assert!(codegen::Code::compile(&function, Target::host()).is_err(), "an object must not lose the call");
}

#[test]
fn the_jit_refuses_another_machine() {
    let foreign = if Target::host().is_x86() { Target::Aarch64 } else { Target::X86_64V2 };
    let function = read("define void @f() {\nret void\n}");
    assert_eq!(Jit::compile(&[&function], foreign).err(), Some(Error::Host(foreign)));
    assert_eq!(codegen::supports(&function, foreign), Ok(()));
}

#[test]
fn a_malformed_function_is_an_error() {
    let empty = Function::new("f", &[], lanefold::ir::Type::Void);
    assert!(matches!(Jit::compile(&[&empty], Target::host()), Err(Error::Invalid(_))));
    assert!(matches!(codegen::Code::compile(&empty, Target::host()), Err(Error::Invalid(_))));
}

#[test]
fn a_function_goes_into_a_module_of_the_callers() {
    let function = read(
        "@table = constant [2 x float] [float 7.0, float 9.0]
    define float @f(i64 %i, float %x) {
        %p = getelementptr float, ptr @table, i64 %i
        %t = load float, ptr %p
        %r = frem float %t, %x
        ret float %r
    }",
    );
    let mut builder = JITBuilder::new(default_libcall_names()).unwrap();
    builder.symbols(codegen::routines());
    let mut module = JITModule::new(builder);
    let id = codegen::define(&mut module, &function, Convention::C).unwrap();
    assert!(matches!(codegen::define(&mut module, &function, Convention::C), Err(Error::Cranelift(_))));
    let wide = read("define void @g(<8 x float> %x) {\nret void\n}");
    assert_eq!(codegen::define(&mut module, &wide, Convention::C), Err(Error::Signature));
    module.finalize_definitions().unwrap();
    // SAFETY: That is the function's signature, and the module outlives the call.
    let call = unsafe {
        std::mem::transmute::<*const u8, extern "C" fn(i64, f32) -> f32>(module.get_finalized_function(id))
    };
    assert_eq!(call(1, 4.0), 1.0);
}

#[test]
#[cfg(target_os = "linux")]
fn dropping_a_jit_frees_its_code() {
    const JITS: usize = 1024;
    /// The bytes of executable memory that no file backs.
    fn generated_code() -> u64 {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let size = |line: &str| {
            let [range, "r-xp", _, _, "0"] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            let (start, end) = range.split_once('-')?;
            Some(u64::from_str_radix(end, 16).ok()? - u64::from_str_radix(start, 16).ok()?)
        };
        maps.lines().filter_map(size).sum()
    }
    let function = read("define i8 @f(i8 %x) {\n ret i8 %x\n}");
    let jits: Vec<Jit> = (0..JITS).map(|_| Jit::compile(&[&function], Target::host()).unwrap()).collect();
    let held = generated_code();
    drop(jits);
    // Each had a page. Other tests compile meanwhile, but nothing like as much.
    assert!(generated_code() + JITS as u64 * 4096 / 2 < held);
}

//! Builds a function, folds it, checks the fold, compiles it and calls it.

use lanefold::check::{self, Verdict};
use lanefold::codegen::Jit;
use lanefold::combine;
use lanefold::ir::{Builder, Function, Scalar};
use lanefold::target::Target;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (ty, target) = (Scalar::I32.by(4), Target::host());
    let mut function = Function::new("reversed_add", &[ty, ty], ty);
    let mut build = Builder::new(&mut function);
    let [a, b] = build.params().map(|param| build.swizzle(param, [3, 2, 1, 0]));
    let sum = build.add(a, b);
    let result = build.swizzle(sum, [3, 2, 1, 0]);
    build.ret(result);
    build.finish()?;

    let folded = combine::fold(&function, &combine::Options::new(target)).function.ok_or("nothing folded")?;
    assert_eq!((function.lane_moves(), folded.lane_moves()), (3, 0));
    assert!(matches!(
        check::refines(&function, &folded, &check::Options::default()).verdict,
        Verdict::Proved
    ));

    let jit = Jit::compile(&[&folded], target)?;
    let (arguments, mut sum) = ([[1, 2, 3, 4], [10, 20, 30, 40]], [0i32; 4]);
    // SAFETY: The buffers hold two vectors and one, and an addition is defined on all of them.
    unsafe { jit.call(0, arguments.as_ptr().cast(), sum.as_mut_ptr().cast()) };
    assert_eq!(sum, [11, 22, 33, 44]);
    println!("{sum:?}");
    Ok(())
}

//! Each stage of the pipeline on the demo's kernels, and their folded against their unfolded code.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use lanefold::codegen::Jit;
use lanefold::ir::{Function, Scalar};
use lanefold::target::{Pick, Target};
use lanefold::{check, combine, text};

const KERNELS: &str = include_str!("../src/cli/demo.ll");

/// Each kernel that folds, with its fold.
fn pairs() -> Vec<[Function; 2]> {
    let options = combine::Options::new(Target::host());
    let functions = text::parse(KERNELS).unwrap().functions.into_iter();
    functions
        .filter_map(|before| combine::fold(&before, &options).function.map(|after| [before, after]))
        .collect()
}

fn reading(c: &mut Criterion) {
    let mut group = c.benchmark_group("read");
    group.throughput(Throughput::Bytes(KERNELS.len() as u64));
    group.bench_function("kernels", |b| b.iter(|| text::parse(black_box(KERNELS)).unwrap()));
}

fn stages(c: &mut Criterion) {
    let (fold, check) = (combine::Options::new(Target::host()), check::Options::default());
    for [before, after] in &pairs() {
        let name = &before.name;
        c.bench_function(&format!("fold/{name}"), |b| b.iter(|| combine::fold(before, &fold)));
        c.bench_function(&format!("check/{name}"), |b| b.iter(|| check::refines(before, after, &check)));
        c.bench_function(&format!("compile/{name}"), |b| {
            b.iter(|| Jit::compile(&[after], Target::host()).unwrap())
        });
    }
}

/// Masks of 16 bytes are too many to be remembered, so this times the search itself.
fn planning(c: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut mask = || [(); 16].map(|()| Pick::Lane { source: random.u32(..2), lane: random.u32(..16) });
    for target in [Target::X86_64V2, Target::Aarch64] {
        c.bench_function(&format!("plan/{target}"), |b| {
            b.iter_batched(&mut mask, |picks| target.plan_shuffle(8, &picks), BatchSize::SmallInput);
        });
    }
}

/// Whole calls, as a JIT's user makes them. `lanefold bench` times the bodies alone, in cycles.
fn running(c: &mut Criterion) {
    #[repr(align(64))]
    struct Memory([f32; 512]);

    for [before, after] in &pairs() {
        let jit = Jit::compile(&[before, after], Target::host()).unwrap();
        let [mut arguments, mut result] = [(); 2].map(|()| Memory([1.5; 512]));
        let mut buffers: Vec<Memory> = before.params.iter().map(|_| Memory([1.5; 512])).collect();
        for ((index, &param), buffer) in (0..).zip(&before.params).zip(&mut buffers) {
            if before[param].ty == Scalar::PTR.into() {
                let at = before.layout.field_offset(before.packed_arguments(), index).unwrap() as usize;
                // SAFETY: The packed arguments of every kernel fit in `Memory`.
                unsafe { arguments.0.as_mut_ptr().byte_add(at).cast::<*mut Memory>().write(buffer) };
            }
        }
        for (index, side) in ["unfolded", "folded"].into_iter().enumerate() {
            // SAFETY: The kernels are defined on any values, and none reaches past 2 KiB of a buffer.
            let mut call =
                || unsafe { jit.call(index, arguments.0.as_ptr().cast(), result.0.as_mut_ptr().cast()) };
            c.bench_function(&format!("run/{}/{side}", before.name), |b| b.iter(&mut call));
        }
    }
}

criterion_group!(benches, reading, stages, planning, running);
criterion_main!(benches);

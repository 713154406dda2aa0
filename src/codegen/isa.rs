//! Cranelift's back ends, set up once for each target.

use std::sync::OnceLock;

use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use target_lexicon::{Architecture, Triple};

use super::Error;
use crate::target::Target;

/// The back end for position-independent ELF objects.
pub(super) fn for_objects(target: Target) -> &'static OwnedTargetIsa {
    static ISAS: [OnceLock<OwnedTargetIsa>; Target::ALL.len()] = [const { OnceLock::new() }; _];
    ISAS[target as usize].get_or_init(|| {
        let triple = if target.is_x86() { "x86_64-unknown-linux-gnu" } else { "aarch64-unknown-linux-gnu" };
        build(triple.parse().expect("the triple is well formed"), target, &["is_pic"])
    })
}

/// The back end for code that runs in this process.
pub(super) fn for_jit(target: Target) -> Result<&'static OwnedTargetIsa, Error> {
    static ISAS: [OnceLock<Option<OwnedTargetIsa>>; Target::ALL.len()] = [const { OnceLock::new() }; _];
    let isa = ISAS[target as usize].get_or_init(|| {
        let host =
            cranelift_native::builder().ok()?.finish(settings::Flags::new(settings::builder())).ok()?;
        offers(&*host, target).then(|| build(Triple::host(), target, &[]))
    });
    isa.as_ref().ok_or(Error::Host(target))
}

/// The best target whose instructions `isa` may use.
pub(super) fn target_of(isa: &dyn TargetIsa) -> Result<Target, Error> {
    Target::ALL.into_iter().rfind(|&target| offers(isa, target)).ok_or(Error::Isa)
}

/// The features that code for `target` may use, by the names of Cranelift's settings.
fn features(target: Target) -> impl Iterator<Item = &'static str> {
    const V2: &[&str] = &["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"];
    const V3: &[&str] = &["has_avx", "has_avx2", "has_fma", "has_bmi1", "has_bmi2", "has_lzcnt"];
    let levels: &[&[&str]] = match target {
        Target::X86_64V2 => &[V2],
        Target::X86_64V3 => &[V2, V3],
        Target::Aarch64 => &[],
    };
    levels.iter().copied().flatten().copied()
}

fn offers(isa: &dyn TargetIsa, target: Target) -> bool {
    let flags = isa.isa_flags();
    let has = |feature| flags.iter().any(|flag| flag.name == feature && flag.as_bool() == Some(true));
    match isa.triple().architecture {
        Architecture::X86_64 => target.is_x86() && features(target).all(has),
        architecture => matches!(architecture, Architecture::Aarch64(_)) && target == Target::Aarch64,
    }
}

fn build(triple: Triple, target: Target, switches: &[&str]) -> OwnedTargetIsa {
    const KNOWN: &str = "Cranelift knows this setting";
    let mut flags = settings::builder();
    for switch in
        switches.iter().chain(&["machine_code_cfg_info", "enable_llvm_abi_extensions", "enable_probestack"])
    {
        flags.enable(switch).expect(KNOWN);
    }
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [
        ("opt_level", "none"),
        ("enable_verifier", verify),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).expect(KNOWN);
    }
    let mut builder = isa::lookup(triple).expect("both back ends are built");
    features(target).for_each(|feature| builder.enable(feature).expect(KNOWN));
    builder.finish(settings::Flags::new(flags)).expect("the settings agree with each other")
}

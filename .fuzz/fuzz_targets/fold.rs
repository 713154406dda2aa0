//! The fuzzer's bytes steer the generator of `lanefold fuzz`, whose function is folded and checked.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(fault) = lanefold::fuzz::audit_bytes(bytes) {
        panic!("{fault}\n{}\n{}", fault.detail, fault.pair.as_deref().unwrap_or_default());
    }
});

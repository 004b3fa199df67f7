use impel_driver::{Compiler, Vendor, available_or_skip};
use impel_ir::*;

use crate::builder::{Builder, build, word};
use crate::catalogue;

fn assert_catalogue_compiles(compiler: &Compiler, dialect: Dialect, targets: [(&str, u32); 4]) {
    for (architecture, width) in targets {
        if !compiler.architectures().iter().any(|known| known == architecture) {
            eprintln!("skipped: this compiler is older than {architecture}");
            continue;
        }
        for kernel in catalogue::all(width) {
            let source = emit(&kernel, dialect);
            if let Err(error) = compiler.compile(&kernel.name, &source, architecture) {
                panic!("{architecture}: {error}\n{source}");
            }
        }
    }
}

#[test]
fn everything_compiles_with_nvrtc() {
    let Some(compiler) = available_or_skip("nvrtc", Compiler::load(Vendor::Nvidia)) else { return };
    let targets = [("sm_75", 32), ("sm_80", 32), ("sm_90", 32), ("sm_120", 32)];
    assert_catalogue_compiles(&compiler, Dialect::Cuda, targets);
}

#[test]
fn everything_compiles_with_hiprtc() {
    let Some(compiler) = available_or_skip("hiprtc", Compiler::load(Vendor::Amd)) else { return };
    let targets = [("gfx90a", 64), ("gfx942", 64), ("gfx1100", 32), ("gfx1201", 32)];
    assert_catalogue_compiles(&compiler, Dialect::Hip, targets);
}

#[test]
fn a_kernel_gets_only_the_helpers_it_calls() {
    let source = |ty| emit(&catalogue::expressions(32, ty), Dialect::Cuda);
    assert!(source(Scalar::I128).contains("u128 divide_u128("));
    assert!(!source(Scalar::I64).contains("divide_u128("));
}

#[test]
fn tests_of_several_bits_of_a_word_are_hidden_from_ptxas() {
    let source = |shifts: &[u32], dialect| {
        let kernel = build(32, |b| {
            let thread = b.thread();
            for &shift in shifts {
                let shifted = b.binary(Binary::Shr, thread, word(shift));
                let bit = b.binary(Binary::And, shifted, word(1));
                b.binary(Binary::Eq, bit, word(1));
            }
        });
        emit(&kernel, dialect)
    };
    assert_eq!(source(&[1, 2], Dialect::Cuda).matches(")masked(").count(), 2);
    assert!(!source(&[1], Dialect::Cuda).contains("masked("));
    assert!(!source(&[1, 2], Dialect::Hip).contains("masked("));
}

#[test]
fn large_locals_overlap_unless_they_are_needed_together() {
    let source = |is_looped: bool| {
        let kernel = build(32, |b| {
            let [first, second] =
                [4096, 2048].map(|bytes| Address { space: b.local(bytes), offset: word(0) });
            b.store(word(1), first);
            let copy = |b: &mut Builder| {
                let value = b.load(Scalar::U32, first);
                b.store(value, second);
            };
            if is_looped { b.repeat(false, |b, _| copy(b)) } else { copy(b) }
        });
        emit(&kernel, Dialect::Cuda)
    };
    assert!(source(false).contains("stack[4096]"));
    assert!(source(true).contains("stack[6144]"));
}

use impel_ir::*;

use crate::builder::{Builder, build, word};

#[track_caller]
fn assert_prunes_to(wasteful: impl FnOnce(&mut Builder), lean: impl FnOnce(&mut Builder)) {
    let (mut pruned, lean) = (build(32, wasteful), build(32, lean));
    pruned.prune();
    assert_eq!(pruned.body, lean.body);
    assert_eq!((pruned.registers, pruned.local_bytes), (lean.registers, lean.local_bytes));
}

#[test]
fn what_no_effect_depends_on_goes() {
    assert_prunes_to(
        |b| {
            let (buffer, local) = (b.buffer(1), Address { space: b.local(4), offset: word(0) });
            let loaded = b.load(Scalar::U32, buffer);
            let shuffled = b.compute(Scalar::U32, Expression::Shuffle(Shuffle::Up, loaded, word(1)));
            b.block(|b, label| {
                let low = b.thread_below(3);
                b.break_if(low, label);
                b.store(shuffled, local);
            });
            b.block(|b, _| b.output(word(7)));
        },
        |b| b.output(word(7)),
    );
}

#[test]
fn a_variable_that_only_feeds_itself_goes() {
    assert_prunes_to(
        |b| {
            let attempts = b.variable(word(0));
            b.count(word(9), |b, _| {
                let next = b.binary(Binary::Add, attempts, word(1));
                b.set(attempts, next);
            });
        },
        |b| b.count(word(9), |_, _| {}),
    );
}

#[test]
fn effects_and_the_breaks_that_skip_them_stay() {
    let kernel = |b: &mut Builder| {
        let flag = b.buffer(0);
        b.block(|b, label| {
            let low = b.thread_below(3);
            b.break_if(low, label);
            b.load_with(Access::Atomic(Ordering::Acquire, Scope::Device), Scalar::U32, flag);
        });
        b.atomic(Update::Add, flag, word(1));
    };
    assert_prunes_to(kernel, kernel);
}

#[test]
fn a_dead_load_stays_if_it_makes_a_local_outlast_a_loop() {
    let kernel = |b: &mut Builder| {
        let local = Address { space: b.local(4), offset: word(0) };
        b.count(word(9), |b, index| {
            let previous = b.load(Scalar::U32, local);
            b.output(previous);
            b.store(index, local);
        });
        b.load(Scalar::U32, local);
    };
    assert_prunes_to(kernel, kernel);
}

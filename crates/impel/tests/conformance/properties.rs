//! Random lengths, sections and densities, from a fixed seed.

use impel::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use proptest::{prop_oneof, proptest};

use crate::inputs::{affine, compose, items, word};
use crate::reference::{assert_agrees, inclusive};

proptest! {
    #![proptest_config(Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn sections_and_reversals_nest(
        len in prop_oneof![0..300usize, 0..12_000usize],
        [front, back, more] in [0..100usize, 0..100usize, 0..12_000usize],
    ) {
        assert_agrees!(
            [items(len, word)],
            |v| v.skip(front).enumerate().rev().skip(back).take(more).rev().collect(),
            v.skip(front).enumerate().rev().skip(back).take(more).rev(),
        );
    }

    #[test]
    fn a_filtered_scan_is_right_at_any_length_and_density(len in 0..20_000usize, rarity in 0..16u32) {
        let limit = u32::MAX >> rarity;
        assert_agrees!(
            [items(len, affine)],
            |v| v.filter(op!(|f| f.1 < limit)).inclusive_scan(op!(|a, b| compose(a, b))).collect(),
            inclusive(v.filter(|f| f.1 < limit), compose),
        );
    }
}

//! The items at given ranks.

use impel::prelude::*;
use impel::{Error, Result};

use super::DISTRIBUTIONS;
use crate::devices::{devices, is_host, is_real_gpu};
use crate::inputs::{float, items};

#[test]
fn ranks_agree_with_a_sort() -> Result<()> {
    for dev in devices() {
        // The CPU and the simulator sample this many. That takes the simulator long, so it gets one distribution.
        let (len, is_quick) = (131_101, is_host(&dev) || is_real_gpu(&dev));
        for (name, key) in DISTRIBUTIONS.into_iter().filter(|&(name, _)| is_quick || name == "periodic") {
            let mut keys: Vec<_> = (0..len).map(key).collect();
            let v = dev.upload(&keys)?;
            keys.sort_unstable();
            let mut lists = vec![vec![len / 2], vec![len - 1, len / 4, 0, len / 4, len / 4 + 9]];
            if is_quick {
                lists.extend([
                    vec![0],
                    vec![len - 1],
                    vec![3, len - 3],
                    (0..len).step_by(len / 99).collect(),
                ]);
            }
            for ranks in lists {
                let expected: Vec<_> = ranks.iter().map(|&rank| keys[rank]).collect();
                assert_eq!(v.iter().select_nths(&ranks)?, expected, "ranks {ranks:?} of {name} keys");
            }
        }
    }
    Ok(())
}

#[test]
fn short_chains_and_wide_keys_agree_with_a_sort_on_the_cpu() -> Result<()> {
    for (len, (name, key)) in
        [9, 1500, 33_000].into_iter().flat_map(|len| DISTRIBUTIONS.map(|keys| (len, keys)))
    {
        let (keys, ranks) = (items(len, key), [len / 2, 0, len / 5, len / 2]);
        let mut sorted = keys.clone();
        sorted.sort_unstable();
        let expected = ranks.map(|rank| sorted[rank]);
        assert_eq!(keys.par().select_nths(&ranks)?, expected, "{len} {name} keys");
        let bytes = keys.par().map(|key| (key >> 24) as u8).select_nths(&ranks)?;
        assert_eq!(bytes, expected.map(|key| (key >> 24) as u8), "{len} {name} bytes");
        assert_eq!(
            keys.par().map(|key| [1, key, key]).select_nths(&ranks)?,
            expected.map(|key| [1, key, key])
        );
    }
    Ok(())
}

#[test]
fn quantiles_round_down_among_the_items_that_a_filter_leaves() -> Result<()> {
    let (floats, fractions) = (items(3001, float), [0.0, 0.1, 0.5, 0.999, 1.0]);
    let mut kept: Vec<_> = floats.iter().copied().filter(|&x| x > -1.0).collect();
    kept.sort_by(f32::total_cmp);
    let expected =
        fractions.map(|fraction| kept[(fraction * (kept.len() - 1) as f64).floor() as usize]).to_vec();
    assert_eq!(floats.par().filter(|x| x > -1.0).quantiles(&fractions)?.as_ref(), Some(&expected));
    for dev in devices() {
        let v = dev.upload(&floats)?;
        let above = |limit: f32| v.iter().filter(op!(move |x| x > limit));
        assert_eq!(above(-1.0).quantiles(&fractions)?.as_ref(), Some(&expected));
        assert_eq!((above(f32::MAX).quantile(0.5)?, above(0.0).quantiles(&[])?), (None, Some(vec![])));
    }
    Ok(())
}

#[test]
fn of_equal_floats_it_is_the_one_that_a_stable_sort_has_there() -> Result<()> {
    for dev in devices() {
        let zeros = items(40_001, |i| 0f32.copysign(float(i)));
        let v = dev.upload(&zeros)?;
        for rank in [0, 20_000, 20_001, 20_002, 40_000] {
            assert_eq!(v.iter().select_nth(rank)?.to_bits(), zeros[rank].to_bits());
        }
    }
    let zeros = items(100_000, |i| 0f32.copysign(float(i)));
    let ranks: Vec<_> = (50_000..50_020).collect();
    let signs = |zeros: &[f32]| zeros.iter().map(|zero| zero.is_sign_negative()).collect::<Vec<_>>();
    assert_eq!(signs(&zeros.par().select_nths(&ranks)?), signs(&zeros[50_000..50_020]));
    Ok(())
}

#[test]
fn ranks_and_fractions_out_of_range_are_errors() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&[1u32, 2])?;
        assert_eq!(v.iter().select_nth(2), Err(Error::IndexOutOfRange { index: 2, len: 2 }));
        for fraction in [-0.1, 1.5, f64::NAN] {
            assert!(matches!(v.iter().quantile(fraction), Err(Error::InvalidArgument(_))));
        }
    }
    Ok(())
}

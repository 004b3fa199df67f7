//! Infinities, NaNs, signed zeros and subnormals.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::SEVERAL_TILES;

#[track_caller]
fn assert_extremes(input: &[f32], expected: Option<(f32, f32)>) -> Result<()> {
    let bits = |extremes: Option<(f32, f32)>| extremes.map(|(min, max)| (min.to_bits(), max.to_bits()));
    assert_eq!(bits(input.par().min()?.zip(input.par().max()?)), bits(expected));
    for dev in devices() {
        let v = dev.upload(input)?;
        assert_eq!(bits(v.iter().min()?.zip(v.iter().max()?)), bits(expected));
    }
    Ok(())
}

#[test]
fn no_finite_value_stands_in_for_an_infinity_or_for_nothing() -> Result<()> {
    assert_extremes(&[f32::INFINITY], Some((f32::INFINITY, f32::INFINITY)))?;
    assert_extremes(&[f32::NEG_INFINITY], Some((f32::NEG_INFINITY, f32::NEG_INFINITY)))?;
    assert_extremes(&[], None)
}

#[test]
fn a_nan_of_either_sign_is_greatest() -> Result<()> {
    assert_extremes(&[0.77, 0.0, f32::NAN, f32::INFINITY], Some((0.0, f32::NAN)))?;
    assert_extremes(&[-f32::NAN, 0.5, f32::NAN], Some((0.5, -f32::NAN)))
}

#[test]
fn the_first_of_equal_extremes_wins() -> Result<()> {
    for (first, rest) in [(0.0, -0.0), (-0.0, 0.0), (f32::from_bits(0x7fc0_0123), f32::NAN)] {
        let mut input = vec![rest; SEVERAL_TILES];
        input[0] = first;
        assert_extremes(&input, Some((first, first)))?;
    }
    Ok(())
}

#[test]
fn sums_keep_signed_zeros_subnormals_and_infinities() -> Result<()> {
    for dev in devices() {
        let sum = |input: &[f32]| dev.upload(input)?.iter().sum();
        assert_eq!(sum(&[-0.0; 1537])?.to_bits(), (-0.0f32).to_bits());
        assert_eq!(sum(&[f32::from_bits(1); 1537])?.to_bits(), 1537);
        assert_eq!(sum(&[1.0, f32::INFINITY])?, f32::INFINITY);
        assert!(sum(&[f32::NEG_INFINITY, 1.0, f32::INFINITY])?.is_nan());
    }
    Ok(())
}

//! A total or a length that only the device knows feeds the next call, with no wait between them.

use impel::Result;
use impel::prelude::*;

use crate::deferred::without_waiting;
use crate::devices::devices;

#[test]
fn a_vector_is_divided_by_its_own_sum() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
        without_waiting(&dev, || {
            let total = v.iter().sum_deferred()?;
            v.iter_mut().for_each(op!(|x| *x /= total))
        })?;
        assert_eq!(v.to_vec()?, [0.1, 0.2, 0.3, 0.4]);
    }
    Ok(())
}

#[test]
fn a_buffer_is_sorted_to_a_length_on_the_device() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload(&[3u32, 1, 2, 9, 0])?;
        without_waiting(&dev, || v.prefix_mut(&DeviceValue::new(&dev, 3)?).sort())?;
        assert_eq!(v.to_vec()?, [1, 2, 3, 9, 0]);
    }
    Ok(())
}

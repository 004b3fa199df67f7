//! Removing items from segments.

use impel::Result;
use impel::prelude::*;

use super::{items_for, layouts};
use crate::devices::devices;
use crate::inputs::{items, word};
use crate::reference::assert_same;

#[test]
fn dedup_keeps_each_segment_s_first_item_and_gives_the_new_offsets() -> Result<()> {
    for dev in devices() {
        let keys = items(items_for(&dev), |i| word(i) % 3 / 2);
        for layout in layouts(&dev).step_by(2) {
            let (mut expected, mut offsets) = (Vec::new(), vec![0]);
            for range in &layout.ranges {
                expected.extend(keys[range.clone()].chunk_by(u32::eq).map(|run| run[0]));
                offsets.push(expected.len());
            }
            let mut v = dev.upload(&keys)?;
            let segments = v.segments_mut(&layout.segments).dedup()?;
            assert_same(&v.to_vec()?, &expected);
            assert_same(&segments.offsets().to_vec()?, &offsets);
        }
    }
    Ok(())
}

#[test]
fn columns_and_ordinary_slices_lose_items_together() -> Result<()> {
    for dev in devices() {
        let (mut keys, mut values) = (dev.upload(&[1, 1, 1, 1, 2, 2, 2])?, dev.upload(b"abcdefg")?);
        let rows = (&mut keys, &mut values).chunks_mut(3).dedup_by_key(op!(|(key, _)| key))?;
        assert_eq!((values.to_vec()?, rows.offsets().to_vec()?), (b"adeg".to_vec(), vec![0, 1, 3, 4]));
        let rows = values.segments_mut(&rows).retain(op!(|letter| letter > b'd'))?;
        assert_eq!((values.to_vec()?, rows.offsets().to_vec()?), (b"eg".to_vec(), vec![0, 0, 1, 2]));
    }
    let mut words = ["a", "A", "a", "b"];
    let rows = words.par_mut().chunks_mut(2).dedup_by(|a, b| a.eq_ignore_ascii_case(b))?;
    assert_eq!((&words[..rows.items()], rows.offsets().to_vec()?), (&["a", "a", "b"][..], vec![0, 1, 3]));
    Ok(())
}

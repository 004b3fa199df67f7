//! Each way to make segments, and what each refuses.

use impel::prelude::*;
use impel::{Error, Result};

use super::layouts;
use crate::devices::devices;
use crate::reference::assert_same;

fn complaint(made: Result<Segments>) -> (&'static str, usize, &'static str) {
    match made {
        Err(Error::NotSegments { what, position, flaw }) => (what, position, flaw),
        other => panic!("{other:?}"),
    }
}

#[test]
fn offsets_lengths_ids_and_runs_agree() -> Result<()> {
    for dev in devices() {
        for layout in layouts(&dev).skip(4) {
            let (offsets, ranges) = (layout.segments.offsets().to_vec()?, &layout.ranges);
            let lengths = Vec::from_iter(ranges.iter().map(|range| range.len() as i32));
            let ids = dev.upload(&Vec::from_iter(
                (0i32..).zip(ranges).flat_map(|(id, r)| r.clone().map(move |_| id)),
            ))?;
            assert_eq!(layout.segments.len(), ranges.len());
            assert_eq!(Some(&(layout.segments.longest() as i32)), lengths.iter().max());
            assert_same(&Segments::from_lengths(&dev.upload(&lengths)?)?.offsets().to_vec()?, &offsets);
            assert_same(&Segments::from_sorted_ids(&ids, ranges.len())?.offsets().to_vec()?, &offsets);
            let mut distinct = offsets;
            distinct.dedup();
            assert_same(&Segments::from_runs(&ids)?.offsets().to_vec()?, &distinct);
        }
    }
    Ok(())
}

#[test]
fn there_may_be_no_segments_or_no_items() -> Result<()> {
    for dev in devices() {
        let mut none = DeviceVec::<i32>::new(&dev);
        assert!(Segments::from_lengths(&none)?.is_empty() && Segments::from_runs(&none)?.is_empty());
        let empty = Segments::from_sorted_ids(&none, 3)?;
        assert_eq!((empty.len(), empty.items(), empty.longest()), (3, 0, 0));
        none.segments_mut(&empty).sort()?;
    }
    Ok(())
}

#[test]
fn the_first_wrong_number_is_named() -> Result<()> {
    for dev in devices() {
        let offsets = |offsets: &[i32]| complaint(Segments::from_offsets(&dev.upload(offsets).unwrap(), 5));
        assert_eq!(offsets(&[0, 3, 2, 1, 5]), ("offset", 2, "is less than the one before it"));
        assert_eq!(offsets(&[0, 2, 6, 5]), ("offset", 2, "is past the end of the items"));
        assert_eq!(offsets(&[0, -1, 5]), ("offset", 1, "is negative or too large"));
        assert_eq!(offsets(&[1, 5]), ("offset", 0, "is not 0"));
        assert_eq!(offsets(&[0, 4]), ("offset", 1, "is the last, but is short of the end of the items"));
        assert_eq!(offsets(&[]), ("offset", 0, "is missing"));

        let lengths = Segments::from_lengths(&dev.upload(&[2, 0, -3, 4])?);
        assert_eq!(complaint(lengths), ("length", 2, "is negative or too large"));
        let ids = |ids: &[i32]| complaint(Segments::from_sorted_ids(&dev.upload(ids).unwrap(), 3));
        assert_eq!(ids(&[0, 2, 2, 1]), ("id", 3, "is less than the one before it"));
        assert_eq!(ids(&[0, 1, 2, 0, 1, 2]), ("id", 3, "is less than the one before it"));
        assert_eq!(ids(&[0, 0, 3]), ("id", 2, "is not a segment's number"));
    }
    Ok(())
}

#[test]
fn segments_that_do_not_fit_are_refused_before_anything_moves() -> Result<()> {
    for dev in devices() {
        let (mut v, segments) = (dev.upload(&[3u32, 2, 1])?, Segments::from_lengths(&dev.upload(&[2, 2])?)?);
        assert_eq!(v.segments_mut(&segments).sort(), Err(Error::LengthMismatch { left: 3, right: 4 }));
        assert!(matches!(v.chunks_mut(0).sort(), Err(Error::InvalidArgument(_))));
        if !crate::devices::is_host(&dev) {
            let elsewhere = Segments::from_lengths(&Device::cpu().upload(&[3])?)?;
            assert!(matches!(v.segments_mut(&elsewhere).sort(), Err(Error::DeviceMismatch { .. })));
        }
        assert_eq!(v.to_vec()?, [3, 2, 1]);
    }
    Ok(())
}

//! Algorithms can go into a graph: they neither wait nor allocate behind the caller's back.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::{items, word};
use crate::reference::assert_same;

#[test]
fn a_sort_and_a_scan_are_replayed_on_new_input() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload(&[0u32; 3])?;
        let mut graph = dev.record(&mut v, |v| {
            v.sort()?;
            v.inclusive_scan_in_place(op!(|a, b| a + b))
        })?;
        v.copy_from_slice(&[3, 1, 2])?;
        graph.replay(&mut v)?;
        assert_eq!(v.to_vec()?, [1, 3, 6]);
    }
    Ok(())
}

#[test]
fn a_sort_of_501_segments_is_replayed() -> Result<()> {
    let lengths = Vec::from_iter((0..501).map(|i| if i == 250 { 9000 } else { i % 7 }));
    for dev in devices() {
        let segments = Segments::from_lengths(&dev.upload::<u32>(&lengths)?)?;
        let mut keys = items(segments.items(), word);
        let mut data = (dev.upload(&vec![0; keys.len()])?, segments);
        let mut graph = dev.record(&mut data, |(v, segments)| v.segments_mut(segments).sort())?;
        data.0.copy_from_slice(&keys)?;
        graph.replay(&mut data)?;

        let mut rest = &mut keys[..];
        lengths.iter().for_each(|&len| rest.split_off_mut(..len as usize).unwrap().sort());
        assert_same(&data.0.to_vec()?, &keys);
    }
    Ok(())
}

//! Programs about running totals.

use impel::prelude::*;

use crate::{digits, on_every_device};

#[test]
fn scan_by_key() {
    on_every_device(|dev| {
        let (keys, values) = (dev.upload(b"aaabba")?, dev.upload(&[1, 2, 3, 4, 5, 6])?);
        let totals = keys.iter().runs().inclusive_scan(&values, op!(|a, b| a + b));
        assert_eq!(totals.collect()?.to_vec()?, [1, 3, 6, 4, 9, 6]);

        let heads = dev.upload(&[true, false, false, true, false, true])?;
        let runs = heads.iter().runs_by(op!(|_, is_head| !is_head));
        assert_eq!(
            runs.exclusive_scan(&values, 0, op!(|a, b| a + b)).collect()?.to_vec()?,
            [0, 1, 3, 0, 4, 0]
        );
        Ok(())
    });
}

#[test]
fn scan_matrix_by_rows() {
    const WIDTH: usize = 50;
    let cells = digits(4 * WIDTH);
    let expected = Vec::from_iter((0..cells.len()).map(|i| cells[i - i % WIDTH..=i].iter().sum::<i32>()));
    on_every_device(|dev| {
        let (mut row_by_row, mut at_once) = (dev.upload(&cells)?, dev.upload(&cells)?);
        for start in (0..cells.len()).step_by(WIDTH) {
            row_by_row.slice_mut(start..start + WIDTH).inclusive_scan_in_place(op!(|a, b| a + b))?;
        }
        at_once.chunks_mut(WIDTH).inclusive_scan(op!(|a, b| a + b))?;
        assert_eq!(row_by_row.to_vec()?, expected);
        assert_eq!(at_once.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn simple_moving_average() {
    const WINDOW: usize = 7;
    let samples = digits(100);
    let expected =
        Vec::from_iter(samples.windows(WINDOW).map(|w| w.iter().sum::<i32>() as f32 / WINDOW as f32));
    on_every_device(|dev| {
        let samples = dev.upload(&samples)?;
        let totals = dev.repeat(0, 1).chain(&samples).inclusive_scan(op!(|a, b| a + b)).collect()?;
        let ends = totals.iter().skip(WINDOW).zip(totals.slice(..totals.len() - WINDOW));
        let means = ends.map(op!(|(after, before)| (after - before) as f32 / WINDOW as f32));
        assert_eq!(means.collect()?.to_vec()?, expected);
        Ok(())
    });
}

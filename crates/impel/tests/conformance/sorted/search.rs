use impel::prelude::*;
use impel::{Error, Result};

use super::{ascending, grouped_sizes, scattered};
use crate::devices::devices;
use crate::reference::assert_same;

/// The equal range of each needle, from a count of each key.
fn ranges<K: Copy + Into<u32>>(table: &[K], needles: &[K]) -> Vec<(u32, u32)> {
    let index = |&key: &K| key.into() as usize;
    let mut below = vec![0; table.iter().chain(needles).map(index).max().unwrap_or(0) + 2];
    table.iter().for_each(|key| below[index(key) + 1] += 1);
    (1..below.len()).for_each(|key| below[key] += below[key - 1]);
    needles.iter().map(|needle| (below[index(needle)], below[index(needle) + 1])).collect()
}

fn starts(ranges: &[(u32, u32)]) -> Vec<u32> {
    ranges.iter().map(|range| range.0).collect()
}

#[test]
fn every_question_is_answered_at_any_length() -> Result<()> {
    for dev in devices() {
        for (len, count, values) in [
            (0, 300, 9),
            (1, 5, 3),
            (2, 0, 3),
            (255, 300, 200),
            (256, 999, 900),
            (257, 33, 4),
            (9001, 1100, 7000),
        ] {
            let (table, needles) = (ascending(len, values, 1), scattered(count, values + 1, 2));
            let expected = ranges(&table, &needles);
            let (on_device, wanted) = (dev.upload(&table)?, dev.upload(&needles)?);
            let sorted = on_device.iter().assume_sorted();
            let (lower, upper) =
                (sorted.lower_bounds(&wanted).collect::<u32>()?, sorted.upper_bounds(&wanted).collect()?);
            assert_same(&Vec::from_iter(lower.to_vec()?.into_iter().zip(upper.to_vec()?)), &expected);
            assert_same(&sorted.equal_ranges(&wanted).collect()?.to_vec()?, &expected);
            let members = Vec::from_iter(expected.iter().map(|(start, end)| start < end));
            assert_same(&sorted.contains_each(&wanted).collect()?.to_vec()?, &members);
            assert_same(&table.par().assume_sorted().equal_ranges(&needles).collect()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn many_needles_are_answered_however_they_fall() -> Result<()> {
    for dev in devices() {
        let (len, count) = grouped_sizes(&dev);
        let values = 2 * len as u32;
        let table = ascending(len, values, 1);
        let on_device = dev.upload(&table)?;
        let mut crowded = scattered(count, values + 9, 2);
        crowded[count / 3..].iter_mut().for_each(|needle| *needle /= 9);
        for needles in [crowded, ascending(count, values + 9, 3)] {
            let found =
                on_device.iter().assume_sorted().lower_bounds(&dev.upload(&needles)?).collect::<u32>()?;
            assert_same(&found.to_vec()?, &starts(&ranges(&table, &needles)));
            if dev.name() == "cpu" {
                let needles = &needles[..9000];
                assert_same(
                    &table.par().assume_sorted().equal_ranges(needles).collect()?,
                    &ranges(&table, needles),
                );
            }
        }
    }
    Ok(())
}

#[test]
fn each_needle_of_a_chain_is_made_once() -> Result<()> {
    for dev in devices() {
        // The keys are narrower than the answers.
        let (len, count) = grouped_sizes(&dev);
        let narrow = |keys: Vec<u32>| Vec::from_iter(keys.into_iter().map(|key| key as u16));
        let (table, needles) = (narrow(ascending(len, 60_000, 1)), narrow(scattered(count, 1 << 16, 2)));
        let (on_device, mut counted) = (dev.upload(&table)?, dev.upload(&needles)?);
        let made = counted.iter_mut().map(op!(|needle| {
            *needle ^= 1;
            *needle ^ 1
        }));
        let found = on_device.iter().assume_sorted().equal_ranges(made).collect()?;
        assert_same(&found.to_vec()?, &ranges(&table, &needles));
        assert_same(&counted.to_vec()?, &Vec::from_iter(needles.iter().map(|needle| needle ^ 1)));
    }
    Ok(())
}

#[test]
fn one_needle_is_found_in_any_order() -> Result<()> {
    for dev in devices() {
        let floats = dev.upload(&[-1.0, 0.0, -0.0, 2.0, f32::NAN, -f32::NAN])?;
        let floats = floats.iter().assume_sorted();
        assert_eq!((floats.equal_range(0.0)?, floats.equal_range(f32::NAN)?), (1..3, 4..6));

        let descending = dev.range(0..1u64 << 40).rev().assume_sorted_by(op!(|a, b| b.cmp(&a)));
        assert_eq!(descending.upper_bound(5)?, (1 << 40) - 5);

        let rows = dev.upload(&Vec::from_iter((0..300).map(|row| [row / 3 * 2; 40])))?;
        let by_first = rows.iter().assume_sorted_by_key(op!(|row| row[0]));
        assert_eq!((by_first.contains(8)?, by_first.contains(9)?), (true, false));
        assert_eq!(rows.iter().assume_sorted().lower_bound([8; 40])?, 12);
    }
    assert_eq!(["a", "of", "the"].par().assume_sorted_by_key(|word| word.len()).lower_bound(3)?, 2);
    Ok(())
}

#[test]
fn an_index_type_must_hold_the_length() -> Result<()> {
    for dev in devices() {
        let search =
            |len| dev.range(0..len).assume_sorted().lower_bounds(dev.repeat(999u32, 1)).collect::<u8>();
        assert_eq!(search(255)?.to_vec()?, [255]);
        assert_eq!(search(256).map(drop), Err(Error::Unsupported("an index of 256 as a `u8`".into())));
    }
    Ok(())
}

//! Programs that sort, or work on what is sorted.

use std::cmp::Reverse;

use impel::prelude::*;

use crate::{digits, on_every_device, random};

#[test]
fn lexicographical_sort() {
    let mut rows = random(200, |rng| [(); 3].map(|()| rng.uniform_u32(0..5) as u8));
    let [a, b, c] = [0, 1, 2].map(|column| Vec::from_iter(rows.iter().map(|row| row[column])));
    rows.sort();
    on_every_device(|dev| {
        // Tuples compare field by field, so one sort does it.
        let (mut a, mut b, mut c) = (dev.upload(&a)?, dev.upload(&b)?, dev.upload(&c)?);
        (&mut a, &mut b, &mut c).sort()?;
        assert_eq!(a.iter().zip(&b).zip(&c).map(op!(|((a, b), c)| [a, b, c])).collect()?.to_vec()?, rows);
        Ok(())
    });
}

#[test]
fn mode() {
    on_every_device(|dev| {
        // Of equal extremes the first wins, and so the least of the most frequent values.
        let sorted = dev.upload(&[9, 4, 1, 9, 7, 4, 9, 4, 1])?.iter().sorted()?;
        assert_eq!(sorted.iter().runs().lengths::<u32>().max_by_key(op!(|(_, count)| count))?, Some((4, 3)));
        Ok(())
    });
}

#[test]
fn set_operations() {
    on_every_device(|dev| {
        let (a, b) = (dev.upload(&[1, 3, 3, 5, 8])?, dev.upload(&[2, 3, 8, 8])?);
        let a = a.iter().assume_sorted();
        assert_eq!(a.merge(&b).collect()?.to_vec()?, [1, 2, 3, 3, 3, 5, 8, 8, 8]);
        assert_eq!(a.union(&b).collect()?.to_vec()?, [1, 2, 3, 3, 5, 8, 8]);
        assert_eq!(a.intersection(&b).collect()?.to_vec()?, [3, 8]);
        assert_eq!(a.difference(&b).collect()?.to_vec()?, [1, 3, 5]);
        assert_eq!(a.symmetric_difference(&b).collect()?.to_vec()?, [1, 2, 3, 5, 8]);
        assert_eq!(a.intersection(&b).count()?, 2);
        Ok(())
    });
}

#[test]
fn sort() {
    let numbers = random(10_000, |rng| rng.uniform_u32(0..1000));
    let mut ascending = numbers.clone();
    ascending.sort();
    let (even, odd): (Vec<u32>, Vec<u32>) = ascending.iter().partition(|&n| n % 2 == 0);
    on_every_device(|dev| {
        let mut v = dev.upload(&numbers)?;
        v.sort()?;
        assert_eq!(v.to_vec()?, ascending);
        v.sort_by(op!(|a, b| (a % 2).cmp(&(b % 2))))?;
        assert_eq!(v.to_vec()?, [&even[..], &odd].concat());

        let (mut scores, mut names) = (dev.upload(&[0.5f32, 2.0, -1.0, 2.0])?, dev.upload(b"abcd")?);
        (&mut scores, &mut names).sort_by_key(op!(|(score, _)| Reverse(score)))?;
        assert_eq!(names.to_vec()?, b"bdac");
        Ok(())
    });
}

/// Thrust's program times the two layouts. This checks that they agree.
#[test]
fn sorting_aos_vs_soa() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Record {
        key: i32,
        value: f32,
    }

    let keys = digits(300);
    let mut expected = Vec::from_iter((0u16..).zip(&keys).map(|(i, &key)| Record { key, value: i.into() }));
    let (unsorted, values) = (expected.clone(), Vec::from_iter(expected.iter().map(|record| record.value)));
    expected.sort_by_key(|record| record.key);
    on_every_device(|dev| {
        let mut records = dev.upload(&unsorted)?;
        records.sort_by_key(op!(|record| record.key))?;
        assert_eq!(records.to_vec()?, expected);

        let (mut keys, mut values) = (dev.upload(&keys)?, dev.upload(&values)?);
        (&mut keys, &mut values).sort_by_key(op!(|(key, _)| key))?;
        assert!(keys.iter().zip(&values).map(op!(|(key, value)| Record { key, value })).try_eq(&records)?);
        Ok(())
    });
}

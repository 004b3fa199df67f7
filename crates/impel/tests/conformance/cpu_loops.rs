//! The CPU's loops that only some types and sizes reach, on ordinary slices.

use impel::prelude::*;
use impel::{Result, bins};

use crate::inputs::{affine, compose, items, scramble, word};
use crate::reference::{assert_same, inclusive};

/// On both sides of a vector, a block and a chunk.
const LENGTHS: [usize; 7] = [127, 128, 145, 1024, 1025, 2191, 20_480];

#[test]
fn items_with_padding_or_references_are_packed_and_scattered_whole() -> Result<()> {
    let words = items(1500, word);
    let padded = Vec::from_iter(words.iter().map(|&word| (word as u8, (word >> 8) as u16)));
    let sides = padded.par().partition(|(byte, _)| byte % 3 == 0)?;
    assert_eq!(sides, padded.iter().partition(|(byte, _)| byte % 3 == 0));

    let references = Vec::from_iter(&words);
    let even = references.par().filter(|word| word % 2 == 0).collect()?;
    assert_same(&even, &Vec::from_iter(words.iter().filter(|&word| word % 2 == 0)));
    let mut reversed = vec![&0; words.len()];
    references
        .par()
        .enumerate()
        .map(|(index, word)| (words.len() - 1 - index, word))
        .scatter(&mut reversed)?;
    assert_same(&reversed, &Vec::from_iter(words.iter().rev()));
    Ok(())
}

#[test]
fn runs_of_any_length_keep_their_operands_in_order() -> Result<()> {
    for (len, mean) in LENGTHS.into_iter().flat_map(|len| [1, 5, 300, 5000].map(|mean| (len, mean))) {
        let heads = (0..len).map(|index| u32::from(scramble(index).is_multiple_of(mean)));
        let (keys, values) = (Vec::from_iter(inclusive(heads, |a, b| a + b)), items(len, affine));
        let rows = Vec::from_iter(keys.iter().copied().zip(values.iter().copied()));
        let runs = || rows.chunk_by(|a, b| a.0 == b.0);
        let scan = |run: &[(u32, _)]| Vec::from_iter(inclusive(run.iter().map(|row| row.1), compose));
        let totals = Vec::from_iter(runs().map(|run| (run[0].0, scan(run)[run.len() - 1])));

        let scanned = keys.par().runs().inclusive_scan(&values, compose).collect()?;
        assert_same(&scanned, &Vec::from_iter(runs().flat_map(scan)));
        let reduced = || keys.par().runs().reduce(&values, compose);
        assert_same(&reduced().collect()?, &totals);
        assert_same(&reduced().map(|run| run).collect()?, &totals);

        let last = |run: &[(u32, (u32, u32))]| (run[0].0, run[run.len() - 1].1.1);
        let lasts = keys.par().runs().reduce(values.par().map(|value| value.1), |_, later| later);
        assert_same(&lasts.collect()?, &Vec::from_iter(runs().map(last)));
        let lengths = keys.par().runs().lengths::<usize>().collect()?;
        assert_same(&lengths, &Vec::from_iter(runs().map(|run| (run[0].0, run.len()))));

        let lengths = Vec::from_iter(runs().flat_map(|run| [run.len(), 0]));
        let segments = Segments::from_lengths(&Device::cpu().upload(&lengths)?)?;
        let found = values.par().segments(&segments).reduce_or((1, 0), compose).collect()?;
        assert_same(&found, &Vec::from_iter(totals.iter().flat_map(|run| [run.1, (1, 0)])));
    }
    Ok(())
}

#[test]
fn a_target_of_many_regions_gets_each_value_in_order() -> Result<()> {
    const TARGET_LEN: usize = 140_000;
    for len in [5000, 20_000] {
        let pairs = items(len, |seed| (scramble(seed) as usize % 1000 * 139, affine(seed)));
        let (mut found, mut expected) = (vec![(1, 0); TARGET_LEN], vec![(1, 0); TARGET_LEN]);
        pairs.iter().for_each(|&(index, value)| expected[index] = compose(expected[index], value));
        pairs.par().scatter_reduce(&mut found, compose)?;
        assert_same(&found, &expected);
    }
    Ok(())
}

#[test]
fn a_long_histogram_leaves_out_what_is_in_no_bin() -> Result<()> {
    let special = [f32::NAN, f32::INFINITY, -0.5, 16.0];
    let samples = Vec::from_iter((0..5003).map(|seed| (word(seed) % 64) as f32 / 4.0).chain(special));
    let mut expected = [0u32; 16];
    samples[..5003].iter().for_each(|&sample| expected[sample as usize] += 1);
    assert_eq!(samples.par().histogram::<u32>(bins::even(0.0..16.0, 16)?)?, expected);
    Ok(())
}

#[test]
fn an_output_that_is_written_past_the_caches_has_every_item() -> Result<()> {
    // It starts within a line, and ends within another.
    let numbers = Vec::from_iter(0..(1 << 21) + 2);
    let mut found = vec![u128::MAX; numbers.len() + 2];
    numbers.par().write_to(&mut found[1..=numbers.len()])?;
    assert!(found[1..=numbers.len()] == numbers);
    assert_eq!([found[0], found[numbers.len() + 1]], [u128::MAX; 2]);
    Ok(())
}

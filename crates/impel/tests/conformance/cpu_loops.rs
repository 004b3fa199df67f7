//! The CPU's loops that only some types and sizes reach, on ordinary slices.

use impel::Result;
use impel::prelude::*;

use crate::inputs::{affine, compose, items, scramble, word};
use crate::reference::assert_same;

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
fn an_output_that_is_written_past_the_caches_has_every_item() -> Result<()> {
    // It starts within a line, and ends within another.
    let numbers = Vec::from_iter(0..(1 << 21) + 2);
    let mut found = vec![u128::MAX; numbers.len() + 2];
    numbers.par().write_to(&mut found[1..=numbers.len()])?;
    assert!(found[1..=numbers.len()] == numbers);
    assert_eq!([found[0], found[numbers.len() + 1]], [u128::MAX; 2]);
    Ok(())
}

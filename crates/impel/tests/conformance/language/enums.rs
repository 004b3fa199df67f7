//! Enums whose variants have no fields, and constants.

use impel::Result;
use impel::prelude::*;

use self::Side::{Left, Right};
use super::{below, pairs};
use crate::devices::devices;

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Element, Key)]
enum Side {
    Left = 7,
    Right = -300,
    None = 0,
}

const SIDES: [Side; 3] = [Left, Right, Side::None];

#[device]
impl Side {
    fn opposite(self) -> Self {
        match self {
            Left => Right,
            Self::Right => Self::Left,
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug, Element)]
#[repr(u8)]
enum Card {
    Two = 2,
    Ten = 10,
    Joker = 255,
}

impl PartialEq for Card {
    fn eq(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Joker, _) | (_, Self::Joker)) || *self as u8 == *other as u8
    }
}

#[test]
fn variants_are_matched_compared_and_cast() {
    agree!(pairs(&SIDES, &SIDES) => |(a, b)| {
        let comparisons = [a == b, a != Left, a < b, a >= b, (a, 1) < (b, 2), matches!(a, Side::None | Right)];
        (a.opposite(), a as i64, b as u8, comparisons, a.cmp(&b), a.max(b))
    });
}

#[test]
fn an_enums_own_equality_holds_on_every_device() {
    let cards = [Card::Two, Card::Ten, Card::Joker];
    agree!(pairs(&cards, &cards) => |(a, b)| (a == b, [a, b] != [Card::Two; 2], a as i32));
}

#[test]
fn enums_sort_by_their_discriminants() -> Result<()> {
    let mut expected: Vec<_> = (0..3000usize).map(|i| SIDES[i * i % 7 % 3]).collect();
    let sides = expected.clone();
    expected.sort();
    for dev in devices() {
        let mut sides = dev.upload(&sides)?;
        assert_eq!(sides.iter().min()?, Some(Right));
        sides.sort()?;
        assert_eq!(sides.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn constants_are_tables_slices_and_bytes() {
    const PRIMES: &[u16] = &[2, 3, 5, 7];
    const NO_LIMIT: Option<u32> = None;
    static WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];
    agree!(below(4) => |v| {
        let at = v as usize;
        (SIDES[at % 3], PRIMES[at], PRIMES.len(), WEIGHTS[at % 3], b"acgt"[at], NO_LIMIT.unwrap_or(v))
    });
}

#[test]
fn algorithms_compare_enums_as_the_host_does() -> Result<()> {
    for dev in devices() {
        let mut cards = dev.upload(&[Card::Two, Card::Joker, Card::Ten, Card::Two])?;
        cards.replace(Card::Two, Card::Ten)?;
        assert_eq!(cards.iter().map(op!(|card| card as u8)).collect()?.to_vec()?, [10; 4]);
    }
    Ok(())
}

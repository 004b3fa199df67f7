//! `Option` and `Result`. Neither is an element, so these give what a pattern finds in them.

#![expect(
    clippy::unnecessary_lazy_evaluations,
    clippy::partialeq_to_none,
    clippy::redundant_closure,
    reason = "each form has a twin of its own"
)]

use impel::prelude::*;

use super::{below, pairs};

#[device]
fn flat<T: Element + Default>(option: Option<T>, otherwise: T) -> (bool, T) {
    match option {
        Some(value) => (true, value),
        None => (false, otherwise),
    }
}

#[device]
fn odd(v: u32) -> Option<u32> {
    if v % 2 == 1 { Some(v) } else { None }
}

#[device]
fn halved(v: u32) -> Result<u32, u8> {
    if v.is_multiple_of(2) { Ok(v / 2) } else { Err(v as u8) }
}

#[device]
fn quartered(v: u32) -> Result<u32, u8> {
    halved(halved(v)?)
}

#[test]
fn options_have_their_methods() {
    each_of!(agree!(pairs(&below(4), &below(4)) => |(a, b)| [
        flat(odd(a).map(|v| v + b), 9),
        flat(odd(a).and(odd(b)), 9),
        flat(odd(a).and_then(|v| odd(v + b)), 9),
        flat(odd(a).or(odd(b)), 9),
        flat(odd(a).or_else(|| Some(b)), 9),
        flat(odd(a).xor(odd(b)), 9),
        flat(odd(a).filter(|&v| v > b), 9),
        flat(odd(a).zip(odd(b)).map(|(a, b)| a * b), 9),
        flat((a > b).then(|| a - b), 9),
        flat((a > 1).then_some(odd(b)).flatten(), 9),
        flat(odd(a).as_ref().copied(), 9),
        flat(odd(a).max(odd(b)), 9),
        (odd(a).is_some(), odd(b).unwrap_or(7) + odd(a).unwrap_or_default()),
        (odd(a).is_none_or(|v| v > b), odd(b).unwrap_or_else(|| a)),
        (odd(a).is_some_and(|v| v > b), odd(b).map_or(7, |v| v + 1) + odd(a).map_or_else(|| b, |v| 2 * v)),
        (odd(a) == odd(b), odd(a | 1).unwrap() + odd(b | 1).expect("it is odd")),
        (odd(a) < odd(b), u32::from(odd(a) >= Some(b)) + 2 * u32::from(odd(a) != None)),
    ]));
}

#[test]
fn results_have_their_methods() {
    each_of!(agree!(below(9) => |v| [
        flat(quartered(v).ok(), 9),
        flat(quartered(v).err().map(|error| u32::from(error)), 9),
        flat(halved(v).and_then(|v| halved(v)).map(|v| v + 1).ok(), 9),
        flat(odd(v).ok_or(3u8).map_err(|error| error + 1).err().map(|error| error.into()), 9),
        (halved(v).is_ok(), halved(v).unwrap_or_else(|error| u32::from(error) * 10)),
        (halved(v).is_err(), halved(2 * v).unwrap()),
        (halved(v) == Ok(2), u32::from(halved(v) == Err(3))),
        (halved(v).is_ok_and(|half| half > 1), halved(v).unwrap_or(77)),
    ]));
}

#[test]
fn patterns_and_question_marks_look_inside() {
    const THREE: Option<u32> = Some(3);
    agree!(pairs(&below(5), &below(4)) => |(a, b)| {
        let product = || Some(odd(a)? * odd(b)?);
        let kind = match (odd(a), &odd(b)) {
            (THREE, None) => 0,
            (Some(1), Some(b)) if *b > 1 => 1,
            (Some(v), None) | (None, &Some(v)) => 10 + v,
            (Some(..), Some(_)) => 2,
            (Option::None, None) => 3,
        };
        let (Ok(mut either) | Err(mut either)) = halved(a).map_err(|error| u32::from(error) + 100);
        either += 1;
        let chained = if let Some(a) = odd(a) && a > 1 && let Ok(b) = halved(b) { a + b } else { 0 };
        let Some(sum) = odd(a + b) else { return (flat(product(), 0), kind, either, chained) };
        (flat(product(), sum), kind, either, chained)
    });
}

#[test]
fn variables_hold_options_through_loops() {
    let table = [4u32, 9, 2, 7];
    agree!(below(5), with [table] => |v| {
        let (mut best, mut previous, mut rises, mut cursor) = (None, None, 0, odd(v));
        let mut found = None;
        for item in table.iter().take(v as usize) {
            if best.is_none_or(|best| item > best) {
                best = Some(item);
            }
            rises += u32::from(previous.replace((*item, 0u8)).is_some_and(|(old, _)| old < *item));
            found = table.get(*item as usize);
        }
        while let Some(at) = cursor.take() {
            rises += 10;
            cursor = at.checked_sub(2);
        }
        if let Some((last, _)) = previous.as_mut() {
            *last += 100;
        }
        let fallback = *table.get(v as usize).unwrap_or(&0);
        (flat(best.copied(), 0), flat(previous, (0, 0)), rises, flat(found.copied(), 0), fallback)
    });
}

#[test]
fn checked_arithmetic_gives_none() {
    macro_rules! of {
        ($($ty:ty),*) => {$(
            let edges = [<$ty>::MIN, <$ty>::MAX, 0, 1, 2, 7, !0, <$ty>::MAX / 2 + 1];
            agree!(pairs(&edges, &edges) => |(a, b): ($ty, $ty)| [
                flat(a.checked_add(b), 0),
                flat(a.checked_sub(b), 0),
                flat(a.checked_mul(b), 0),
                flat(a.checked_div(b), 0),
                flat(a.checked_rem(b), 0),
                flat(a.checked_neg(), 0),
                flat(a.checked_shl(b as u32), 0),
                flat(a.checked_shr(b as u32), 0),
                flat(a.checked_pow(b as u32 % 70), 0),
                flat(a.checked_ilog2().map(|log| log as $ty), 0),
                flat((a as i32).checked_abs().map(|v| v as $ty), 0),
                flat((a as u16).checked_add_signed(b as i16).map(|v| v as $ty), 0),
                flat(u8::try_from(a).ok().map(|v| v as $ty), 0),
                flat(u8::try_from(a > b).ok().map(|v| v as $ty), 0),
                flat(i64::try_from(a).ok().map(|v| v as $ty), 0),
            ]);
        )*};
    }
    of!(i8, u64);
}

#[test]
fn options_are_captured_and_pass_between_stages() -> impel::Result<()> {
    for dev in crate::devices::devices() {
        let items = dev.upload(&below(700))?;
        for limit in [Some((1u8, 10u32)), None] {
            let kept = op!(|v| odd(v).filter(|&v| limit.is_none_or(|(_, limit)| v < limit)));
            let total = items.iter().map(kept).filter(op!(|v| v.is_some())).map(op!(|v| v.unwrap())).sum()?;
            assert_eq!(total, if limit.is_some() { 25 } else { 350 * 350 });
        }
    }
    Ok(())
}

#[test]
fn filter_map_keeps_what_is_found() -> impel::Result<()> {
    let expected = Vec::from_iter((0..5000).filter_map(|v| odd(v / 3)));
    assert_eq!(below(5000).par().filter_map(|v| odd(v / 3)).collect()?, expected);
    for dev in crate::devices::devices() {
        let (items, table) = (|| dev.range(0..5000u32), dev.upload(&[7u64, 8])?);
        assert_eq!(items().filter_map(op!(|v| odd(v / 3))).collect()?.to_vec()?, expected);
        assert_eq!(items().filter_map(op!(|v| table.get(v as usize * 1000).copied())).sum()?, 7);
        assert_eq!(items().filter_map(op!(|_| None::<u32>)).sum()?, 0);
    }
    Ok(())
}

#[test]
fn what_no_kernel_can_follow_is_refused() {
    use Option::Some as Present;

    for dev in crate::devices::gpus() {
        let refusal = |result: impel::Result<Vec<u32>>| result.unwrap_err().to_string();
        let renamed = op!(|v| u32::from(matches!(odd(v), Present(_))));
        assert!(refusal(super::mapped(&dev, &[1], renamed)).contains("by these names"));

        let shapeless = op!(|v| {
            let mut longest: Option<&[u32]> = None;
            for len in 0..v {
                longest = longest.or(Some(&[1, 2, 3][..len]));
            }
            longest.is_some().into()
        });
        assert!(refusal(super::mapped(&dev, &[2], shapeless)).contains("must hold an element"));
    }
}

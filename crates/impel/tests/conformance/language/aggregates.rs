//! Tuples, arrays and structs.

use impel::prelude::*;

use super::{below, pairs};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Padded {
    flag: bool,
    wide: u64,
    narrow: u16,
}

#[derive(Clone, Copy, Debug, Element)]
struct Pair<T>(T, T);

#[derive(Clone, Copy, Debug, Element)]
#[repr(C, align(32))]
struct Nested<T, const N: usize> {
    r#type: u8,
    items: [Pair<T>; N],
    inner: Padded,
    nothing: Nothing,
}

#[derive(Clone, Copy, Debug, Element)]
struct Nothing;

const BLANK: Padded = Padded { flag: false, wide: 1 << 40, narrow: 9 };

#[test]
fn tuples_are_built_taken_apart_and_assigned() {
    agree!(pairs(&[1u8, 250], &[(-2i64, 0.5f32), (7, -1.0)]) => |item| {
        let mut copy = (item, (), (item.0,));
        copy.0.1.0 *= 3;
        let (mut a, mut b, c);
        (a, (b, _)) = (i64::from(item.0), item.1);
        (a, b, c) = (b, a, a + b);
        (copy, item, a, b, c)
    });
}

#[test]
fn tuples_and_arrays_compare_from_the_first_item_on() {
    let items = pairs(&[0.0, 1.0, f32::NAN], &[[1u8, 2], [1, 3], [2, 0]]);
    agree!(pairs(&items, &items) => |(a, b)| [a == b, a != b, a < b, a <= b, a > b, a >= b, a.1 < b.1]);
    let items = pairs(&[-1i8, 1], &[[true, false], [false, true]]);
    agree!(pairs(&items, &items) => |(a, b)| (a.cmp(&b), a.min(b), a.max(b), a.1.max(b.1)));
}

#[test]
fn arrays_are_values() {
    agree!(below(9) => |v| {
        let at = v as usize % 3;
        let mut a = [v, v + 10, v + 20];
        let before = a;
        a[at] += 100;
        a = [a[2], a[0], a[1]];
        a.swap(0, at);
        let mut grid = [[0u8; 3]; 2];
        grid[at % 2][at] = 7;
        grid[1 - at % 2] = grid[at % 2];
        grid[0][0] += 1;
        let chosen = if v > 4 { a } else { before };
        std::mem::swap(&mut { before }[at], &mut { (before, 0) }.0[0]);
        { before }.swap(1, 2);
        let (mut older, mut newer) = ([0, 0], [0, 1]);
        for _ in 0..v {
            (older, newer) = (newer, [newer[1], older[1] + newer[1]]);
        }
        (before, a, grid, chosen, newer, a.len(), a[at..].is_empty(), [v; 0])
    });
}

#[test]
fn large_arrays_are_indexed_at_run_time() {
    const SQUARES: [u16; 5] = [0, 1, 4, 9, 16];
    agree!(below(40) => |v| {
        let mut counts = [1u32; 300];
        for i in 0..v as usize {
            counts[i * i % 300] += u32::from(SQUARES[i % 5]);
        }
        let copy = counts;
        for count in &mut counts[..100] {
            *count *= 2;
        }
        let mut sum = 0;
        for (i, count) in counts.iter().enumerate() {
            sum += i as u32 * count + copy[299 - i];
        }
        sum
    });
}

#[test]
fn large_items_are_read_and_written() {
    let rows = Vec::from_iter((0..5).map(|row| std::array::from_fn::<u16, 100, _>(|i| (row * i) as u16)));
    agree!(rows => |mut row| {
        row[usize::from(row[7])] = 999;
        row
    });
}

#[test]
fn structs_are_built_updated_and_nested() {
    let nested =
        |v: i16| Nested { r#type: 1, items: [Pair(v, -v), Pair(3, 4)], inner: BLANK, nothing: Nothing };
    agree!([nested(0), nested(1), nested(-300)] => |mut item| {
        let narrow = item.items[0].0.unsigned_abs();
        let updated = Padded { narrow, flag: true, ..item.inner };
        item.items[usize::from(narrow % 2)].1 += 5;
        item.inner = Padded { wide: updated.wide + 1, ..BLANK };
        item.r#type += 1;
        let mut both = [BLANK, updated];
        both[usize::from(narrow % 2)].narrow += 1;
        (Nested { nothing: Nothing, ..item }, Pair(both[0], both[1]))
    });
}

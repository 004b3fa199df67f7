//! `match`, `if let`, `let else` and `matches!`.

use std::cmp::Ordering;

use impel::prelude::*;

use super::{below, pairs};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Clone, Copy, Debug, Element)]
struct Tagged(u8, Point, bool);

const LIMIT: i32 = 100;
const CORNER: Point = Point { x: 5, y: 1 };

#[test]
fn scalars_match_literals_ranges_and_constants() {
    agree!([i32::MIN, -8, -7, -6, -5, -1, 0, 1, 2, 9, 10, 97, 99, 100, 101, i32::MAX] => |v| {
        let number = match v {
            ..-7 => 0,
            i32::MAX => 1,
            -5..=-1 => 2,
            0 | 2 => 3,
            small @ 1..10 if small > 5 => small,
            LIMIT => 4,
            101..=i32::MAX if v < 1000 => 5,
            other => -other,
        };
        let order = match v.cmp(&2) {
            Ordering::Less => 'l',
            Ordering::Equal => 'e',
            Ordering::Greater => 'g',
        };
        let tests = [
            matches!(v as u8, b'a'..=b'c' | b'\n'),
            matches!(v as u8 as char, 'a' | 'd'..),
            matches!(v as u128, 0xffff_ffff_ffff_ffff_ffff_ffff_ffff_ffff),
            matches!((v, v > 0), (n, true) if n % 2 == 1),
            (0..10).contains(&v),
            (-0.5..=1.0).contains(&(v as f32)),
        ];
        (number, order, tests, [(9..).contains(&v), (..9).contains(&v), (..=9).contains(&v)])
    });
}

#[test]
fn structs_tuples_and_arrays_are_taken_apart() {
    agree!(pairs(&[0, 1, 5], &[0, 1, 5]) => |(x, y)| {
        let mut tagged = Tagged(x as u8, Point { x, y }, x < y);
        let kind = match tagged {
            Tagged(0, Point { y: 0, .. }, _) => 0,
            Tagged(_, whole @ Point { x: 1, y }, true) => whole.x + y,
            Tagged(_, CORNER, _) => 1,
            Tagged(.., false) if x == y => 2,
            Tagged(tag, ..) => i32::from(tag) + 10,
        };
        let ends = match [x, y, 3, x + y] {
            [0, .., last] => last,
            [_, 1 | 5, third, _] => third,
            [first, ..] => -first,
        };
        let Tagged(ref mut tag, Point { x: ref seen, .. }, _) = tagged;
        *tag += *seen as u8;
        let Tagged(_, Point { y, .. }, flag) = &mut tagged;
        (*y, *flag) = (*y + 1, !*flag);
        let &Point { x: copied, .. } = &tagged.1;
        (kind, ends, tagged, copied)
    });
}

#[test]
fn slices_match_by_length() {
    let table = [4u32, 0, 6, 7];
    agree!(below(5), with [table] => |len| match &table[..len as usize] {
        [] => 0,
        [only] => *only,
        [first, .., 0] => first + 10,
        &[first, second, .., last] => first + second + last,
        _ => 99,
    });
}

#[test]
fn refutable_patterns_branch() {
    agree!(pairs(&below(4), &below(3)) => |item| {
        let (a @ 1.., b) = item else { return 0 };
        let mut total = 0;
        for i in 0..4 {
            let (0 | 2) = i ^ b else { continue };
            total += i;
        }
        if let (2, inner) = item {
            total += inner * 10;
        } else if let 3 = a {
            total += 100;
        }
        total
    });
}

#[test]
fn ref_mut_writes_to_a_copy_and_not_to_its_original() {
    agree!(below(3) => |n| {
        let (original, mut own) = ([n, 1], [n, 2]);
        let [ref mut copied, _] = { original };
        let bump = |[_, ref mut last]: [u32; 2]| *last += 20;
        bump(original);
        let [ref mut in_place, _] = own;
        let &mut [_, ref mut behind] = &mut { original };
        (*copied, *in_place, *behind) = (*copied + 10, 30, 40);
        (original, *copied, own)
    });
}

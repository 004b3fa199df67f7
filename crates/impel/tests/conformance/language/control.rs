//! Branches, loops, closures, and the order in which things happen.

use impel::{Error, op};

use super::{below, mapped, pairs};
use crate::devices::gpus;

#[test]
fn branches_choose_values_and_leave_early() {
    agree!(below(12) => |v| {
        if v == 11 {
            return (0, 0.0, 0);
        }
        let late;
        let mut kept = 1.5;
        if v < 3 {
            late = v + 1;
        } else if v % 2 == 0 {
            kept *= 2.0;
            late = 20;
        } else {
            late = if v > 8 { return (1, kept, 1) } else { 30 };
        }
        let labelled = 'found: {
            if v > 6 {
                break 'found 5;
            }
            kept += 1.0;
            6
        };
        (late, kept, labelled)
    });
}

#[test]
fn loops_break_and_continue() {
    agree!(below(40) => |v| {
        let (mut n, mut steps) = (v + 1, 0);
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
        let root = loop {
            n += 1;
            if n * n > v {
                break [n - 1, v];
            }
        };
        let mut visited = 0;
        'rows: for row in 0..v {
            for column in 0..8 {
                if column == 2 {
                    continue;
                } else if column > row {
                    continue 'rows;
                } else if row * column > 60 {
                    break 'rows;
                }
                visited += row ^ column;
            }
            visited += 1000;
        }
        let mut state = (v, 0);
        while let (left @ 1.., count) = state {
            state = (left / 3, count + 1);
        }
        (steps, root, visited, state)
    });
}

#[test]
fn for_loops_visit_what_iterators_do() {
    macro_rules! visits {
        (|$a:ident, $b:ident| $($item:pat in $items:expr => $number:expr;)*) => {{
            let edges = [i8::MIN, -3, 0, 1, 10, i8::MAX];
            agree!(pairs(&edges, &edges) => |($a, $b)| [$({
                let mut hash = 1i32;
                for $item in $items {
                    hash = hash.wrapping_mul(31).wrapping_add($number as i32);
                }
                hash
            }),*])
        }};
    }
    visits! { |a, b|
        i in a..b => i;
        i in a..=b => i;
        i in (a..=b).rev() => i;
        i in (a..b).step_by(7) => i;
        i in (a..=b).step_by(300) => i;
        i in (a..b).rev().step_by(usize::from(b.unsigned_abs()) + 1) => i;
        i in (i32::from(a)..i32::from(b)).step_by(4).rev() => i;
        i in u128::MAX - u128::from(a.unsigned_abs())..=u128::MAX => i;
        (at, i) in (a..=b).enumerate() => at as i8 ^ i;
        item in [a, b, 5] => item;
        &item in &[a, b, 5] => item;
        (at, item) in [a, b, 5].iter().copied().enumerate().rev() => at as i8 ^ item;
        (x, y) in &[(a, b), (b, 1)] => x | y;
        item in [a, b, 5, 6][usize::from(a < b)..=2].iter().rev() => *item;
    }
}

#[test]
fn closures_see_and_change_their_surroundings() {
    agree!(below(8) => |v| {
        let mut total = 0;
        let mut add = |amount: u32| {
            if amount > 5 {
                return false;
            }
            total += amount;
            true
        };
        let added = [add(v), add(2), add(v + 3)];
        let scale = move |(a, b): (u32, u32)| -> u32 { a * v + b };
        let v = v + 100;
        let twice = |x| scale((scale((x, 1)), v));
        let bump = |place: &mut u32| *place += 1;
        bump(&mut total);
        (added, total, twice(3))
    });
}

#[test]
fn effects_happen_in_rusts_order() {
    agree!(below(4) => |v| {
        let mut n = v;
        let mut next = || {
            n += 1;
            n
        };
        let in_order = (next() * 10 + next(), [next(), next()], next().pow(next() % 3));
        let lazy = [v > 1 && next() > 0, v > 2 || next() == 0];
        let mut cells = [0; 5];
        cells[next() as usize % 5] = next();
        cells[next() as usize % 5] += next();
        let read_first = n + {
            n *= 2;
            n
        };
        let receiver_first = n.min({
            n += 5;
            n
        });
        (in_order, lazy, cells, read_first, receiver_first, n)
    });
}

#[test]
fn what_no_kernel_can_express_is_an_error() {
    for dev in gpus() {
        let op = op!(|v: u32| {
            let (a, b) = ([v, 1], [2, 3, v]);
            let chosen = if v > 0 { &a[..] } else { &b[..] };
            chosen[1]
        });
        let error = mapped(&dev, &[1], op).unwrap_err();
        assert!(matches!(&error, Error::Unsupported(what) if what.contains(file!())), "{error}");
    }
}

#[test]
fn what_a_kernel_would_lose_is_an_error() {
    for dev in gpus() {
        let write = op!(|mut items: [u32; 2]| {
            let (front, back) = items.split_at_mut(1);
            *front.first_mut().unwrap().max(back.first_mut().unwrap()) += 10;
            items[1]
        });
        let clamped = op!(|mut items: [u32; 3]| {
            let [item, low, high] = &mut items;
            *item.clamp(low, high) += 10;
            items[1]
        });
        let taken = op!(|n: usize| (0..5).map(|v| 12 / (4 - v)).take(n).rev().sum::<u32>());
        let zipped = op!(|n: u32| (0..n)
            .zip((0..5).map(|v| 12 / (4 - v)))
            .rev()
            .fold(0, |total, (a, b)| total + a * b));
        for (outcome, cause) in [
            (mapped(&dev, &[[1, 2]], write), "`&mut`"),
            (mapped(&dev, &[[0, 1, 2]], clamped), "`&mut`"),
            (mapped(&dev, &[1], taken), "`rev`"),
            (mapped(&dev, &[1], zipped), "`rev`"),
        ] {
            assert!(matches!(&outcome, Err(Error::Unsupported(what)) if what.contains(cause)), "{outcome:?}");
        }
    }
}

#[test]
fn names_shadow_and_references_alias() {
    agree!(below(4) => |v| {
        let first = v;
        let v = v as f32 / 2.0;
        let mut inner = {
            let v = (v, first + 1);
            v.1
        };
        let (mut other, mut cells) = (9, [1, 2, 3, 4]);
        std::mem::swap(&mut inner, &mut other);
        let cell = &mut cells[first as usize];
        *cell += other;
        for cell in cells.iter_mut().rev().step_by(2) {
            *cell *= 3;
        }
        let mut largest = &cells[0];
        for cell in &cells {
            if cell > largest {
                largest = cell;
            }
        }
        let either = if first > 1 { &inner } else { &other };
        (v, inner, other, cells, *largest, either + 1)
    });
}

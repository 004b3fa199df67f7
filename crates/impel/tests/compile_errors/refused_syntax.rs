use impel::prelude::*;

fn expressions(v: &DeviceVec<u32>) {
    let _ = v.iter().map(op!(|x| "text".len() as u32 + x));
    let _ = v.iter().map(op!(|x| unsafe { x.unchecked_add(1) }));
    let _ = v.iter().map(op!(|x| matches!(x as f32, 1f32)));
    let _ = v.iter().map(op!(|x, y, z| x + y + z));
    let _ = v.iter().map(op!(|mut x| {
        #[cfg(false)]
        let x = x + 1;
        x
    }));
    let _ = v.iter().map(op!(|(mut x, mut y)| *(if x > y { &mut x } else { &mut y }) = 0));
}

fn macros(v: &DeviceVec<u32>) {
    let _ = v.iter().map(op!(|x| dbg!(x, x)));
    let _ = v.iter().map(op!(|x| vec![x].len()));
}

fn writes(v: &DeviceVec<u32>, out: &mut DeviceVec<u32>) {
    let mut total = 0;
    let _ = v.iter().for_each(op!(|x| total += x));
    let _ = v.iter().for_each(op!(|x| out[x] = 1));
}

#[device]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[derive(Clone, Copy, Element)]
enum Side {
    Left,
    Right(u32),
}

#[derive(Clone, Copy, PartialEq)]
#[device]
struct Late(u32);

fn main() {}

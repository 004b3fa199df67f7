use impel::prelude::*;

#[derive(Clone, Copy, Element)]
struct Named {
    id: u32,
    name: &'static str,
}

fn plain_closure(v: &DeviceVec<u32>) {
    let _ = v.iter().map(|x| x + 1);
}

fn typed_plain_closure(v: &DeviceVec<u32>) {
    let _ = v.iter().reduce(|a: u32, b: u32| a + b);
}

fn host_vector(v: &DeviceVec<usize>, table: Vec<u32>) {
    let _ = v.iter().map(op!(|i| table[i]));
}

fn zip_after_filter(v: &DeviceVec<u32>) {
    let _ = v.iter().filter(op!(|x| x > 1)).zip(v);
}

fn rev_after_scan(v: &DeviceVec<u32>) {
    let _ = v.iter().inclusive_scan(op!(|a, b| a + b)).rev();
}

fn narrow_scan(v: &DeviceVec<u8>, sums: &mut DeviceVec<u32>) {
    let _ = v.iter().inclusive_scan(op!(|a, b| a + b)).write_to(sums);
}

fn main() {}

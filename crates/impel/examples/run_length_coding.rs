//! Packs a text into pairs of a byte and a count, and unpacks it: output that is shorter than its input, and longer.

use impel::prelude::*;

fn encode(text: &DeviceVec<u8>) -> impel::Result<DeviceVec<(u8, u32)>> {
    text.iter().runs().lengths().collect()
}

/// The work is shared out evenly, however long some runs are.
fn decode(runs: &DeviceVec<(u8, u32)>) -> impel::Result<DeviceVec<u8>> {
    runs.iter().expand(op!(|(_, count)| count)).map(op!(|((byte, _), _)| byte)).collect()
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    let text = b"wwwwbwwwwwwbbbw";
    let runs = encode(&dev.upload(text)?)?;
    for (byte, count) in runs.to_vec()? {
        println!("{count} x {}", char::from(byte));
    }
    assert_eq!(runs.to_vec()?, [(b'w', 4), (b'b', 1), (b'w', 6), (b'b', 3), (b'w', 1)]);
    assert_eq!(decode(&runs)?.to_vec()?, text);
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}

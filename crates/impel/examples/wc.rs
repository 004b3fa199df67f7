//! Counts a file's lines, words and bytes like `LC_ALL=C wc`, and finds its longest line with a scan.
//!
//! `cargo run --release --example wc -- FILE`. With no file it makes up a text.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use impel::prelude::*;

const MADE_UP_BYTES: u64 = 100_000_000;

struct Counts {
    lines: usize,
    words: usize,
    longest_line: usize,
}

#[device]
fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Whether the printable byte at `index` is the first of its word. As in GNU's `wc` up to 9.4, a byte that is
/// neither printable nor white space neither begins a word nor ends one.
#[device]
fn begins_word(text: &[u8], index: usize) -> bool {
    for byte in text[..index].iter().copied().rev() {
        if byte.is_ascii_graphic() || is_space(byte) {
            return is_space(byte);
        }
    }
    true
}

fn count(text: &DeviceVec<u8>) -> impel::Result<Counts> {
    let lines = text.iter().filter(op!(|byte| byte == b'\n')).count()?;
    let words = text
        .iter()
        .enumerate()
        .filter(op!(|(i, byte)| byte.is_ascii_graphic() && begins_word(&text, i)))
        .count()?;

    // The scan carries the start of each line to all its bytes.
    let line_starts = text
        .iter()
        .enumerate()
        .map(op!(|(i, byte)| if byte == b'\n' { i + 1 } else { 0 }))
        .inclusive_scan(op!(|a, b| a.max(b)));
    let longest_line = line_starts.enumerate().map(op!(|(i, start)| i + 1 - start)).max()?.unwrap_or(0);
    Ok(Counts { lines, words, longest_line })
}

fn make_up_text(dev: &Device) -> impel::Result<DeviceVec<u8>> {
    let hashes =
        dev.range(0..MADE_UP_BYTES).map(op!(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_pow(3) >> 56));
    let bytes = hashes.map(op!(|hash| match hash {
        0..4 => b'\n',
        4..44 => b' ',
        _ => b'a' + (hash % 26) as u8,
    }));
    bytes.collect()
}

fn run() -> Result<(), Box<dyn Error>> {
    let (dev, paths) = (Device::best()?, Vec::from_iter(env::args_os().skip(1)));
    let text = match &paths[..] {
        [] => make_up_text(&dev)?,
        [path] => dev.upload(&fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?)?,
        _ => return Err("usage: wc [FILE]".into()),
    };

    // The first run finds or compiles the kernels.
    count(&text)?;
    let start = Instant::now();
    let Counts { lines, words, longest_line } = count(&text)?;
    let seconds = start.elapsed().as_secs_f64();

    let (bytes, rate) = (text.len(), text.len() as f64 / seconds / 1e9);
    let report = format!(
        "{lines} {words} {bytes}\n\
         longest line: {longest_line} bytes\n\
         device: {dev}\n\
         throughput: {rate:.1} GB/s, with the text already on the device\n"
    );
    // In one write, so that `| head -1` cannot close the pipe in between.
    Ok(io::stdout().write_all(report.as_bytes())?)
}

fn main() -> ExitCode {
    run().map_err(|error| eprintln!("wc: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

//! Lists the most frequent words of a file. A word is a run of ASCII letters, in either case.
//!
//! `cargo run --release --example word_count -- FILE [HOW_MANY]` prints what this does under `LC_ALL=C`:
//!
//! ```sh
//! tr -cs A-Za-z '\n' < FILE | tr A-Z a-z | grep . | sort | uniq -c | sort -s -k1,1nr | head -n HOW_MANY
//! ```

use std::cmp::{Ordering, Reverse};
use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use impel::prelude::*;

const USAGE: &str = "usage: word_count FILE [HOW_MANY]";
const LISTED_BY_DEFAULT: usize = 20;

/// The letters that fit a `u64`, at five bits each.
const HEAD_LETTERS: usize = 12;

/// It carries its first letters, so that most comparisons need not look at the text.
#[derive(Clone, Copy, Element)]
struct Word {
    head: u64,
    start: usize,
}

/// 1 to 26 for a letter, and 0 for anything else, or past the end.
#[device]
fn letter(text: &[u8], index: usize) -> u8 {
    if index < text.len() && text[index].is_ascii_alphabetic() { text[index] % 32 } else { 0 }
}

#[device]
fn word_at(text: &[u8], start: usize) -> Word {
    let (mut head, mut len) = (0, 0);
    while len < HEAD_LETTERS && letter(text, start + len) != 0 {
        head = head << 5 | letter(text, start + len) as u64;
        len += 1;
    }
    Word { head: head << (5 * (HEAD_LETTERS - len)), start }
}

#[device]
fn alphabetically(text: &[u8], a: Word, b: Word) -> Ordering {
    let is_all_in_head = a.head.is_multiple_of(32);
    if a.head != b.head || is_all_in_head {
        return a.head.cmp(&b.head);
    }
    let mut offset = HEAD_LETTERS;
    loop {
        let (left, right) = (letter(text, a.start + offset), letter(text, b.start + offset));
        if left != right || left == 0 {
            return left.cmp(&right);
        }
        offset += 1;
    }
}

/// The count of each distinct word and a place where it starts, the most frequent first.
fn tally(text: &DeviceVec<u8>) -> impel::Result<DeviceVec<(usize, usize)>> {
    let dev = text.device();
    let starts = dev
        .range(0..text.len())
        .filter(op!(|i| letter(&text, i) != 0 && (i == 0 || letter(&text, i - 1) == 0)));
    let mut words = starts.collect()?.iter().map(op!(|start| word_at(&text, start))).collect()?;
    words.sort_unstable_by(op!(|a, b| alphabetically(&text, a, b)))?;

    // Each run of equal words lies between two of these.
    let edges = dev
        .range(0..words.len() + 1)
        .filter(op!(|i| i == 0 || i == words.len() || alphabetically(&text, words[i - 1], words[i]).is_ne()))
        .collect()?;
    let runs = edges.iter().take(edges.len() - 1).zip(edges.iter().skip(1));
    let mut counts = runs.map(op!(|(first, end)| (end - first, words[first].start))).collect()?;

    // The sort is stable, so words of one count stay in alphabetical order.
    counts.sort_by_key(op!(|(count, _)| Reverse(count)))?;
    Ok(counts)
}

fn run() -> Result<(), Box<dyn Error>> {
    let (path, listed) = match &Vec::from_iter(env::args_os().skip(1))[..] {
        [path] => (path.clone(), LISTED_BY_DEFAULT),
        [path, listed] => (path.clone(), listed.to_str().and_then(|n| n.parse().ok()).ok_or(USAGE)?),
        _ => return Err(USAGE.into()),
    };
    let bytes = fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let dev = Device::best()?;
    let text = dev.upload(&bytes)?;

    // The first run finds or compiles the kernels.
    tally(&text)?;
    dev.sync()?;
    let start = Instant::now();
    let counts = tally(&text)?;
    dev.sync()?;
    let elapsed = start.elapsed();

    let words = counts.iter().map(op!(|(count, _)| count)).sum()?;
    eprintln!(
        "{words} words, {} distinct, in {elapsed:.1?} on {dev}, with the text already there",
        counts.len()
    );
    let mut out = io::stdout().lock();
    for (count, start) in counts.slice(..listed.min(counts.len())).to_vec()? {
        let letters = bytes[start..].iter().take_while(|byte| byte.is_ascii_alphabetic());
        writeln!(
            out,
            "{count:7} {}",
            String::from_iter(letters.map(|&byte| char::from(byte.to_ascii_lowercase())))
        )?;
    }
    Ok(())
}

fn main() -> ExitCode {
    run().map_err(|error| eprintln!("word_count: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

//! Searches WordNet's graph breadth first from its first noun, and squares its matrix, which counts the pointers
//! from each sense to each other.
//!
//! `cargo run --release --example wordnet_graph -- FOLDER`
//!
//! The folder has `data.noun` and its kin from Princeton's WordNet 3.0, as Debian's `wordnet-base` installs them.

mod sparse;
#[path = "../support/mod.rs"]
mod support;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use impel::prelude::*;

use crate::sparse::{Matrix, UNREACHED};
use crate::support::{Outcome, exit_with, in_file, timed};

const PARTS_OF_SPEECH: [(&str, char); 4] = [("noun", 'n'), ("verb", 'v'), ("adj", 'a'), ("adv", 'r')];

/// A sense's part of speech, and its number among those.
type Sense = (char, u32);

/// A line's own number, and the senses that it points to.
fn parse_sense(line: &str) -> Option<(u32, Vec<Sense>)> {
    let fields = Vec::from_iter(line.split_whitespace());
    let words = usize::from(u8::from_str_radix(fields.get(3)?, 16).ok()?);
    let (count, rest) = fields.get(4 + 2 * words..)?.split_first()?;
    let pointers = rest.as_chunks().0.get(..count.parse().ok()?)?.iter();
    let targets = pointers.map(|[_, number, part, _]| Some((part.parse().ok()?, number.parse().ok()?)));
    Some((fields[0].parse().ok()?, targets.collect::<Option<_>>()?))
}

/// The number of senses, and the pointers between them.
fn read_graph(folder: &Path) -> Outcome<(usize, Vec<(u32, u32)>)> {
    let (mut nodes, mut pointers) = (HashMap::new(), Vec::new());
    for (name, part) in PARTS_OF_SPEECH {
        let path = folder.join(format!("data.{name}"));
        let text = std::fs::read_to_string(&path).map_err(in_file(&path))?;
        // The licence's lines are indented.
        for (line, text) in
            (1..).zip(text.lines()).filter(|(_, text)| !text.is_empty() && !text.starts_with(' '))
        {
            let (number, targets) =
                parse_sense(text).ok_or_else(|| in_file(&path)(format!("line {line} is not a sense")))?;
            let next = nodes.len() as u32;
            let node = *nodes.entry((part, number)).or_insert(next);
            pointers.extend(targets.into_iter().map(|target| (node, target)));
        }
    }
    let edges = pointers.into_iter().map(|(node, (part, number))| match nodes.get(&(part, number)) {
        Some(&target) => Ok((node, target)),
        None => Err(format!("a pointer leads to `{number:08} {part}`, which no file has")),
    });
    Ok((nodes.len(), edges.collect::<Result<_, _>>()?))
}

fn report(nodes: usize, edges: &[(u32, u32)], out: &mut impl Write) -> Outcome {
    if nodes == 0 {
        return Err("the files have no senses".into());
    }
    let dev = Device::best()?;
    let graph =
        Matrix::from_entries(nodes, dev.upload(edges)?, DeviceVec::from_elem(&dev, 1u32, edges.len())?)?;
    writeln!(out, "{nodes} senses, {} pointers, {} distinct", edges.len(), graph.columns.len())?;

    let distances = timed("search", &dev, || graph.distances(0))?;
    let reached = distances.iter().filter(op!(|distance| distance != UNREACHED)).sorted()?;
    let levels = reached.iter().runs().lengths::<u32>().map(op!(|(_, count)| count));
    writeln!(out, "senses at each distance: {:?}", levels.collect()?.to_vec()?)?;

    let square = timed("product", &dev, || graph.times(&graph))?;
    let entries = square.rows.positions().zip(square.columns.iter().zip(&square.values));
    let weighted = entries.map(op!(|((row, _), (column, value))| {
        (row as u64 + 1).wrapping_mul((u64::from(column) + 2).pow(2)).wrapping_mul(value.into())
    }));
    let (len, paths) = (square.values.len(), square.values.iter().map(op!(|value| u64::from(value))).sum()?);
    Ok(writeln!(out, "square: {len} entries, {paths} paths, checksum {}", weighted.sum()?)?)
}

fn main() -> ExitCode {
    exit_with(|| match &Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from))[..] {
        [folder] => {
            read_graph(folder).and_then(|(nodes, edges)| report(nodes, &edges, &mut io::stdout().lock()))
        }
        _ => Err("usage: wordnet_graph FOLDER".into()),
    })
}

#[test]
fn a_diamond_with_a_doubled_edge() -> Outcome {
    let line = "00000007 29 v 01 respire 1 002 $ 00001740 v 0000 + 03110323 a 0101 01 + 02 00 | breathe";
    assert_eq!(parse_sense(line), Some((7, vec![('v', 1740), ('a', 3_110_323)])));
    let mut out = Vec::new();
    report(5, &[(0, 2), (2, 3), (0, 1), (1, 3), (0, 1), (4, 0)], &mut out)?;
    // The square has 3 at (0, 3), 2 at (4, 1) and 1 at (4, 2).
    let expected = "5 senses, 6 pointers, 5 distinct\nsenses at each distance: [1, 2, 1]\n\
                    square: 3 entries, 6 paths, checksum 245\n";
    assert_eq!(String::from_utf8(out)?, expected);
    Ok(())
}

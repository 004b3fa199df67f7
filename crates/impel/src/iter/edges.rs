//! Sorted keys, laid out for many searches.

use std::iter::zip;
use std::mem::MaybeUninit;

use impel_macros::kernel;

use crate::device::{Access, Use};
use crate::key::key_precedes;
use crate::prelude::*;
use crate::{Error, Result};

/// A full binary tree, level by level from index 1. Every search takes the same steps, and its first few share a line
/// of the cache.
pub(super) struct Edges<K> {
    nodes: DeviceVec<K>,
    len: usize,
}

impl<K: Key> Edges<K> {
    /// There is at least one edge. One that comes before its predecessor is a fault.
    pub(super) fn new(edges: impl IndexedChain<Item = K> + Clone) -> Result<Self> {
        let (len, depth) = (edges.len(), edges.len().ilog2() + 1);
        if depth >= u32::BITS {
            return Err(Error::Unsupported(format!("{len} edges; the most is {}", i32::MAX)));
        }
        // Copies of the last edge fill the tree up.
        let ranks = edges.runner().range(0..1usize << depth).map(op!(|node: usize| {
            let level = node.max(1).ilog2();
            (((2 * (node.max(1) - (1 << level)) + 1) << (depth - 1 - level)) - 1).min(len - 1)
        }));
        let earlier = edges.clone().gather(ranks.clone().map(op!(|rank| rank.saturating_sub(1))));
        let nodes = edges.gather(ranks).zip(earlier).map(op!(|(edge, before): (K, K)| {
            assert!(!key_precedes(&edge, &before), "the edges of the bins are not sorted");
            edge
        }));
        Ok(Self { nodes: nodes.collect()?, len })
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn usage(&self) -> Use<'_> {
        self.nodes.as_slice().usage(Access::Read)
    }

    /// Counts the edges that do not come after a key.
    pub(super) fn counter(&self) -> impl Op<K, usize> {
        let (nodes, len, depth) = (self.nodes.as_slice(), self.len as u32, self.nodes.len().ilog2());
        op!(|key: K| leaf_of(&nodes[..], depth, key).min(len) as usize)
    }

    /// The same on the CPU, for many keys, but that the copies of the last edge count too. The searches go down a level
    /// together, so none waits for its own last step.
    pub(super) fn count_all<'c>(&self, keys: &[K], counts: &'c mut [MaybeUninit<u32>]) -> &'c mut [u32] {
        let nodes = self.nodes.as_slice().host_items();
        counts.fill(MaybeUninit::new(1));
        // SAFETY: they have all been written.
        let counts = unsafe { counts.assume_init_mut() };
        for _ in 0..nodes.len().ilog2() {
            zip(&mut *counts, keys).for_each(|(node, key)| *node = child(nodes, *node, key));
        }
        counts.iter_mut().for_each(|leaf| *leaf -= nodes.len() as u32);
        counts
    }
}

/// As a kernel's function, it has no bounds checks on a GPU. It needs none, whatever the `1 << depth` nodes hold.
#[kernel]
#[inline]
fn leaf_of<K: Key>(nodes: &[K], depth: u32, key: K) -> u32 {
    let mut node = 1u32;
    for _ in 0..depth {
        node = child(nodes, node, &key);
    }
    node - (1 << depth)
}

#[kernel]
#[inline(always)]
fn child<K: Key>(nodes: &[K], node: u32, key: &K) -> u32 {
    2 * node + !key_precedes(key, &nodes[node as usize]) as u32
}

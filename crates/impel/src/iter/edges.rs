//! Sorted keys, laid out for many searches.

use impel_macros::kernel;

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

    /// Counts the edges that do not come after a key.
    pub(super) fn counter(&self) -> impl Op<K, usize> {
        let (nodes, len, depth) = (self.nodes.as_slice(), self.len as u32, self.nodes.len().ilog2());
        op!(|key: K| leaf_of(&nodes[..], depth, key).min(len) as usize)
    }
}

/// As a kernel's function, it has no bounds checks on a GPU. It needs none, whatever the `1 << depth` nodes hold.
#[kernel]
#[inline]
fn leaf_of<K: Key>(nodes: &[K], depth: u32, key: K) -> u32 {
    let mut node = 1u32;
    for _ in 0..depth {
        node = 2 * node + !key_precedes(&key, &nodes[node as usize]) as u32;
    }
    node - (1 << depth)
}

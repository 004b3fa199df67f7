use super::product::Factor;
use crate::{Element, device};

/// Four words of a stream.
type Block = (u32, u32, u32, u32);

/// The Philox4x32-10 generator of Salmon and others, which has 2^64 streams for each seed.
///
/// A word is computed from its seed, its stream and its position alone, so [`stream`](Self::stream) and
/// [`discard`](Self::discard) take constant time. Stream 0 is that of C++'s `philox4x32`.
///
/// ```
/// use impel::{prelude::*, random::Philox};
///
/// let mut serial = Philox::new(42);
/// let words = Device::best()?.range(0..100u64).map(op!(|i| {
///     let mut rng = Philox::new(42);
///     rng.discard(i);
///     rng.next_u32()
/// }));
/// assert_eq!(words.collect()?.to_vec()?, [(); 100].map(|()| serial.next_u32()));
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Element)]
#[doc(alias("philox4x32", "default_random_engine"))]
pub struct Philox {
    seed: u64,
    stream: u64,
    /// The number of the next word. A stream starts again after 2^64.
    position: u64,
    /// The block that holds the next word, unless that is a block's first.
    block: Block,
}

#[device]
impl Philox {
    /// The start of the seed's stream 0.
    ///
    /// ```
    /// assert_eq!(impel::random::Philox::new(0).next_u32(), 0x6627_e8d5);
    /// ```
    #[inline]
    pub fn new(seed: u64) -> Self {
        Philox { seed, stream: 0, position: 0, block: (0, 0, 0, 0) }
    }

    /// The start of another stream of the same seed. Streams are independent, even those of neighbouring numbers.
    ///
    /// ```
    /// let rng = impel::random::Philox::new(1);
    /// assert_ne!(rng.stream(5).next_u64(), rng.stream(6).next_u64());
    /// ```
    #[inline]
    #[must_use = "it leaves this generator as it is"]
    #[doc(alias = "subsequence")]
    pub fn stream(self, stream: u64) -> Self {
        Philox { stream, ..Philox::new(self.seed) }
    }

    /// Moves on as if [`next_u32`](Self::next_u32) were called `words` times.
    ///
    /// ```
    /// let mut rng = impel::random::Philox::new(20_111_115);
    /// rng.discard(9_999);
    /// assert_eq!(rng.next_u32(), 1_955_073_260);
    /// ```
    #[inline]
    #[doc(alias("skip_ahead", "advance"))]
    pub fn discard(&mut self, words: u64) {
        self.position = self.position.wrapping_add(words);
        if self.position & 3 != 0 {
            self.block = self.block_at(self.position >> 2);
        }
    }

    /// The next word of the stream.
    ///
    /// ```
    /// let mut rng = impel::random::Philox::new(0);
    /// assert_eq!([rng.next_u32(), rng.next_u32()], [0x6627_e8d5, 0xe169_c58d]);
    /// ```
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        let position = self.position;
        if position & 3 == 0 {
            self.block = self.block_at(position >> 2);
        }
        self.position = position.wrapping_add(1);
        let (a, b, c, d) = self.block;
        let (even, odd) = if position & 2 == 0 { (a, b) } else { (c, d) };
        if position & 1 == 0 { even } else { odd }
    }

    /// The stream's words from `4 * number` on.
    #[inline]
    pub(crate) fn block_at(self, number: u64) -> Block {
        let mut block =
            (number as u32, (number >> 32) as u32, self.stream as u32, (self.stream >> 32) as u32);
        let mut key = (self.seed as u32, (self.seed >> 32) as u32);
        for _ in 0..10 {
            let (a, c) =
                (Factor { word: block.0 }.times(0xd251_1f53), Factor { word: block.2 }.times(0xcd9e_8d57));
            block = (c.1 ^ block.1 ^ key.0, c.0, a.1 ^ block.3 ^ key.1, a.0);
            key = (key.0.wrapping_add(0x9e37_79b9), key.1.wrapping_add(0xbb67_ae85));
        }
        block
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The known answers that the generator's authors publish, with Random123.
    #[test]
    fn blocks_are_the_published_ones() {
        let block = |seed, stream, number| Philox::new(seed).stream(stream).block_at(number);
        assert_eq!(block(0, 0, 0), (0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8));
        assert_eq!(block(!0, !0, !0), (0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd));
        assert_eq!(
            block(0x299f_31d0_a409_3822, 0x0370_7344_1319_8a2e, 0x85a3_08d3_243f_6a88),
            (0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1)
        );
    }
}

use crate::{Element, device};

/// A Mersenne prime.
const MODULUS: u32 = (1 << 31) - 1;

/// Park and Miller's "minimal standard" generator, whose values are those of Thrust's and C++'s `minstd` engines.
///
/// It is here for programs that need those values. It repeats after 2^31 - 2 of them, and near seeds give related
/// ones, so prefer [`Philox`](super::Philox). The distributions are impel's own, and do not give Thrust's values.
///
/// ```
/// use impel::{prelude::*, random::MinStd};
///
/// let values = Device::best()?.range(0..10_000u64).map(op!(|i| {
///     let mut rng = MinStd::new(1);
///     rng.discard(i);
///     rng.next_value()
/// }));
/// assert_eq!(values.collect()?.last()?, Some(399_268_537));
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Element)]
#[doc(alias("minstd_rand", "linear_congruential_engine"))]
pub struct MinStd {
    multiplier: u32,
    /// The last value.
    state: u32,
}

#[device]
impl MinStd {
    /// The generator that multiplies by 48,271. It is Thrust's default engine, whose default seed is 1.
    ///
    /// ```
    /// assert_eq!(impel::random::MinStd::new(1).next_value(), 48_271);
    /// ```
    #[inline]
    pub fn new(seed: u32) -> Self {
        MinStd { multiplier: 48_271, state: (seed % MODULUS).max(1) }
    }

    /// The earlier form, which multiplies by 16,807.
    ///
    /// ```
    /// assert_eq!(impel::random::MinStd::original(1).next_value(), 16_807);
    /// ```
    #[inline]
    #[doc(alias = "minstd_rand0")]
    pub fn original(seed: u32) -> Self {
        MinStd { multiplier: 16_807, ..MinStd::new(seed) }
    }

    /// The next value, from 1 to 2^31 - 2.
    ///
    /// ```
    /// let mut rng = impel::random::MinStd::new(2);
    /// assert_eq!([rng.next_value(), rng.next_value()], [96_542, 365_211_588]);
    /// ```
    #[inline]
    pub fn next_value(&mut self) -> u32 {
        self.state = product(self.state, self.multiplier);
        self.state
    }

    /// Moves on as if [`next_value`](Self::next_value) were called `values` times, in a step for each bit of that.
    ///
    /// ```
    /// let mut rng = impel::random::MinStd::original(1);
    /// rng.discard(9_999);
    /// assert_eq!(rng.next_value(), 1_043_618_065);
    /// ```
    #[inline]
    pub fn discard(&mut self, mut values: u64) {
        let mut power = self.multiplier;
        while values != 0 {
            if values & 1 == 1 {
                self.state = product(self.state, power);
            }
            (power, values) = (product(power, power), values >> 1);
        }
    }

    /// A word of 32 random bits. It takes two values, and has the top 16 bits of each.
    ///
    /// ```
    /// assert_eq!(impel::random::MinStd::new(2).next_u32(), (96_542 >> 15 << 16) + (365_211_588 >> 15));
    /// ```
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        let high = self.next_value() >> 15;
        high << 16 | self.next_value() >> 15
    }
}

/// Modulo the prime, of which 2^31 leaves 1.
#[device]
#[inline]
fn product(a: u32, b: u32) -> u32 {
    let whole = (a as u64).wrapping_mul(b as u64);
    let folded = (whole as u32 & MODULUS).wrapping_add((whole >> 31) as u32);
    folded.min(folded.wrapping_sub(MODULUS))
}

use impel::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Element)]
struct Rank(u32);

#[device]
impl Rank {
    fn max(&self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }
}

fn main() {}

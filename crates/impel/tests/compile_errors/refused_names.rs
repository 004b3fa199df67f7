use impel::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Element)]
struct Rank(u32);

#[device]
impl Rank {
    fn max(&self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    fn score(self) -> u32 {
        self.0
    }
}

mod elsewhere {
    use super::*;

    trait Scored {
        fn score(&self) -> u32 {
            0
        }
    }

    impl Scored for Rank {}

    fn hidden_by_traits(v: &DeviceVec<Rank>) {
        let _ = v.iter().map(op!(|rank| rank.max(Rank(1))));
        let _ = v.iter().map(op!(|rank| (&rank).score()));
    }
}

trait Measured {
    fn size(&self) -> u32;
}

impl Rank {
    fn size(&self) -> u32 {
        0
    }
}

#[device]
impl Measured for Rank {
    fn size(&self) -> u32 {
        self.0
    }
}

fn main() {}

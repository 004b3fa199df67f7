//! Of the copies of a key, merge and each set operation take particular ones.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;

#[test]
fn copies_are_paired_from_the_first_on() -> Result<()> {
    let items = |text: &str| {
        Vec::from_iter(text.split(' ').map(|item| item.as_bytes()).map(|b| (b[0] as u32, b[1] as u32)))
    };
    for dev in devices() {
        let (a, b) = (dev.upload(&items("1a 1b 1c 2d"))?, dev.upload(&items("1x 1y 3z"))?);
        let a = a.iter().assume_sorted_by_key(op!(|(key, _)| key));
        assert_eq!(a.merge(&b).collect()?.to_vec()?, items("1a 1b 1c 1x 1y 2d 3z"));
        assert_eq!(a.union(&b).collect()?.to_vec()?, items("1a 1b 1c 2d 3z"));
        assert_eq!(a.intersection(&b).collect()?.to_vec()?, items("1a 1b"));
        assert_eq!(a.difference(&b).collect()?.to_vec()?, items("1c 2d"));
        assert_eq!(a.symmetric_difference(&b).collect()?.to_vec()?, items("1c 2d 3z"));
    }
    Ok(())
}

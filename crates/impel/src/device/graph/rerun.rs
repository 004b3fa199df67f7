//! The CPU's form of a graph. It has no launches to save, so it makes the calls again.

use super::data::{Listing, Outline};
use super::{CHANGED_BY_CALLS, CHANGED_SINCE, GraphData};
use crate::device::{Access, Use, history};
use crate::{Error, Fault, Result};

type Calls<'a, D, R> = Box<dyn Fn(&mut D) -> Result<R> + Send + 'a>;

pub(super) struct Rerun<'a, D, R> {
    calls: Calls<'a, D, R>,
    /// Whether the first run wrote each vector of the data.
    is_written: Vec<bool>,
    /// The data as the latest run left it, if that failed. A `collect_into_vec` that fails leaves its vector empty.
    after_failure: Option<Outline>,
}

impl<'a, D: GraphData, R: GraphData> Rerun<'a, D, R> {
    /// Makes the first run.
    pub(super) fn new(data: &mut D, calls: Calls<'a, D, R>) -> Result<(Self, R)> {
        let writes = |data: &D| Vec::from_iter(Listing::of(data).allocations().map(|v| v.history.writes()));
        let before = writes(data);
        let output = calls(data)?;
        let is_written = before.into_iter().zip(writes(data)).map(|(then, now)| then != now).collect();
        Ok((Self { calls, is_written, after_failure: None }, output))
    }

    pub(super) fn run(&mut self, outline: &Outline, data: &mut D, output: &mut R) -> Result<()> {
        if !self.after_failure.as_ref().is_some_and(|left| left.fits(&Listing::of(data))) {
            outline.check(&Listing::of(data), CHANGED_SINCE)?;
        }
        let outcome = (self.calls)(data);
        self.after_failure = outcome.is_err().then(|| Outline::of(&Listing::of(data)));
        if let Err(Error::Fault(fault) | Error::Poisoned(fault)) = &outcome {
            self.poison(data, output, fault);
        }
        *output = outcome?;
        outline.check(&Listing::of(data), CHANGED_BY_CALLS)
    }

    /// The calls after the fault were never made, and what they wrote last time must not pass for new.
    fn poison(&self, data: &D, output: &R, fault: &Fault) {
        let (data, output) = (Listing::of(data), Listing::of(output));
        let written = data.allocations().zip(&self.is_written).filter(|&(_, &is_written)| is_written);
        for vector in written.map(|(vector, _)| vector).chain(output.unshared()) {
            let (device, allocation) = (&vector.device, Some(vector));
            history::poison(&[Use { device, allocation, access: Access::Update, is_whole: true }], fault);
        }
    }
}

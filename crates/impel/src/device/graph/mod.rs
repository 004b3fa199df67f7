//! Calls that are recorded once and replayed, in a [`Graph`] or in another library's capture of a stream.
//!
//! While a graph is recorded its calls run as usual, and each batch also notes its launches in the thread's
//! `recording`. So a first call can compile, and a failure leaves the data as it would without a graph. `replay`
//! turns the notes into the driver's graph, and submits that as one batch.
//!
//! In a `capture` the driver takes the notes, and nothing runs. Either way a batch has a `recorder`, and takes its
//! scratch from the graph's own `memory`.

mod capture;
mod data;
mod memory;
mod recorder;
mod recording;
mod replay;
mod rerun;

use std::fmt;

pub(crate) use capture::free_vector;
pub(super) use capture::{Captures, Keepsake};
pub use data::GraphData;
pub(crate) use data::Listing;
use data::Outline;
pub(super) use recorder::{Recorder, check_may_wait, check_not_recording};
use recording::Recording;
pub(super) use recording::Step;
use replay::Replay;
use rerun::Rerun;

use super::Backend;
use crate::{Device, Error, Result};

/// A sequence of calls that a GPU repeats for the cost of one launch. See [`Device::record`].
///
/// `D` is the data that the calls work on, and `R` what they return. The graph owns `R`, and all their scratch.
///
/// ```
/// # use impel::prelude::*;
/// let dev = Device::best()?;
/// let mut v = dev.upload(&[7, 8, 9])?;
/// let mut turn = dev.record(&mut v, |v| v.rotate_left(1))?;
/// turn.replay(&mut v)?;
/// assert_eq!(v.to_vec()?, [9, 7, 8]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias("cudaGraph_t", "cudaGraphExec_t"))]
pub struct Graph<'a, D, R = ()> {
    program: Program<'a, D, R>,
    outline: Outline,
    output: R,
    device: Device,
}

enum Program<'a, D, R> {
    Host(Rerun<'a, D, R>),
    Gpu(Box<Replay>),
}

#[impel_macros::profiled]
impl Device {
    /// Runs `calls` once on `data`, and records them for [`Graph::replay`].
    ///
    /// `data` holds every vector that they use but do not make, usually in a tuple. Between replays it is yours, to
    /// upload to and read from. The vectors that they make belong to the graph, which lends out those that they return.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut input = dev.upload(&[9, 8, 7])?;
    /// let mut graph = dev.record(&mut input, |v| {
    ///     v.sort()?;
    ///     v.iter().inclusive_scan(op!(|a, b| a + b)).collect()
    /// })?;
    /// assert_eq!(graph.output().to_vec()?, [7, 15, 24]);
    ///
    /// input.copy_from_slice(&[3, 1, 2])?;
    /// assert_eq!(graph.replay(&mut input)?.to_vec()?, [1, 3, 6]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// A GPU repeats the work on the device, with the lengths and captured values that it had. The CPU calls `calls`
    /// again, so they should depend on nothing that changes but the items of `data`.
    ///
    /// # Errors
    /// It is [`Error::Graph`] if the calls resize or replace a vector of `data`. On a GPU and the simulator, it also
    /// is if they wait or transfer, as `sum` and `upload` do, or use other vectors, raw pointers, streams or threads.
    /// Data or an output on another device is [`Error::DeviceMismatch`]. After any error, the calls that succeeded have
    /// run, and everything stays usable.
    #[doc(alias("cudaStreamBeginCapture", "graph"))]
    pub fn record<'a, D: GraphData, R: GraphData>(
        &self,
        data: &mut D,
        calls: impl Fn(&mut D) -> Result<R> + Send + 'a,
    ) -> Result<Graph<'a, D, R>> {
        Listing::of(data).check_device(self)?;
        let outline = Outline::of(&Listing::of(data));
        let (program, output) = match self.backend() {
            Backend::Host { .. } => {
                let (rerun, output) = Rerun::new(data, Box::new(calls))?;
                outline.check(&Listing::of(data), CHANGED_BY_CALLS)?;
                Listing::of(&output).check_device(self)?;
                (Program::Host(rerun), output)
            }
            Backend::Gpu(gpu) => {
                let session = Recording::begin(gpu, &Listing::of(data))?;
                let output = calls(data)?;
                // What the calls own is now the graph's alone.
                drop(calls);
                let (recording, mut listing) = (session.end(), Listing::of(data));
                outline.check(&listing, CHANGED_BY_CALLS)?;
                output.list(&mut listing);
                listing.check_device(self)?;
                let replay = Replay::new(gpu, recording, &listing)?;
                drop(listing);
                (Program::Gpu(Box::new(replay)), output)
            }
        };
        Ok(Graph { program, outline, output, device: self.clone() })
    }
}

#[impel_macros::profiled]
impl<D: GraphData, R: GraphData> Graph<'_, D, R> {
    /// Runs the calls again without waiting, on the stream that recorded them, and lends out what they return.
    ///
    /// It is ordered with other streams, and reports faults, like a single call that did all their work. So a fault
    /// poisons all that the graph writes. On a GPU it counts as one launch, or two if an operator can fault.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut v = dev.upload(&[1, 3])?;
    /// let mut double = dev.record(&mut v, |v| v.iter_mut().for_each(op!(|n| *n *= 2)))?;
    /// double.replay(&mut v)?;
    /// assert_eq!(v.to_vec()?, [4, 12]);
    ///
    /// v.push(5)?;
    /// assert!(matches!(double.replay(&mut v), Err(impel::Error::Graph(_))));
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// Nothing else can have the data meanwhile:
    ///
    /// ```compile_fail,E0502
    /// # use impel::{Memory, prelude::*};
    /// let dev = Device::best()?;
    /// let mut v = dev.upload_in(&[2, 1], Memory::Pinned)?;
    /// let mut sort = dev.record(&mut v, |v| v.sort())?;
    /// let items = v.host()?;
    /// sort.replay(&mut v)?;
    /// assert_eq!(items[0], 1);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Errors
    /// It is [`Error::Graph`], and nothing runs, unless `data` has the vectors that were recorded, at the same lengths.
    #[doc(alias = "cudaGraphLaunch")]
    pub fn replay(&mut self, data: &mut D) -> Result<&R> {
        match (&mut self.program, self.device.backend()) {
            (Program::Host(rerun), _) => rerun.run(&self.outline, data, &mut self.output)?,
            (Program::Gpu(replay), Backend::Gpu(gpu)) => {
                let mut listing = Listing::of(data);
                self.outline.check(&listing, CHANGED_SINCE)?;
                self.output.list(&mut listing);
                // SAFETY: these are the vectors that were recorded, and they are borrowed as they were then.
                unsafe { replay.submit(gpu, &listing) }?;
            }
            (Program::Gpu(_), Backend::Host { .. }) => unreachable!("the device recorded the program"),
        }
        Ok(&self.output)
    }

    /// What the calls returned, with the items of the latest run.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let graph = dev.record(&mut (), |()| dev.range(0..3).collect())?;
    /// assert_eq!(graph.output().to_vec()?, [0, 1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn output(&self) -> &R {
        &self.output
    }
}

impl<D, R> fmt::Debug for Graph<'_, D, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("device", &self.device).finish_non_exhaustive()
    }
}

const CHANGED_SINCE: &str = "has been resized or replaced since it was recorded";
const CHANGED_BY_CALLS: &str =
    "was resized or replaced by the recorded calls; write into it, or return a new one";

fn refusal<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::Graph(reason.into()))
}

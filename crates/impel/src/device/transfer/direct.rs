//! Copies that the driver makes straight from or to the host's memory.

use std::sync::Arc;

use crate::Result;
use crate::device::faults::Run;
use crate::device::{Gpu, Use};

impl Gpu<'_> {
    /// Has the driver copy from the host, and waits, since pinned memory would be read late.
    ///
    /// # Safety
    /// As for [`upload`](Self::upload).
    pub(crate) unsafe fn upload_unstaged(
        self,
        usage: Use<'_>,
        to: u64,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and the wait keeps them borrowed.
        unsafe { self.start_upload(usage, to, from, bytes) }?;
        if bytes == 0 { Ok(()) } else { self.stream.wait(None, self.tally()) }
    }

    /// Has the driver copy to the host, and waits. After an error, `to` may hold anything.
    ///
    /// # Safety
    /// As for [`download`](Self::download).
    pub(crate) unsafe fn download_unstaged(
        self,
        usage: Use<'_>,
        to: *mut u8,
        from: u64,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and the wait keeps them borrowed.
        self.stream.wait(unsafe { self.start_download(usage, to, from, bytes) }?, self.tally())
    }

    /// # Safety
    /// As for [`upload`](Self::upload), until the copy has run.
    pub(crate) unsafe fn start_upload(
        self,
        usage: Use<'_>,
        to: u64,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        self.submit(&[usage], |batch| batch.transfer(bytes, |queue| unsafe { queue.upload(to, from, bytes) }))
    }

    /// Returns what the bytes depend on.
    ///
    /// # Safety
    /// As for [`download`](Self::download), until the copy has run.
    pub(super) unsafe fn start_download(
        self,
        usage: Use<'_>,
        to: *mut u8,
        from: u64,
        bytes: usize,
    ) -> Result<Option<Arc<Run>>> {
        self.submit(&[usage], |batch| {
            // SAFETY: the caller's promise is passed on.
            batch.transfer(bytes, |queue| unsafe { queue.download(to, from, bytes) })?;
            Ok(batch.run.clone())
        })
    }
}

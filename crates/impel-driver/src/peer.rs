//! Copies between two GPUs of one vendor.

use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

use crate::api::Handle;
use crate::driver::{OwnApi, call};
use crate::{Gpu, Result, Stream};

impl Stream {
    /// Queues a copy from `peer`'s memory to that of this stream's GPU. It takes the direct path between the two if
    /// there is one, and otherwise the driver passes it through the host.
    ///
    /// # Safety
    ///
    /// As for [`copy`](Self::copy).
    ///
    /// # Panics
    ///
    /// If `peer` is another vendor's.
    pub unsafe fn copy_from_peer(&self, to: u64, peer: &Gpu, from: u64, bytes: usize) -> Result<()> {
        let (gpu, stream) = (self.gpu(), Handle(self.as_raw()));
        assert_eq!(gpu.vendor(), peer.vendor(), "the peer is another vendor's GPU");
        if bytes == 0 {
            return Ok(());
        }
        gpu.connect(peer);
        // SAFETY: the caller's promise.
        gpu.while_current(|driver| unsafe {
            match &driver.own {
                OwnApi::Cuda(cuda) => {
                    call!(driver, cuda.copy_peer, to, gpu.context(), from, peer.context(), bytes, stream)
                }
                OwnApi::Hip(hip) => {
                    call!(
                        driver,
                        hip.copy_peer,
                        to,
                        gpu.ordinal() as c_int,
                        from,
                        peer.ordinal() as c_int,
                        bytes,
                        stream
                    )
                }
            }
        })
    }
}

impl Gpu {
    /// Asks, once for each pair, for direct access to `peer`'s memory. A refusal means that there is no such path, or
    /// that another library has opened it, and copies work either way.
    fn connect(&self, peer: &Gpu) {
        static ASKED: Mutex<Vec<(Gpu, Gpu)>> = Mutex::new(Vec::new());
        let (mut asked, pair) =
            (ASKED.lock().unwrap_or_else(PoisonError::into_inner), (self.clone(), peer.clone()));
        if self == peer || asked.contains(&pair) {
            return;
        }
        asked.push(pair);
        // SAFETY: the peer is open, and the flags must be zero.
        let _ = self.while_current(|driver| unsafe {
            match &driver.own {
                OwnApi::Cuda(cuda) => call!(driver, cuda.enable_peer, peer.context(), 0),
                OwnApi::Hip(hip) => call!(driver, hip.enable_peer, peer.ordinal() as c_int, 0),
            }
        });
    }
}

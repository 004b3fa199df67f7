use std::collections::BTreeMap;

use super::stock::ALLOWANCE;
use super::*;

const MIB: usize = 1 << 20;

/// Hands out addresses with nothing behind them, up to a limit.
struct FakeHeap {
    limit: usize,
    blocks: Mutex<BTreeMap<u64, usize>>,
}

impl FakeHeap {
    fn held(&self) -> usize {
        lock(&self.blocks).values().sum()
    }
}

impl Heap for FakeHeap {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        if self.held() + bytes > self.limit {
            return Err(Error::OutOfMemory { bytes });
        }
        let mut blocks = lock(&self.blocks);
        let address = blocks.last_key_value().map_or(ALIGNMENT as u64, |(at, size)| at + *size as u64);
        blocks.insert(address, bytes);
        Ok(address)
    }

    unsafe fn free(&self, address: u64, bytes: usize) {
        assert_eq!(lock(&self.blocks).remove(&address), Some(bytes));
    }
}

fn pool(limit: usize) -> (BlockCache, FakeHeap) {
    (BlockCache::new(limit as u64), FakeHeap { limit, blocks: Mutex::default() })
}

fn take((cache, heap): &(BlockCache, FakeHeap), stream: usize, bytes: usize) -> Result<u64> {
    cache.take(heap, stream, Layout::from_size_align(bytes, 1).unwrap(), &Counter::default(), &|| ())
}

#[test]
fn a_block_is_reused_only_by_its_own_stream_and_for_about_its_size() {
    let pool = pool(MIB);
    let first = take(&pool, 1, 10_000).unwrap();
    pool.0.put_back(&pool.1, 1, first);
    assert_ne!(take(&pool, 2, 10_000), Ok(first));
    assert_ne!(take(&pool, 1, 5_000), Ok(first));
    assert_ne!(take(&pool, 1, 11_000), Ok(first));
    assert_eq!(take(&pool, 1, 9_000), Ok(first));
}

#[test]
fn ever_larger_requests_do_not_pile_up() {
    let pool = pool(usize::MAX);
    for bytes in (1..200).map(|step| step * 4 * MIB) {
        pool.0.put_back(&pool.1, 0, take(&pool, 0, bytes).unwrap());
        assert!(pool.1.held() <= 2 * bytes + ALLOWANCE);
    }
}

#[test]
fn cached_blocks_are_given_back_before_memory_runs_out() {
    let pool = pool(10 * MIB);
    pool.0.set_cache_limit(&pool.1, Some(usize::MAX));
    pool.0.put_back(&pool.1, 1, take(&pool, 1, 6 * MIB).unwrap());
    assert_eq!(take(&pool, 2, 11 * MIB), Err(Error::OutOfMemory { bytes: 11 * MIB }));
    assert_eq!(pool.1.held(), 6 * MIB, "an impossible request keeps the cache");
    take(&pool, 2, 8 * MIB).unwrap();
    assert_eq!(pool.1.held(), 8 * MIB);
    assert_eq!(take(&pool, 2, 3 * MIB - 1), Err(Error::OutOfMemory { bytes: 3 * MIB - 1 }));
}

#[test]
fn an_ended_stream_takes_its_blocks_with_it() {
    let pool = pool(100 * MIB);
    for stream in [1, 2] {
        pool.0.put_back(&pool.1, stream, take(&pool, stream, stream * MIB).unwrap());
    }
    pool.0.release_stream(&pool.1, 1);
    assert_eq!(pool.1.held(), 2 * MIB);
}

#[test]
fn a_block_that_is_too_large_to_keep_goes_alone() {
    let pool = pool(80 * MIB);
    let [small, large] = [MIB, 60 * MIB].map(|bytes| take(&pool, 0, bytes).unwrap());
    [small, large].into_iter().for_each(|block| pool.0.put_back(&pool.1, 0, block));
    assert_eq!((pool.1.held(), take(&pool, 0, MIB)), (MIB, Ok(small)));
}

#[test]
fn the_oldest_block_that_makes_a_difference_goes_first() {
    let pool = pool(80 * MIB);
    let blocks = [1024, 8 * MIB, 6 * MIB].map(|bytes| take(&pool, 0, bytes).unwrap());
    blocks.into_iter().for_each(|block| pool.0.put_back(&pool.1, 0, block));
    assert_eq!(pool.1.held(), 1024 + 6 * MIB);
}

#[test]
fn scratch_as_large_as_the_data_is_kept_until_the_data_goes() {
    let pool = pool(80 * MIB);
    let [data, scratch] = [30 * MIB, 32 * MIB].map(|bytes| take(&pool, 0, bytes).unwrap());
    pool.0.put_back(&pool.1, 0, scratch);
    assert_eq!(pool.1.held(), 62 * MIB);
    pool.0.put_back(&pool.1, 0, data);
    assert_eq!(pool.1.held(), 0);
}

#[test]
fn threads_that_grow_at_once_keep_to_the_limit() {
    let pool = pool(usize::MAX);
    pool.0.set_limit(&pool.1, 5 * MIB);
    let grab = || std::iter::from_fn(|| take(&pool, 0, MIB / 16).ok()).count();
    let taken = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(grab)).map(|t| t.join().unwrap()));
    assert_eq!((taken.iter().sum(), pool.1.held()), (80usize, 5 * MIB));
}

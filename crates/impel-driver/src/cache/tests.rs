use tempfile::TempDir;

use super::Origin::{Cached, Compiled};
use super::*;
use crate::Error;

const IMAGE_BYTES: usize = 1000;
const ENTRY_BYTES: u64 = (IMAGE_BYTES + size_of::<Hash>()) as u64;

fn cache_for(entries: u64) -> (TempDir, Cache) {
    let home = TempDir::new().unwrap();
    let cache = Cache::at(home.path().join("cache/impel"), entries * ENTRY_BYTES);
    (home, cache)
}

/// Asks for the kernel numbered `kernel`, and checks that what comes back is that one.
fn fetch(cache: &Cache, kernel: u8) -> Origin {
    let expected = Binary([kernel; IMAGE_BYTES].into());
    let (binary, origin) = cache.get_or_insert(&[kernel; 32], || Ok(expected.clone())).unwrap();
    assert_eq!(binary, expected);
    origin
}

fn entry(cache: &Cache, kernel: u8) -> PathBuf {
    entry_path(cache.folder().unwrap(), &[kernel; 32])
}

fn make_older(path: &Path, hours: u64) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_hours(hours)).unwrap();
}

#[test]
fn a_kernel_is_compiled_once() {
    let (_home, cache) = cache_for(9);
    assert_eq!([1, 2, 1].map(|kernel| fetch(&cache, kernel)), [Compiled, Compiled, Cached]);
    assert_eq!(fetch(&Cache::at(cache.folder().unwrap(), u64::MAX), 2), Cached);
}

#[test]
fn a_cache_that_is_off_compiles_every_time() {
    let cache = Cache::off();
    assert_eq!([1, 1].map(|kernel| fetch(&cache, kernel)), [Compiled, Compiled]);
}

#[test]
fn a_failure_is_passed_on_and_not_kept() {
    let (_home, cache) = cache_for(9);
    let error = Error::Compile { compiler: "NVRTC".into(), name: "broken".into(), log: "no".into() };
    assert_eq!(cache.get_or_insert(&[1; 32], || Err(error.clone())), Err(error));
    assert_eq!(fetch(&cache, 1), Compiled);
}

#[test]
fn the_parts_of_a_key_do_not_run_together() {
    assert_ne!(hash(&[b"ab", b"c"]), hash(&[b"a", b"bc"]));
}

#[test]
fn a_damaged_entry_is_replaced() {
    let (_home, cache) = cache_for(9);
    let [whole, of_another_kernel] = [1, 2].map(|kernel| {
        fetch(&cache, kernel);
        fs::read(entry(&cache, kernel)).unwrap()
    });
    let mut flipped = whole.clone();
    flipped[500] ^= 1;
    for damaged in [&[], &whole[..10], &whole[..500], &flipped, &of_another_kernel] {
        fs::write(entry(&cache, 1), damaged).unwrap();
        assert_eq!([1, 1].map(|kernel| fetch(&cache, kernel)), [Compiled, Cached]);
    }
}

#[test]
fn the_least_recently_used_entry_is_evicted() {
    let (_home, cache) = cache_for(3);
    for (kernel, hours) in [(1, 3), (2, 2), (3, 1)] {
        fetch(&cache, kernel);
        make_older(&entry(&cache, kernel), hours);
    }
    assert_eq!([1, 4].map(|kernel| fetch(&cache, kernel)), [Cached, Compiled]);
    assert_eq!([1, 2, 3, 4].map(|kernel| entry(&cache, kernel).exists()), [true, false, true, true]);
}

#[test]
fn eviction_clears_abandoned_writes_and_spares_other_files() {
    let (_home, cache) = cache_for(0);
    let files = [("dead.kernel-partial", 2), ("busy.kernel-partial", 0), ("notes.txt", 2), ("my.kernel", 2)];
    let paths = files.map(|(name, hours)| {
        let path = cache.folder().unwrap().join(name);
        fs::write(&path, "text").unwrap();
        make_older(&path, hours);
        path
    });
    fetch(&cache, 1);
    assert_eq!(paths.map(|path| path.exists()), [false, true, true, true]);
}

#[test]
fn racing_users_each_get_the_right_kernel() {
    let (_home, cache) = cache_for(4);
    let folder = cache.folder().unwrap();
    std::thread::scope(|scope| {
        for stride in 1..=8u32 {
            // Caches share nothing but the folder, just as processes do.
            let own = Cache::at(folder, cache.max_bytes);
            scope.spawn(move || (0..100).for_each(|turn| _ = fetch(&own, (turn * stride % 7) as u8)));
        }
    });
    fetch(&cache, 7);
    assert_eq!(folder.read_dir().unwrap().count(), 4);
}

#[test]
fn a_folder_that_cannot_be_made_or_written_means_no_caching() {
    let (home, vanished) = cache_for(9);
    fs::remove_dir(vanished.folder().unwrap()).unwrap();
    fs::write(home.path().join("file"), "").unwrap();
    let impossible = Cache::at(home.path().join("file/impel"), u64::MAX);
    assert_eq!(impossible.folder(), None);
    for cache in [vanished, impossible] {
        assert_eq!([1, 1].map(|kernel| fetch(&cache, kernel)), [Compiled, Compiled]);
    }
}

#[cfg(unix)]
mod privacy {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    use super::*;

    #[test]
    fn the_folder_and_its_entries_are_closed_to_others() {
        let (_home, cache) = cache_for(9);
        fetch(&cache, 1);
        let modes = [cache.folder().unwrap(), &entry(&cache, 1)].map(|path| path.metadata().unwrap().mode());
        assert_eq!(modes.map(|mode| mode & 0o777), [0o700, 0o600]);
    }

    #[test]
    fn a_folder_that_others_can_write_is_not_used() {
        let folder = TempDir::new().unwrap();
        for (mode, is_used) in [(0o755, true), (0o775, false), (0o757, false), (0o1777, false)] {
            fs::set_permissions(&folder, PermissionsExt::from_mode(mode)).unwrap();
            assert_eq!(Cache::at(&folder, u64::MAX).folder().is_some(), is_used, "{mode:o}");
        }
    }

    #[test]
    fn a_folder_that_another_user_owns_is_not_used() {
        let (_home, cache) = cache_for(9);
        let folder = cache.folder().unwrap();
        let given_away = chown(folder, Some(folder.metadata().unwrap().uid() + 1), None);
        if crate::available_or_skip("root", given_away).is_some() {
            assert_eq!(Cache::at(folder, u64::MAX).folder(), None);
        }
    }
}

//! How much of the host's memory the process may have.

/// How many bytes of memory the host has, or the limit of the process's container if that is less. It is `None` where
/// the system does not tell.
pub fn host_memory() -> Option<u64> {
    cfg_select! {
        target_os = "linux" => {
            let system = rustix::system::sysinfo();
            let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
            let limit = lowest_limit(&groups, "/sys/fs/cgroup".as_ref()).unwrap_or(u64::MAX);
            Some(limit.min(system.totalram as u64 * u64::from(system.mem_unit)))
        }
        _ => None,
    }
}

/// The lowest limit on the listed control groups, of either version, and on those around them. A container may see its
/// own group as the root.
#[cfg(target_os = "linux")]
fn lowest_limit(groups: &str, mount: &std::path::Path) -> Option<u64> {
    let of_group = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let file = match controllers {
            "" => "memory.max",
            "memory" => "memory.limit_in_bytes",
            _ => return None,
        };
        let read = |group| std::fs::read_to_string(mount.join(controllers).join(group).join(file)).ok();
        std::path::Path::new(group).ancestors().filter_map(|group| read(group)?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(of_group).min()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_group_is_bound_by_those_around_it() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("a/b/memory.max", "max\n"),
            ("a/memory.max", "700\n"),
            ("memory/memory.limit_in_bytes", "900\n"),
        ] {
            let file = mount.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, limit)).unwrap();
        }
        let limits = ["0::/a/b\n", "5:cpu:/a\n4:memory:/unseen\n0::/\n", "0::/\n", ""];
        assert_eq!(
            limits.map(|groups| lowest_limit(groups, mount.path())),
            [Some(700), Some(900), None, None]
        );
    }
}

//! Where the vendors' libraries are, and what they are called on each platform.

#[cfg(all(test, unix))]
mod tests;

use std::collections::{HashMap, HashSet};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::Vendor;

/// How libraries' file names begin, newest release first. On Linux these are also names the loader knows.
struct Names {
    driver: &'static [&'static str],
    compiler: &'static [&'static str],
    /// What the compiler loads by name, and would not find outside the loader's path.
    companion: &'static [&'static str],
}

const LINUX: [Names; 2] = [
    Names {
        driver: &["libcuda.so.1"],
        compiler: &["libnvrtc.so.13", "libnvrtc.so.12"],
        companion: &["libnvrtc-builtins.so."],
    },
    Names {
        driver: &["libamdhip64.so.7", "libamdhip64.so.6"],
        compiler: &["libhiprtc.so.7", "libhiprtc.so.6"],
        companion: &["libamd_comgr.so.3", "libamd_comgr.so.2"],
    },
];

const WINDOWS: [Names; 2] = [
    Names {
        driver: &["nvcuda.dll"],
        compiler: &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"],
        companion: &["nvrtc-builtins64_"],
    },
    Names {
        driver: &["amdhip64_7.dll", "amdhip64_6.dll"],
        compiler: &["hiprtc07", "hiprtc06"],
        companion: &["amd_comgr"],
    },
];

/// Where an installation keeps its libraries, from its root.
const LIBRARY_FOLDERS: &[&str] = if cfg!(windows) {
    &["", "bin/x64", "bin/x86_64", "bin", "Library/bin"]
} else {
    &["", "lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"]
};

/// The roots of NVRTC's wheels for CUDA 13 and 12, from `site-packages`.
const WHEELS: [&str; 2] = ["nvidia/cu13", "nvidia/cuda_nvrtc"];

const LOADER_PATH: &str = if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" };
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

fn names(vendor: Vendor) -> &'static Names {
    let [nvidia, amd] = if cfg!(windows) { &WINDOWS } else { &LINUX };
    vendor.pick(nvidia, amd)
}

/// The variables and the file system to search.
///
/// Searches give full paths of files that exist, best first, and then bare names for the loader to try.
pub(crate) struct Machine {
    variables: HashMap<OsString, OsString>,
    root: PathBuf,
}

impl Machine {
    pub(crate) fn real() -> Machine {
        // Windows ignores the case of variables, and spells one of them `Path`.
        let spell = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let variables = env::vars_os().map(|(name, value)| (spell(name), value)).collect();
        Machine { variables, root: "/".into() }
    }

    pub(crate) fn drivers(&self, vendor: Vendor) -> Vec<PathBuf> {
        // The CUDA driver must match the kernel module, so only the loader's choice will do.
        let roots = if vendor == Vendor::Amd { self.rocm_roots() } else { Vec::new() };
        search(&roots, names(vendor).driver)
    }

    /// Fails if `IMPEL_NVRTC` is set and leads to no library.
    pub(crate) fn compilers(&self, vendor: Vendor) -> Result<Vec<PathBuf>, String> {
        let wanted = names(vendor).compiler;
        match (vendor, self.path("IMPEL_NVRTC")) {
            (Vendor::Amd, _) => Ok(search(&self.rocm_roots(), wanted)),
            (Vendor::Nvidia, None) => Ok(search(&self.cuda_roots(), wanted)),
            (Vendor::Nvidia, Some(file)) if file.is_file() => Ok(vec![file]),
            (Vendor::Nvidia, Some(folder)) => match files_under(std::slice::from_ref(&folder), wanted) {
                found if found.is_empty() => Err(format!(
                    "IMPEL_NVRTC is {}, which is neither a file nor a folder that holds {}",
                    folder.display(),
                    wanted.join(" or ")
                )),
                found => Ok(found),
            },
        }
    }

    /// What the user has chosen or activated comes before what merely lies about.
    fn cuda_roots(&self) -> Vec<PathBuf> {
        let mut roots = self.paths(&["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]);
        roots.extend(self.paths(&["VIRTUAL_ENV", "CONDA_PREFIX"]).iter().flat_map(|prefix| wheels(prefix)));
        roots.extend(self.prefixes_of("nvcc"));
        roots.extend(self.list(LOADER_PATH));
        roots.extend(self.installations("usr/local", "cuda"));
        roots.extend(self.installations("opt", "cuda"));

        let system = [self.root.join("usr/local"), self.root.join("usr")];
        let mut pythons = self.prefixes_of(PYTHON);
        pythons.extend(self.path("HOME").map(|home| home.join(".local")));
        pythons.extend(self.path("APPDATA").iter().flat_map(|data| children(&data.join("Python"), "Python")));
        pythons.extend(system.clone());
        roots.extend(pythons.iter().flat_map(|prefix| wheels(prefix)));
        roots.extend(system);
        roots
    }

    fn rocm_roots(&self) -> Vec<PathBuf> {
        let mut roots = self.paths(&["ROCM_PATH", "HIP_PATH", "CONDA_PREFIX"]);
        roots.extend(self.list(LOADER_PATH));
        roots.extend(self.installations("opt", "rocm"));
        roots.push(self.root.join("usr"));
        roots
    }

    /// The folder called `name`, which is the system's default, then those with a version after it.
    fn installations(&self, parent: &str, name: &str) -> Vec<PathBuf> {
        let parent = self.root.join(parent);
        [parent.join(name)].into_iter().chain(children(&parent, &format!("{name}-"))).collect()
    }

    /// The installation that `program` on `PATH` is in, and the one it links to.
    fn prefixes_of(&self, program: &str) -> Vec<PathBuf> {
        let file = format!("{program}{}", env::consts::EXE_SUFFIX);
        let found =
            self.list("PATH").into_iter().map(|folder| folder.join(&file)).find(|path| path.is_file());
        let target = found.as_ref().and_then(|path| path.canonicalize().ok());
        let prefix = |program: PathBuf| {
            let folder = program.parent()?;
            let is_nested = folder.ends_with("bin") || folder.ends_with("Scripts");
            Some(if is_nested { folder.parent()? } else { folder }.to_owned())
        };
        found.into_iter().chain(target).filter_map(prefix).collect()
    }

    fn path(&self, variable: &str) -> Option<PathBuf> {
        // An empty value has no absolute form, and so counts as unset.
        std::path::absolute(self.variables.get(&OsString::from(variable))?).ok()
    }

    fn paths(&self, variables: &[&str]) -> Vec<PathBuf> {
        variables.iter().filter_map(|variable| self.path(variable)).collect()
    }

    /// Relative entries are left out, so that no code is loaded from wherever the program happens to run.
    fn list(&self, variable: &str) -> Vec<PathBuf> {
        let value = self.variables.get(&OsString::from(variable));
        value.into_iter().flat_map(env::split_paths).filter(|folder| folder.is_absolute()).collect()
    }
}

/// The libraries to load before `compiler`: those beside it, or else bare names.
pub(crate) fn companions(vendor: Vendor, compiler: &Path) -> Vec<PathBuf> {
    let wanted = names(vendor).companion;
    let real = compiler.is_absolute().then(|| compiler.canonicalize().ok()).flatten();
    let folders = [Some(compiler), real.as_deref()].into_iter().flatten().filter_map(Path::parent);
    let beside = |folder: &Path| wanted.iter().flat_map(|name| children(folder, name)).collect::<Vec<_>>();
    let found = folders.filter(|folder| folder.is_absolute()).map(beside).find(|found| !found.is_empty());
    found.unwrap_or_else(|| wanted.iter().map(PathBuf::from).collect())
}

fn wheels(python_prefix: &Path) -> Vec<PathBuf> {
    let mut homes = vec![python_prefix.to_owned(), python_prefix.join("Lib")];
    homes.extend(["lib", "lib64"].iter().flat_map(|lib| children(&python_prefix.join(lib), "python3")));
    let sites = homes.iter().flat_map(|home| [home.join("site-packages"), home.join("dist-packages")]);
    sites.flat_map(|site| WHEELS.map(|wheel| site.join(wheel))).collect()
}

fn search(roots: &[PathBuf], wanted: &[&str]) -> Vec<PathBuf> {
    files_under(roots, wanted).into_iter().chain(wanted.iter().map(PathBuf::from)).collect()
}

fn files_under(roots: &[PathBuf], wanted: &[&str]) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    roots
        .iter()
        .flat_map(|root| LIBRARY_FOLDERS.iter().map(|folder| root.join(folder)))
        .flat_map(|folder| wanted.iter().filter_map(move |name| library_in(&folder, name)))
        .filter(|file| file.canonicalize().is_ok_and(|real| seen.insert(real)))
        .collect()
}

fn library_in(folder: &Path, name: &str) -> Option<PathBuf> {
    // Only Windows has names that are not known in full, and listing a system folder is slow.
    if cfg!(windows) { children(folder, name).into_iter().next() } else { Some(folder.join(name)) }
}

/// The entries of `folder` whose names begin with `prefix`, highest version first.
fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name.starts_with(prefix))
        .collect();
    let version = |name: &str| -> Vec<u64> {
        name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
    };
    names.sort_by_cached_key(|name| (std::cmp::Reverse(version(name)), name.clone()));
    names.into_iter().map(|name| folder.join(name)).collect()
}

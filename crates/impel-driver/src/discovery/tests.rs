use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;

/// A file system of empty files.
struct Tree(TempDir);

impl Tree {
    fn with(files: &[&str]) -> Tree {
        let tree = Tree(TempDir::new().unwrap());
        files.iter().for_each(|file| fs::write(tree.place_for(file), "").unwrap());
        tree
    }

    fn place_for(&self, file: &str) -> PathBuf {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn link(&self, link: &str, target: &str) {
        symlink(self.0.path().join(target), self.place_for(link)).unwrap();
    }

    /// Each variable's value is a path in the tree.
    fn machine(&self, variables: &[(&str, &str)]) -> Machine {
        let root = self.0.path().to_owned();
        let variables = variables.iter().map(|(name, path)| (name.into(), root.join(path).into())).collect();
        Machine { variables, root }
    }

    fn files_among(&self, found: Vec<PathBuf>) -> Vec<String> {
        found.iter().filter_map(|path| Some(path.strip_prefix(&self.0).ok()?.to_str()?.into())).collect()
    }

    fn nvrtc(&self, variables: &[(&str, &str)]) -> Vec<String> {
        self.files_among(self.machine(variables).compilers(Vendor::Nvidia).unwrap())
    }
}

#[test]
fn nvrtc_is_found_wherever_it_is_commonly_installed() {
    let places: [(&[(&str, &str)], &str); 13] = [
        (&[("CUDA_HOME", "kit")], "kit/lib64/libnvrtc.so.12"),
        (&[("CUDA_PATH", "kit")], "kit/lib/libnvrtc.so.13"),
        (&[("PATH", "kit/bin")], "kit/lib64/libnvrtc.so.13"),
        (&[("LD_LIBRARY_PATH", "libs")], "libs/libnvrtc.so.12"),
        (&[], "usr/local/cuda-12.4/lib64/libnvrtc.so.12"),
        (&[], "usr/lib/x86_64-linux-gnu/libnvrtc.so.12"),
        (&[("CONDA_PREFIX", "env")], "env/lib/libnvrtc.so.12"),
        (&[("CONDA_PREFIX", "env")], "env/lib/python3.13/site-packages/nvidia/cu13/lib/libnvrtc.so.13"),
        (&[("VIRTUAL_ENV", "env")], "env/lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"),
        (&[("PATH", "py/bin")], "py/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13"),
        (&[("HOME", "me")], "me/.local/lib/python3.11/site-packages/nvidia/cu13/lib/libnvrtc.so.13"),
        (&[], "usr/local/lib/python3.11/dist-packages/nvidia/cu13/lib/libnvrtc.so.13"),
        (&[], "usr/lib64/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"),
    ];
    for (variables, library) in places {
        assert_eq!(Tree::with(&[library, "kit/bin/nvcc", "py/bin/python3"]).nvrtc(variables), [library]);
    }
}

#[test]
fn a_linked_nvcc_leads_to_its_toolkit() {
    let tree = Tree::with(&["kit/bin/nvcc", "kit/lib64/libnvrtc.so.13"]);
    tree.link("tools/nvcc", "kit/bin/nvcc");
    assert_eq!(tree.nvrtc(&[("PATH", "tools")]), ["kit/lib64/libnvrtc.so.13"]);
}

#[test]
fn the_chosen_toolkit_comes_first_then_the_default_then_the_newest() {
    let [chosen, default, newest, oldest] =
        ["kit", "usr/local/cuda", "usr/local/cuda-12.10", "usr/local/cuda-12.9"]
            .map(|root| format!("{root}/lib64/libnvrtc.so.12"));
    let tree = Tree::with(&[&chosen, &newest, &oldest, "usr/local/cuda-12.2/lib64/libnvrtc.so.12"]);
    tree.link("usr/local/cuda", "usr/local/cuda-12.2");
    assert_eq!(tree.nvrtc(&[("CUDA_HOME", "kit")]), [chosen, default, newest, oldest]);
}

#[test]
fn with_nothing_on_disk_the_loader_is_asked() {
    let found = Tree::with(&["usr/lib/libnvrtc.so.11.2"]).machine(&[]).compilers(Vendor::Nvidia).unwrap();
    assert_eq!(found, ["libnvrtc.so.13", "libnvrtc.so.12"].map(PathBuf::from));
}

#[test]
fn the_setting_names_a_file_or_a_folder_and_rules_out_the_rest() {
    let tree = Tree::with(&["mine/lib/libnvrtc.so.12", "usr/local/cuda/lib64/libnvrtc.so.13"]);
    for setting in ["mine", "mine/lib", "mine/lib/libnvrtc.so.12"] {
        let found = tree.machine(&[("IMPEL_NVRTC", setting)]).compilers(Vendor::Nvidia).unwrap();
        assert_eq!(found, [tree.0.path().join("mine/lib/libnvrtc.so.12")]);
    }
    for setting in ["missing", "usr"] {
        let error = tree.machine(&[("IMPEL_NVRTC", setting)]).compilers(Vendor::Nvidia).unwrap_err();
        assert!(error.contains("IMPEL_NVRTC") && error.contains(setting), "{error}");
    }
}

#[test]
fn an_empty_setting_is_no_setting() {
    let tree = Tree::with(&["usr/lib/libnvrtc.so.13"]);
    let mut machine = tree.machine(&[]);
    machine.variables.insert("IMPEL_NVRTC".into(), "".into());
    assert_eq!(tree.files_among(machine.compilers(Vendor::Nvidia).unwrap()), ["usr/lib/libnvrtc.so.13"]);
}

#[test]
fn rocm_path_comes_before_the_usual_places() {
    let runtimes = ["mine/lib/libamdhip64.so.6", "opt/rocm-7.0.1/lib/libamdhip64.so.7"];
    let compilers = ["mine/lib/libhiprtc.so.6", "opt/rocm-7.0.1/lib/libhiprtc.so.7"];
    let tree = Tree::with(&[runtimes, compilers].concat());
    let machine = tree.machine(&[("ROCM_PATH", "mine")]);
    assert_eq!(tree.files_among(machine.drivers(Vendor::Amd)), runtimes);
    assert_eq!(tree.files_among(machine.compilers(Vendor::Amd).unwrap()), compilers);
}

#[test]
fn builtins_are_found_beside_the_file_that_a_link_leads_to() {
    let builtins = "kit/libnvrtc-builtins.so.13.0";
    let tree = Tree::with(&["kit/libnvrtc.so.13", builtins, "kit/libnvrtc-builtins.alt.so.13.0"]);
    tree.link("links/nvrtc", "kit/libnvrtc.so.13");
    for compiler in ["kit/libnvrtc.so.13", "links/nvrtc"] {
        assert_eq!(tree.files_among(companions(Vendor::Nvidia, &tree.0.path().join(compiler))), [builtins]);
    }
}

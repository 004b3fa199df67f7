//! The real compilers, which need no GPU.

use impel_driver::{Cache, Compiler, Error, Origin, Vendor, available_or_skip};

const SQUARE: &str = r#"extern "C" __global__ void square(float* x) { x[threadIdx.x] *= x[threadIdx.x]; }"#;

/// Each compiler that is installed, with two architectures that all its releases know.
fn compilers() -> impl Iterator<Item = (Compiler, [&'static str; 2])> {
    [(Vendor::Nvidia, "nvrtc", ["sm_90", "sm_75"]), (Vendor::Amd, "hiprtc", ["gfx90a", "gfx1100"])]
        .into_iter()
        .filter_map(|(vendor, name, targets)| {
            Some((available_or_skip(name, Compiler::load(vendor))?, targets))
        })
}

#[test]
fn built_ins_compile_to_machine_code_with_no_header() {
    let source = r#"
        static_assert(__cplusplus == 201703L);
        struct Arguments { float* x; unsigned __int128* wide; };
        extern "C" __global__ void kernel(Arguments a) {
            extern __shared__ float tile[];
            tile[threadIdx.x] = sinf(__ldg(a.x)) + sqrt((double)a.x[1]);
            __syncthreads();
            a.wide[0] /= a.wide[1];
        #ifdef __HIP_DEVICE_COMPILE__
            atomicAdd(a.x, __shfl(tile[0], 1));
        #else
            unsigned lane;
            asm("mov.u32 %0, %%laneid;" : "=r"(lane));
            atomicAdd((float*)__cvta_global_to_generic((unsigned long long)a.x), __shfl_sync(~0u, tile[0], lane));
        #endif
        }"#;
    for (compiler, architectures) in compilers() {
        let elf_machine = if compiler.vendor() == Vendor::Nvidia { 190 } else { 224 };
        let [first, second] = architectures.map(|target| compiler.compile("kernel", source, target).unwrap());
        assert_eq!((&first.bytes()[..4], first.bytes()[18]), (&b"\x7fELF"[..], elf_machine));
        assert_ne!(first, second);
    }
}

#[test]
fn a_mistake_comes_back_with_the_log() {
    for (compiler, [architecture, _]) in compilers() {
        let error = compiler.compile("map<u32>/scan", "int x = misspelt;", architecture).unwrap_err();
        let Error::Compile { name, log, .. } = error else { panic!("{error}") };
        assert!(name == "map<u32>/scan" && log.contains("misspelt"), "{name}: {log}");
    }
}

#[test]
fn an_unknown_architecture_is_an_error_that_lists_the_known() {
    for (compiler, [known, _]) in compilers() {
        for unknown in ["gfx9999", "gfx9-generic", "sm_999", "compute_90", "gfx90a:nonsense+", ""] {
            let error = compiler.compile("square", SQUARE, unknown).unwrap_err();
            assert!(matches!(error, Error::UnknownArchitecture { .. }), "{error}");
            assert!(error.to_string().contains(known), "{error}");
        }
    }
}

#[test]
fn threads_share_a_compiler() {
    for (compiler, [architecture, _]) in compilers() {
        let compile = |name: &str| {
            let binary = compiler.compile(name, &SQUARE.replace("square", name), architecture).unwrap();
            assert!(binary.bytes().windows(name.len()).any(|window| window == name.as_bytes()));
        };
        std::thread::scope(|scope| {
            ["red", "green", "blue"].map(|name| _ = scope.spawn(move || compile(name)))
        });
    }
}

#[test]
fn the_cache_tells_sources_and_architectures_apart() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path().join("cache"), Cache::DEFAULT_MAX_BYTES);
    for (compiler, [first, second]) in compilers() {
        let compile =
            |source, architecture| cache.compile(&compiler, "square", source, architecture).unwrap();
        let (binary, origin) = compile(SQUARE, first);
        assert_eq!(origin, Origin::Compiled);
        assert_eq!(compile(SQUARE, second).1, Origin::Compiled);
        let double = SQUARE.replace("*=", "+=");
        assert_eq!(compile(&double, first).1, Origin::Compiled);
        assert_eq!(compile(SQUARE, first), (binary, Origin::Cached));
    }
}

//! Makes doctests of the Rust in these pages. A published crate could not reach them, as they lie outside it.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../README.md",
    amd: "amd.md",
    architecture: "architecture.md",
    contracts: "contracts.md",
    deployment: "deployment.md",
    cpu: "cpu.md",
    every_algorithm: "every-algorithm.md",
    examples: "examples.md",
    exchange: "exchange.md",
    guide: "guide.md",
    performance: "performance.md",
    porting: "porting-from-thrust.md",
    reliability: "reliability.md",
    settings: "settings.md",
    waiting: "waiting.md",
    streams: "streams.md",
}

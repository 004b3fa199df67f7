//! Chooses vector instructions at run time: AVX-512, AVX2, or what the build assumes, such as SSE2 or NEON.
//!
//! Only code that is inlined into a dispatch gets its instructions, so mark all that it calls `#[inline(always)]`.
//! Rust never fuses or reorders float arithmetic, so every level gives the same bits.

use std::sync::LazyLock;

pub(crate) use fearless_simd::Level;
#[cfg(target_arch = "x86_64")]
pub(crate) use fearless_simd::Simd;

/// Whether code that holds a user's closures is compiled for each level. A debug build would gain nothing.
pub(super) const IS_WIDENED: bool = cfg!(test) || !cfg!(debug_assertions);

/// The levels that this processor has, by the names that `IMPEL_SIMD` takes, from the best down.
pub(crate) fn levels() -> impl Iterator<Item = (&'static str, Level)> {
    #[cfg(target_arch = "x86_64")]
    let wide = [
        Level::new().as_avx512().map(|simd| ("avx512", Level::Avx512(simd))),
        Level::new().as_avx2().map(|simd| ("avx2", Level::Avx2(simd))),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let wide = [None];
    wide.into_iter().flatten().chain([("baseline", Level::baseline())])
}

/// The level that `IMPEL_SIMD` names, or else the best.
#[inline]
pub(crate) fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let best = levels().next().map_or(Level::baseline(), |(_, level)| level);
        let Some(wanted) = std::env::var_os("IMPEL_SIMD").filter(|name| !name.is_empty()) else {
            return best;
        };
        levels().find(|(name, _)| wanted == *name).map(|(_, level)| level).unwrap_or_else(|| {
            let names = levels().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
            eprintln!("impel: ignoring IMPEL_SIMD={}: this processor has {names}", wanted.display());
            best
        })
    });
    *LEVEL
}

/// Whether the [`level`] has vectors of 64 bytes, with masks of their own. Without those, loops that choose between
/// integers, or work on those of 8 bytes, are often faster in a row.
#[inline(always)]
pub(super) fn has_masks() -> bool {
    #[cfg(target_arch = "x86_64")]
    return matches!(level(), Level::Avx512(_));
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Whether the [`level`] has vectors of 32 bytes or more.
#[inline(always)]
pub(super) fn has_wide_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return matches!(level(), Level::Avx512(_) | Level::Avx2(_));
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Whether the [`level`] can load just some lanes of a vector of `T`.
#[inline(always)]
pub(super) fn has_masked_loads<T>() -> bool {
    has_masks() || has_wide_vectors() && size_of::<T>() >= size_of::<u32>()
}

/// `dispatch!(level, simd => body)` compiles the body for each level, with `simd` as its [`fearless_simd::Simd`].
/// It suits code that is not generic over a user's types, and so is compiled once, here.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::simd::Level::Avx512(simd) => $crate::cpu::simd::dispatch!(@with simd, $simd => $body),
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::simd::Level::Avx2(simd) => $crate::cpu::simd::dispatch!(@with simd, $simd => $body),
            #[cfg(target_arch = "x86_64")]
            _ => {
                let simd = $crate::cpu::simd::Level::baseline().as_sse2().expect("x86-64 has SSE2");
                $crate::cpu::simd::dispatch!(@with simd, $simd => $body)
            }
            #[cfg(not(target_arch = "x86_64"))]
            level => fearless_simd::dispatch!(level, $simd => $body),
        }
    };
    (@with $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        $crate::cpu::simd::Simd::vectorize($token, #[inline(always)] || $body)
    }};
}

pub(crate) use dispatch;

/// Lets the compiler vectorise `work`, an `#[inline(always)]` closure, for the [`level`]. It suits code that holds a
/// user's closures.
#[inline(always)]
pub(crate) fn widened<R>(work: impl FnOnce() -> R) -> R {
    if IS_WIDENED { dispatch!(level(), _ => work()) } else { work() }
}

/// The same for work on a chain. As a parameter, that is known to stay as it is, so its captures stay in registers.
#[inline(always)]
pub(super) fn widened_over<C, R>(chain: &C, mut work: impl FnMut(&C) -> R) -> R {
    let work = &mut work;
    widened(
        #[inline(always)]
        move || (*work)(chain),
    )
}

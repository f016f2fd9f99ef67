//! The macros of `libfuzzer-sys`, with the same syntax.

/// Defines a fuzz target, and the `main` of its program.
///
/// The argument is `&[u8]`, which may be left unsaid, or any `Arbitrary` type. The body may return
/// [`Corpus`](crate::Corpus), and `init: EXPRESSION,` may come first, to run once in each process.
///
/// ```no_run
/// #![no_main]
/// use cov_scout::{Corpus, fuzz_target};
///
/// fuzz_target!(|text: &str| -> Corpus {
///     let Ok(number) = text.parse::<u8>() else { return Corpus::Reject };
///     assert_eq!(number.to_string().parse(), Ok(number));
///     Corpus::Keep
/// });
/// ```
#[macro_export]
macro_rules! fuzz_target {
    // The user's tokens become the closure as they are. If any of its body were ours, even the
    // braces, rustc would give it no coverage regions.
    (@form $init:expr, [$($all:tt)*] |$data:ident $(: &[u8])?| -> $result:ty $body:block) => {
        $crate::fuzz_target!(@main $init, with_bytes::<$result>, $($all)*);
    };
    (@form $init:expr, [$($all:tt)*] |$data:ident $(: &[u8])?| $body:expr) => {
        $crate::fuzz_target!(@main $init, with_bytes::<()>, $($all)*);
    };
    (@form $init:expr, [$($all:tt)*] |$data:ident: $type:ty| -> $result:ty $body:block) => {
        $crate::fuzz_target!(@main $init, with_arbitrary::<_, $result>, $($all)*);
    };
    (@form $init:expr, [$($all:tt)*] |$data:ident: $type:ty| $body:expr) => {
        $crate::fuzz_target!(@main $init, with_arbitrary::<_, ()>, $($all)*);
    };
    (@main $init:expr, $decode:ident::<$($types:ty),*>, $closure:expr) => {
        // What `fuzz_mutator!` and `fuzz_crossover!` define in this module shadows these.
        #[allow(unused_imports)]
        use $crate::expansion::no_hooks::*;

        const _: () = {
            fn __macroonz_init() {
                $init;
            }
            fn __macroonz_call(call: $crate::expansion::Call<'_>) -> $crate::Corpus {
                call.$decode::<$($types),*>($closure)
            }
            fn __macroonz_tick() {}

            #[unsafe(export_name = "main")]
            extern "C" fn __macroonz_main(_: i32, _: *const *const u8) -> i32 {
                $crate::expansion::main($crate::expansion::Target {
                    init: __macroonz_init,
                    call: __macroonz_call,
                    tick: __macroonz_tick,
                    mutator: __MACROONZ_MUTATOR,
                    crossover: __MACROONZ_CROSSOVER,
                })
            }
        };
    };
    (@form $($other:tt)*) => {
        ::core::compile_error!(::core::concat!(
            "macroonz does not support this form of `fuzz_target!`: it takes `|NAME| BODY`, ",
            "`|NAME: TYPE| BODY` or `|NAME: TYPE| -> Corpus { BODY }`, ",
            "after an optional `init: EXPRESSION,`",
        ));
    };
    (init: $init:expr, $($all:tt)*) => {
        $crate::fuzz_target!(@form $init, [$($all)*] $($all)*);
    };
    ($($all:tt)*) => {
        $crate::fuzz_target!(@form (), [$($all)*] $($all)*);
    };
}

/// Makes a target of a function that was exported as `rust_fuzzer_test_input`. `cov-cargo` adds
/// this call to a copy of its file.
#[doc(hidden)]
#[macro_export]
macro_rules! hand_written_target {
    ($function:ident) => {
        $crate::fuzz_target!(|data| -> $crate::Corpus {
            $crate::expansion::Returned::verdict($function(data))
        });
    };
}

/// Replaces the built-in mutator. The body changes the first `size` bytes of `data`, and returns
/// the new size. It takes effect when it stands in the same module as [`fuzz_target!`].
#[macro_export]
macro_rules! fuzz_mutator {
    (
        |$data:ident: &mut [u8], $size:ident: usize, $max_size:ident: usize, $seed:ident: u32 $(,)*|
        $body:block
    ) => {
        #[allow(dead_code)]
        const __MACROONZ_MUTATOR: ::core::option::Option<$crate::expansion::Mutate> =
            ::core::option::Option::Some(|$data, $size, $max_size, $seed| $body);
    };
}

/// Adds a way to join two inputs. The body writes to `out`, and returns the size written. It takes
/// effect when it stands in the same module as [`fuzz_target!`].
#[macro_export]
macro_rules! fuzz_crossover {
    (
        |$first:ident: &[u8], $second:ident: &[u8], $out:ident: &mut [u8], $seed:ident: u32 $(,)*|
        $body:block
    ) => {
        #[allow(dead_code)]
        const __MACROONZ_CROSSOVER: ::core::option::Option<$crate::expansion::Cross> =
            ::core::option::Option::Some(|$first, $second, $out, $seed| $body);
    };
}

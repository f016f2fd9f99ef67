//! What a host other than Linux has in place of `live`. No subject ever starts there.

use std::time::Duration;

use crate::backtrace::{Stack, Unwinder};

#[derive(Default)]
pub(crate) struct Activity {
    pub(crate) cpu_time: Duration,
    pub(crate) is_awake: bool,
}

pub(crate) fn activity(_: i32) -> Activity {
    Activity::default()
}

pub(crate) fn is_stopped(_: i32) -> bool {
    false
}

pub(crate) fn sample_and_kill(_: i32, _: &Unwinder) -> Vec<Stack> {
    Vec::new()
}

pub(crate) fn trace(_: i32, _: i32, _: &Unwinder) -> Option<Stack> {
    None
}

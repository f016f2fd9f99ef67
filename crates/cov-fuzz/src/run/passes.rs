//! Whether a binary has refused every input, with a code that the user allows.

use cov_exec::Exit;

use crate::account::{Omission, OmissionKind};
use crate::one_path::Enough;
use crate::target::Target;

#[derive(Default)]
pub(super) struct Passes {
    with_zero: u64,
    with_another: u64,
}

impl Passes {
    pub(super) fn count(&mut self, exit: Exit) {
        *(if exit == Exit::Code(0) { &mut self.with_zero } else { &mut self.with_another }) += 1;
    }

    /// A strict parser looks the same until it gets a valid input, so this fails no run.
    pub(super) fn omission(&self, target: &Target) -> Option<Omission> {
        let may_be_zero = target.subject.ready().campaign().success_codes().contains(&0);
        Enough::of(self.with_another).filter(|_| self.with_zero == 0 && may_be_zero)?;
        Some(Omission::chosen(
            OmissionKind::Code,
            "an input that the subject accepts",
            "none ended with the exit code 0. It may stop before its work, or need a valid input \
             in the corpus",
        ))
    }
}

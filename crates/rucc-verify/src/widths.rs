//! The narrow widths of a bounded proof.

use std::fmt;

use rule_lang::Rule;

/// The widths at which a `bounded` rule is asked again, of which those below its own are used.
pub const BOUNDED_WIDTHS: [u32; 3] = [4, 8, 16];

/// The width that the outermost head of a rule's pattern declares, or
/// [`DEFAULT_WIDTH`](crate::DEFAULT_WIDTH) if it declares none.
pub fn rule_width(rule: &Rule) -> u32 {
    rule.width()
}

/// One or more of [`BOUNDED_WIDTHS`]. It displays as `4 bits`, or as `4, 8 and 16 bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Widths(&'static [u32]);

impl Widths {
    /// Those below `width`, if there are any.
    pub fn below(width: u32) -> Option<Widths> {
        let count = BOUNDED_WIDTHS.partition_point(|&narrow| narrow < width);
        (count > 0).then(|| Widths(&BOUNDED_WIDTHS[..count]))
    }

    /// The widths, narrowest first.
    pub fn as_slice(&self) -> &[u32] {
        self.0
    }
}

impl fmt::Display for Widths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, width) in self.0.iter().enumerate() {
            let before = match index {
                0 => "",
                _ if index + 1 == self.0.len() => " and ",
                _ => ", ",
            };
            write!(f, "{before}{width}")?;
        }
        f.write_str(" bits")
    }
}

//! Seeded inputs, for a campaign that has none.

/// Sets these bytes apart from every other use of BLAKE3. Changing it changes every stream.
const CONTEXT: &str = "macroonz generated stream 1";

/// An endless stream of inputs. Each is a pure function of the seed, the greatest length and its
/// place in the stream, the same on every machine, and [`Iterator::nth`] skips for free.
///
/// Each power of two is as likely a bound on an input's length as any other, so most are short.
/// Half of the inputs are printable ASCII and newlines, since so many subjects read text.
///
/// ```
/// use cov_corpus::GeneratedStream;
///
/// let inputs: Vec<Vec<u8>> = GeneratedStream::new(7, 64).take(100).collect();
/// assert!(inputs.iter().all(|input| input.len() <= 64));
/// assert_eq!(GeneratedStream::new(7, 64).nth(99).as_ref(), inputs.last());
/// ```
#[derive(Clone, Debug)]
#[must_use = "no input is made until it is asked for"]
pub struct GeneratedStream {
    seed: u64,
    max_len: usize,
    next: u64,
}

impl GeneratedStream {
    /// The stream of this seed, whose inputs have at most `max_len` bytes.
    pub fn new(seed: u64, max_len: usize) -> GeneratedStream {
        GeneratedStream { seed, max_len, next: 0 }
    }

    fn input(&self, index: u64) -> Vec<u8> {
        let mut random = blake3::Hasher::new_derive_key(CONTEXT)
            .update(&self.seed.to_le_bytes())
            .update(&index.to_le_bytes())
            .finalize_xof();
        let mut up_to = |most: u64| {
            let mut word = [0; 8];
            random.fill(&mut word);
            u64::from_le_bytes(word) % most.saturating_add(1)
        };
        let max_len = self.max_len as u64;
        let bound = 1 << up_to(u64::from(max_len.checked_ilog2().unwrap_or(0)));
        let len = up_to(max_len.min(u64::saturating_mul(bound, 2)));
        let is_text = up_to(1) == 1;

        let mut input = vec![0; len as usize];
        random.fill(&mut input);
        if is_text {
            input.iter_mut().for_each(|byte| *byte = as_text(*byte));
        }
        input
    }
}

fn as_text(byte: u8) -> u8 {
    match b' ' + byte % 96 {
        0x7f => b'\n',
        printable => printable,
    }
}

impl Iterator for GeneratedStream {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Vec<u8>> {
        let index = self.next.wrapping_add(skipped as u64);
        self.next = index.wrapping_add(1);
        Some(self.input(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}

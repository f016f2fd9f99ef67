//! What the inputs that take a scout down have in common.
//!
//! A region that kills the process is never reached, so the literals before it stay the first to
//! be tried. Left alone, the search would spend its time on one hang.

/// Deaths that are looked at together. So many hangs cost a few seconds.
const WINDOW: usize = 16;

/// A single byte is in half of any inputs by chance.
const SHORTEST_TOKEN: usize = 2;

#[derive(Default)]
pub(super) struct Deaths {
    recent: Vec<Vec<u8>>,
    /// The scout's finds, which passed.
    harmless: Vec<Vec<u8>>,
    /// The tokens that mutants should seldom hold.
    pub(super) avoided: Vec<Vec<u8>>,
    /// How many windows there have been.
    pub(super) windows: u64,
}

impl Deaths {
    pub(super) fn passed(&mut self, input: &[u8]) {
        self.harmless.push(input.into());
    }

    /// Of each window, the commonest token is avoided, if half of it and no find hold that token.
    pub(super) fn died<'a>(&mut self, input: &[u8], tokens: impl Iterator<Item = &'a Vec<u8>>) {
        self.recent.push(input.into());
        if self.recent.len() < WINDOW {
            return;
        }
        let window = std::mem::take(&mut self.recent);
        let holding = |inputs: &[Vec<u8>], token: &[u8]| {
            inputs.iter().filter(|input| input.windows(token.len()).any(|at| at == token)).count()
        };
        let commonest = tokens
            .filter(|token| token.len() >= SHORTEST_TOKEN)
            .map(|token| (holding(&window, token), token.len(), token))
            .filter(|(count, _, token)| *count >= WINDOW / 2 && holding(&self.harmless, token) == 0)
            .max();
        if let Some((.., token)) = commonest.filter(|(.., token)| !self.avoided.contains(token)) {
            self.avoided.push(token.clone());
        }
        self.windows += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_token_that_kills_is_avoided() {
        let tokens = ["HA", "HANG", "header", "rare", "G"].map(Vec::from);
        let mut deaths = Deaths::default();
        deaths.passed(b"header");
        for number in 0..3 * WINDOW {
            let input = if number % 4 == 0 { "header HANG rare" } else { "header HANG" };
            deaths.died(input.as_bytes(), tokens.iter());
            assert_eq!(deaths.avoided.is_empty(), number + 1 < WINDOW);
        }
        assert_eq!((deaths.avoided, deaths.windows), (vec![b"HANG".to_vec()], 3));
    }
}

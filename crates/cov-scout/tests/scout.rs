//! The parts that need no instrumented build. `cov-cargo` tests the scout in real targets.

use std::collections::HashSet;

use cov_scout::{Mutator, fuzzer_mutate};

fn mutants(parent: &[u8], donor: &[u8], max_len: usize) -> HashSet<Vec<u8>> {
    let mut mutator = Mutator::new(1, vec![b"TOKEN".to_vec(), Vec::new(), vec![0xc8]]);
    let mutant = |_| {
        let mut input = parent.to_vec();
        mutator.mutate(&mut input, donor, max_len);
        input
    };
    (0..50_000).map(mutant).collect()
}

#[test]
fn no_mutant_passes_the_limit_however_it_came_about() {
    let mut mutator = Mutator::new(2, vec![vec![b'x'; 300], Vec::new()]);
    for max_len in [0, 1, 2, 7, 300] {
        let (mut input, mut donor) = (vec![3; 500], Vec::new());
        let mut longest = 0;
        for _ in 0..20_000 {
            mutator.mutate(&mut input, &donor, max_len);
            longest = longest.max(input.len());
            std::mem::swap(&mut input, &mut donor);
        }
        assert_eq!(longest, max_len);
    }
}

#[test]
fn tokens_donors_and_deletions_all_turn_up() {
    let mutants = mutants(b"abc", b"<donor>", 64);
    for wanted in ["aTOKENbc", "abc<donor>", "ac", "", "abcabc", "abd"] {
        assert!(mutants.contains(wanted.as_bytes()), "{wanted:?}");
    }
}

#[test]
fn a_token_is_widened_as_an_integer() {
    assert!(mutants(b"\x01\x01\x01\x01", b"", 4).contains(&vec![0, 0, 0, 0xc8]));
}

#[test]
fn the_lent_mutator_keeps_within_its_sizes() {
    let mut sizes = HashSet::new();
    for _ in 0..2_000 {
        let mut data = *b"abcdef--";
        sizes.insert(fuzzer_mutate(&mut data, 6, 4));
        assert_eq!(&data[4..], b"ef--");
    }
    assert_eq!(sizes, (0..=4).collect());
}

//! Neighbours and generated streams.

use std::collections::HashSet;

use cov_corpus::{Dictionary, GeneratedStream, neighboring_inputs};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The documented order, written out eagerly.
fn documented(input: &[u8], partners: &[Vec<u8>], tokens: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let (n, boundaries) = (input.len(), [0x00, 0x7f, 0x80, 0xff]);
    let mut all = Vec::new();
    let mut put = |start: usize, end: usize, bytes: &[u8]| {
        all.push([&input[..start], bytes, &input[end.min(n)..]].concat());
    };
    let fitting = |width| (0..n).filter(move |at| at + width <= n).map(move |at| (at, at + width));
    let runs = || [1, 2, 4, 8].into_iter().flat_map(fitting);
    (0..n * 8).for_each(|bit| put(bit / 8, bit / 8 + 1, &[input[bit / 8] ^ (1 << (bit % 8))]));
    (0..n * 4).for_each(|k| put(k / 4, k / 4 + 1, &[boundaries[k % 4]]));
    (0..n * 2).for_each(|k| put(k / 2, k / 2 + 1, &[input[k / 2].wrapping_add([1, 255][k % 2])]));
    runs().for_each(|(start, end)| put(start, end, &[]));
    (0..(n + 1) * 4).for_each(|k| put(k / 4, k / 4, &[boundaries[k % 4]]));
    runs().for_each(|(start, end)| put(start, start, &input[start..end]));
    for partner in partners {
        (0..=n.min(partner.len())).for_each(|at| put(at, n, &partner[at..]));
        put(n, n, partner);
    }
    for token in tokens {
        for at in 0..=n {
            put(at, at, token);
            put(at, at + token.len(), token);
        }
    }
    let mut seen = HashSet::from([input.to_vec()]);
    all.retain(|neighbor| seen.insert(neighbor.clone()));
    all
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    vec(prop_oneof![Just(0), Just(0xff), Just(b'a'), any::<u8>()], 0..12)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_budget_selects_an_exact_prefix_of_the_documented_order(
        input in bytes(), partners in vec(bytes(), 0..3), tokens in vec(bytes(), 0..3),
        budget in 0..400usize, max_len in 0..16usize,
    ) {
        let dictionary: Dictionary = tokens.into_iter().collect();
        let made = || neighboring_inputs(&input).with_splices(&partners).with_tokens(&dictionary);
        let mut all = documented(&input, &partners, dictionary.tokens());
        prop_assert_eq!(&made().collect::<Vec<_>>(), &all);
        prop_assert_eq!(made().take(budget).collect::<Vec<_>>(), &all[..budget.min(all.len())]);
        all.retain(|neighbor| neighbor.len() <= max_len);
        prop_assert_eq!(made().max_len(max_len).collect::<Vec<_>>(), all);
    }

    #[test]
    fn a_stream_keeps_to_its_length_and_can_skip(seed: u64, max_len in 0..70usize, k in 0..20usize) {
        let inputs: Vec<_> = GeneratedStream::new(seed, max_len).take(21).collect();
        prop_assert!(inputs.iter().all(|input| input.len() <= max_len));
        let skipped: Vec<_> = GeneratedStream::new(seed, max_len).skip(k).take(21 - k).collect();
        prop_assert_eq!(skipped, &inputs[k..]);
    }
}

#[test]
fn the_neighbours_of_one_byte_and_of_none_are_pinned() {
    let listed = |input| neighboring_inputs(input).map(hex::encode).collect::<Vec<_>>().join(",");
    assert_eq!(listed(b""), "00,7f,80,ff");
    assert_eq!(
        listed(b"a"),
        "60,63,65,69,71,41,21,e1,00,7f,80,ff,62,,0061,7f61,8061,ff61,6100,617f,6180,61ff,6161"
    );
}

/// All the neighbours of this input would fill terabytes.
#[test]
fn neighbours_are_made_lazily() {
    let input = vec![0; 1 << 20];
    let tenth = neighboring_inputs(&input).nth(9).unwrap();
    assert_eq!((tenth.len(), &tenth[..3]), (input.len(), &[0, 2, 0][..]));
}

#[test]
fn the_stream_of_a_seed_is_pinned() {
    let first: Vec<_> = GeneratedStream::new(1, 8).take(4).map(hex::encode).collect();
    let inputs: Vec<_> = GeneratedStream::new(1, 4096).take(1000).map(hex::encode).collect();
    let hash = blake3::hash(inputs.join(",").as_bytes()).to_string();
    assert_eq!(
        (first.join(",").as_str(), &hash[..16]),
        ("482f4955,24675e,755a3d613340,4136", "5068027f013f8b15")
    );
}

#[test]
fn streams_differ_by_seed_and_reach_every_length() {
    let stream = |seed| GeneratedStream::new(seed, 21).take(2000).collect::<Vec<_>>();
    assert_ne!(stream(1), stream(2));
    assert_eq!(stream(1).iter().map(Vec::len).collect::<HashSet<_>>(), (0..=21).collect());
}

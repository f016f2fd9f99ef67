//! A dictionary: its tokens, written with every byte escaped, are read as the same tokens.

#![no_main]

use cov_corpus::Dictionary;
use macroonz_fuzz::read_every_way;

fn line(token: &[u8]) -> String {
    format!("\"{}\"\n", token.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let parse = |bytes: &[u8]| Dictionary::parse("fuzzed.dict", bytes);
    if let Some(dictionary) = read_every_way(data, parse) {
        let written: String = dictionary.tokens().iter().map(|token| line(token)).collect();
        assert_eq!(parse(written.as_bytes()).unwrap(), dictionary);
    }
});

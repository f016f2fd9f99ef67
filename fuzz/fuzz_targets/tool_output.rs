//! What t27b and zig print: whatever is read from it displays as one line.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for outcome in t27_oracle::read_tool_output(&String::from_utf8_lossy(data)) {
        let shown = outcome.to_string();
        assert!(!shown.contains(char::is_control), "{shown:?}");
    }
});

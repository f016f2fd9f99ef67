//! Finding the report of a sanitizer in what a program wrote.

use super::Reader;

/// How the name of each sanitizer ends.
pub(super) const SANITIZER: &str = "Sanitizer";

/// What follows the place in a report of UBSan, which may not give its own name.
pub(super) const RUNTIME_ERROR: &str = ": runtime error: ";

/// What AddressSanitizer says of an allocation larger than its heap, and then goes on.
pub(crate) const REFUSAL: &str = "==WARNING: AddressSanitizer failed to allocate ";

const UBSAN: &str = "UndefinedBehaviorSanitizer";

/// What UBSan can check. An interpreter says "runtime error" of its own scripts.
const COMPILED: [&str; 8] = [".c:", ".cc:", ".cpp:", ".cxx:", ".h:", ".hpp:", ".rs:", ".zig:"];

/// The first stack of a report, with long names, fits.
const MAX_REPORT_BYTES: usize = 64 << 10;

/// More than any sanitizer's name for a fault.
const MAX_KIND_WORDS: usize = 8;

/// A fault that a sanitizer reported.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SanitizerReport {
    /// Which one, such as `AddressSanitizer`.
    pub sanitizer: String,
    /// Its words for the fault, such as `heap-buffer-overflow`.
    pub kind: String,
    /// What was written from its first line on, up to 64 KiB.
    pub text: String,
}

impl Reader<'_> {
    /// The first report, since later ones may only follow from it.
    pub(crate) fn sanitizer(&self, text: &str) -> Option<SanitizerReport> {
        let may_be_ubsan = self.links_ubsan || text.contains(&format!("SUMMARY: {UBSAN}"));
        let mut rest = text;
        text.split_inclusive('\n').find_map(|line| {
            let from_here = rest;
            rest = &rest[line.len()..];
            let heading = named(line).or_else(|| undefined(line).filter(|_| may_be_ubsan))?;
            (!self.holds(heading.particular)).then(|| SanitizerReport {
                sanitizer: heading.sanitizer.into(),
                kind: kind(heading.fault),
                text: from_here[..from_here.floor_char_boundary(MAX_REPORT_BYTES)].into(),
            })
        })
    }
}

struct Heading<'a> {
    sanitizer: &'a str,
    fault: &'a str,
    /// A part with a process id or a place, which an input holds only if it is being echoed.
    particular: &'a str,
}

/// `==12==ERROR: AddressSanitizer: SEGV on …`, or `WARNING: ThreadSanitizer: data race (pid=12)`.
fn named(line: &str) -> Option<Heading<'_>> {
    let end = line.find(SANITIZER)? + SANITIZER.len();
    let (before, sanitizer) = line[..end].rsplit_once(": ")?;
    let fault = line[end..].trim_start_matches([':', ' ']);
    if sanitizer == "ThreadSanitizer" && before.ends_with("WARNING") {
        let pid = fault.find("(pid=")?;
        let particular = fault.get(..=pid + fault[pid..].find(')')?)?;
        return Some(Heading { sanitizer, fault, particular });
    }
    // The other warnings are of a sanitizer's own troubles, after which the program goes on.
    let level = if fault.starts_with("use-of-uninit") { "==WARNING" } else { "==ERROR" };
    let start = before.strip_suffix(level)?.trim_end_matches(|c: char| c.is_ascii_digit()).len();
    Some(Heading { sanitizer, fault, particular: &line[start..end] })
}

/// `lex.c:4:9: runtime error: signed integer overflow: …`
fn undefined(line: &str) -> Option<Heading<'_>> {
    let (place, fault) = line.split_once(RUNTIME_ERROR)?;
    let particular = place.rsplit(' ').next()?;
    let is_compiled = COMPILED.iter().any(|suffix| particular.contains(suffix));
    is_compiled.then_some(Heading { sanitizer: UBSAN, fault, particular })
}

/// The words before the first address or value.
fn kind(fault: &str) -> String {
    let words = fault.split([':', '(']).next().unwrap_or(fault).split_whitespace();
    let is_word = |word: &&str| *word != "on" && !word.contains(|c: char| c.is_ascii_digit());
    words.take_while(is_word).take(MAX_KIND_WORDS).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::Reader;

    fn read(text: &str, input: &str) -> Option<String> {
        let report = Reader::new(input.as_bytes(), true).sanitizer(text)?;
        Some(format!("{}: {}", report.sanitizer, report.kind))
    }

    #[test]
    fn each_sanitizer_is_named_with_its_fault_unless_it_is_an_echo() {
        let rows = [
            (
                "==7==ERROR: ",
                "AddressSanitizer: attempting double-free",
                " on 0x5020 in thread T0:",
            ),
            ("==7==ERROR: ", "AddressSanitizer: memcpy-param-overlap", ": memory ranges [0x1,0x3)"),
            ("==7==ERROR: ", "LeakSanitizer: detected memory leaks", ""),
            ("log==7==WARNING: ", "MemorySanitizer: use-of-uninitialized-value", ""),
            ("WARNING: ", "ThreadSanitizer: data race", " (pid=7)"),
        ];
        for (before, named, after) in rows {
            let text = format!("a log\n{before}{named}{after}\n");
            assert_eq!(read(&text, "").as_deref(), Some(named));
            assert_eq!(read(&text, &text), None);
        }
        let text = "lex.c:4:9: runtime error: signed integer overflow: 2147483647 + 1\n";
        assert_eq!(read(text, "").unwrap(), "UndefinedBehaviorSanitizer: signed integer overflow");
    }

    #[test]
    fn like_words_are_no_report() {
        for text in [
            "ERROR: HtmlSanitizer: a script was removed",
            "==7==WARNING: AddressSanitizer failed to allocate 0xffff bytes",
            "WARNING: ThreadSanitizer: memory layout is incompatible",
            "main.lox:4:9: runtime error: division by zero",
        ] {
            assert_eq!(read(text, ""), None, "{text}");
        }
    }
}

//! Finding the panic to blame in what a Rust program wrote.

use std::fmt;

use super::{Location, Reader};

/// What comes before the place, from the standard hook and from any that prints its argument.
pub(super) const PANICKED_AT: &str = "panicked at ";

/// What comes before the place when the [tripwire](crate::tripwire) ends a process.
pub(crate) const ABORTING: &str = "aborting due to panic at ";

/// Room for two large values. A longer message is cut, and ends in [`CUT`].
pub(super) const MAX_MESSAGE_BYTES: usize = 256 << 10;

/// A control character, which makes a fingerprint take the word that was cut for a value.
const CUT: char = '\0';

/// What the runtime, or the `main` of a fuzz target, prints after a message.
const TRAILERS: [&str; 6] = [
    "\nmacroonz: the target ",
    "\nnote: run with `RUST_BACKTRACE",
    "\nstack backtrace:",
    "\nthread caused non-unwinding panic",
    "\nthread panicked while",
    "\nfatal runtime error",
];

/// Panics of the runtime that only follow from an earlier one on the same thread.
const AFTERMATHS: [&str; 2] =
    ["panic in a function that cannot unwind", "panic in a destructor during cleanup"];

/// A panic, with as much as could be read of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The words that name its thread, if the standard hook reported it.
    pub thread: Option<String>,
    /// Where it was raised. That is unknown if standard error was closed or sent elsewhere.
    pub location: Option<Location>,
    /// Its message, up to 256 KiB.
    pub message: String,
}

impl Panic {
    fn new(thread: Option<&str>, location: Location, body: &str) -> Panic {
        let kept = &body[..body.floor_char_boundary(MAX_MESSAGE_BYTES)];
        let end = TRAILERS.iter().filter_map(|trailer| kept.find(trailer)).min();
        let mut message = kept[..end.unwrap_or(kept.len())].trim_end_matches('\n').to_owned();
        message.extend((end.is_none() && kept.len() < body.len()).then_some(CUT));
        Panic { thread: thread.map(Into::into), location: Some(location), message }
    }
}

/// Much as the standard hook words it.
impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(at) => write!(f, "{PANICKED_AT}{at}:\n{}", self.message.trim_end_matches(CUT)),
            None => f.write_str("panicked, and no report of where could be read"),
        }
    }
}

impl Reader<'_> {
    /// The panic to blame, in the words of the standard hook or else of another.
    pub(crate) fn panic(&self, text: &str) -> Option<Panic> {
        let reworded = || self.reports(text, PANICKED_AT, reworded).into_iter().next();
        self.standard_panic(text).or_else(reworded)
    }

    /// One on another thread comes before the `join` or the channel that passes it on; on one
    /// thread, all but the last were caught.
    pub(crate) fn standard_panic(&self, text: &str) -> Option<Panic> {
        let mut panics = self.reports(text, "thread '", standard);
        let last = &panics.last()?.thread;
        let thread = panics.iter().map(|panic| &panic.thread).find(|&thread| thread != last);
        let thread = thread.unwrap_or(last).clone();
        panics.retain(|panic| panic.thread == thread);
        let is_cause = |panic: &Panic| !AFTERMATHS.contains(&panic.message.as_str());
        Some(panics.swap_remove(panics.iter().rposition(is_cause).unwrap_or(0)))
    }

    /// All the panics, in the words of the standard hook or else of another.
    pub(crate) fn panics(&self, text: &str) -> Vec<Panic> {
        let mut panics = self.reports(text, "thread '", standard);
        let mut others = self.reports(text, PANICKED_AT, reworded);
        others.retain(|other| panics.iter().all(|known| known.location != other.location));
        panics.append(&mut others);
        panics
    }

    /// Whether a report was passed over as a copy of the input, though it may be a real one.
    pub(crate) fn has_echo(&self, text: &str) -> bool {
        Reader::new(b"", false).panics(text).len() > self.panics(text).len()
    }

    /// The panics that the tripwire reported.
    pub(crate) fn aborts(&self, text: &str) -> Vec<Panic> {
        self.reports(text, ABORTING, aborting)
    }

    fn reports(&self, text: &str, mark: &str, read: fn(&str) -> Option<Panic>) -> Vec<Panic> {
        let is_echo = |panic: &Panic| panic.location.iter().any(|at| self.holds(&at.to_string()));
        let mut panics = Vec::new();
        // From the end, so that a message stops where the next report starts.
        let mut end = text.len();
        for (start, _) in text.rmatch_indices(mark) {
            if let Some(panic) = read(&text[start..end]).filter(|panic| !is_echo(panic)) {
                panics.push(panic);
                end = start;
            }
        }
        panics.reverse();
        panics
    }
}

fn standard(text: &str) -> Option<Panic> {
    let (heading, body) = text.split_once('\n')?;
    let (thread, location) = heading.split_once(" panicked at ")?;
    Some(Panic::new(Some(thread), Location::parse(location.strip_suffix(':')?)?, body))
}

fn aborting(text: &str) -> Option<Panic> {
    let (location, body) = text.strip_prefix(ABORTING)?.split_once('\n')?;
    Some(Panic::new(None, Location::parse(location.strip_suffix(':')?)?, body))
}

/// A hook may put the message on the same line, and nothing marks its end but that of the line.
fn reworded(text: &str) -> Option<Panic> {
    let text = text.strip_prefix(PANICKED_AT)?;
    let numbers = text.lines().next()?.find(".rs:")? + ".rs:".len();
    let rest = text[numbers..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
    let location = Location::parse(text[..text.len() - rest.len()].trim_end_matches(':'))?;
    Some(Panic::new(None, location, rest.trim_start().lines().next().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::Reader;

    fn read(text: &str, input: &str) -> Option<String> {
        Reader::new(input.as_bytes(), false).panic(text).map(|panic| panic.to_string())
    }

    #[test]
    fn a_path_may_hold_colons_and_a_thread_may_lack_its_number() {
        let stderr = "log: thread 'x' started\nthread 'a b' panicked at a:b c.rs:3:9:\none\ntwo\n";
        assert_eq!(read(stderr, "").unwrap(), "panicked at a:b c.rs:3:9:\none\ntwo");
        let ended = format!("{stderr}macroonz: the target ends because it has panicked\n");
        assert_eq!(read(&ended, ""), read(stderr, ""));
        assert_eq!(read("thread 'main' has overflowed its stack\n", ""), None);
    }

    #[test]
    fn other_words_count_if_they_give_a_place_that_is_not_from_the_input() {
        for text in ["ERROR app: panicked at a.rs:3:9:\nboom\nlog", "[E] panicked at a.rs:3:9 boom"]
        {
            assert_eq!(read(text, "").unwrap(), "panicked at a.rs:3:9:\nboom");
            assert_eq!(read(text, text), None);
        }
        assert_eq!(read("the crowd panicked at 12:30:15:\n", ""), None);
    }
}

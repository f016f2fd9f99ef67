//! Telling a rule's author what is wrong: `FILE:LINE:COLUMN: message`, then the source.

use crate::{Diagnostic, Error, FileAccount, LanguageError};
use crate::{Obligation, Outcome, Rule, Span, Verdict};
use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};
use cli_output::{Level, Place, inline, note};

/// More source than this is not shown: it is no rule that a person wrote.
const MAX_SHOWN_BYTES: usize = 8 << 10;

const NO_RULE: &str = "the file holds no rule, so nothing is proved";

/// What kept a file's rules from being read, if anything did.
pub(super) fn reasons(file: &FileAccount) -> Vec<String> {
    let name = file.path().display();
    match file.error() {
        None => Vec::new(),
        Some(Error::Language(LanguageError::Refused(reasons))) => {
            reasons.iter().map(ToString::to_string).collect()
        }
        Some(Error::NoRules) => vec![format!("{name}:1:1: {NO_RULE}")],
        Some(Error::NoRuleOnLine { line, .. }) => {
            vec![format!("{name}:{line}: there is no rule on this line")]
        }
        Some(other) => vec![other.to_string()],
    }
}

/// Prints that.
pub(super) fn unread(file: &FileAccount) {
    match file.error() {
        Some(error @ Error::Language(_)) => explain(error),
        Some(Error::NoRules) => {
            reasons(file).iter().map(inline).for_each(note);
            cli_output::annotate(Level::Error, Some(Place::new(file.path(), 1..=1, 1)), NO_RULE);
        }
        _ => reasons(file).iter().map(inline).for_each(cli_output::error),
    }
}

pub(super) fn explain(error: &Error) {
    match error {
        Error::Language(LanguageError::Refused(reasons)) => reasons.iter().for_each(diagnostic),
        other => cli_output::error(inline(other)),
    }
}

pub(super) fn diagnostic(diagnostic: &Diagnostic) {
    let (span, message) = (diagnostic.span(), inline(diagnostic.message()));
    let mut text = format!("{}: {message}{}", inline(span), source(span, &[(span, "")]));
    if let Some((span, remark)) = diagnostic.note() {
        text += &format!("\n{}: note: {remark}{}", inline(span), source(span, &[(span, "")]));
    }
    note(text);
    let remark = diagnostic.note().map(|(span, remark)| format!("\n{span}: {remark}"));
    annotate(Level::Error, span, &(message + &remark.unwrap_or_default()));
}

pub(super) fn annotate(level: Level, span: &Span, message: &str) {
    // A file within the size limit has far fewer lines and columns than 32 bits hold.
    let lines = span.line() as u32..=span.last_line() as u32;
    let place = Place::new(span.path(), lines, span.column() as u32);
    cli_output::annotate(level, Some(place), message);
}

/// Whether there is anything to say about a rule.
pub(super) fn is_remarkable(outcome: &Outcome) -> bool {
    !matches!(outcome.verdict(), Verdict::Discharged)
        || outcome.has_needless_bound()
        || !outcome.needless_tests().is_empty()
}

/// The words that tell apart the rules which one `widths` made.
pub(super) fn which(outcome: &Outcome) -> String {
    outcome.instance().map(|instance| format!("for {instance}, ")).unwrap_or_default()
}

/// Says it.
pub(super) fn outcome(rule: &Rule, outcome: &Outcome) {
    let (span, at) = (outcome.span(), inline(outcome.span()));
    let mut message = format!("{}{}", which(outcome), outcome.verdict());
    if let Some(test) = outcome.suggested_test() {
        message += &format!("\n  help: the rule is proved if its guard also tests {test}");
    }
    let (pattern, replacement) = (rule.pattern_span(), rule.replacement_span());
    let (guard, claim) = (rule.guard_span(), rule.claim_span());
    let mut marks = Vec::new();
    match outcome.verdict() {
        Verdict::Discharged => {
            let bound = "at its own width: its `bounded` clause is no longer needed".to_owned();
            let tests = outcome.needless_tests();
            let tests = (!tests.is_empty()).then(|| format!("without {}", tests.join(" and ")));
            for how in outcome.has_needless_bound().then_some(bound).into_iter().chain(tests) {
                note(format!("{at}: note: {message} {how}"));
                annotate(Level::Notice, span, &format!("{message} {how}"));
            }
            return;
        }
        Verdict::Bounded(_) => {
            note(format!("{at}: note: {message}"));
            return annotate(Level::Notice, span, &message);
        }
        Verdict::Invalid(reasons) => return reasons.iter().for_each(diagnostic),
        Verdict::Refuted(counterexample) => {
            if counterexample.failed().iter().any(|failed| *failed != Obligation::Spec) {
                marks.extend([(&pattern, "the pattern"), (&replacement, "the replacement")]);
            }
            if counterexample.failed().contains(&Obligation::Spec) {
                marks.push((&claim, "the spec"));
            }
        }
        Verdict::Vacuous => marks.extend(guard.as_ref().map(|guard| (guard, "never true"))),
        // The others have no part to mark.
        _ => {}
    }
    let (headline, values) = message.split_at(message.find('\n').unwrap_or(message.len()));
    let shown = match outcome.verdict() {
        Verdict::Error(_) => String::new(),
        _ => source(span, &marks),
    };
    note(format!("{at}: {headline}{shown}{values}"));
    annotate(Level::Error, span, &message);
}

/// A line break and the numbered lines of `whole`, with these parts of it marked.
fn source(whole: &Span, marks: &[(&Span, &str)]) -> String {
    let (text, range) = (whole.source(), whole.range());
    let is_break = |byte: u8| byte == b'\n';
    let before = text[..range.start].bytes().rev().take(MAX_SHOWN_BYTES);
    let after = text[range.end..].bytes().take(MAX_SHOWN_BYTES);
    let start = range.start - before.take_while(|&byte| !is_break(byte)).count();
    let end = range.end + after.take_while(|&byte| !is_break(byte)).count();
    if start == end || end - start >= MAX_SHOWN_BYTES {
        return String::new();
    }
    let marks = marks.iter().map(|(span, label)| {
        let range = span.range();
        let mark = AnnotationKind::Primary.span(range.start - start..range.end - start);
        mark.label(Some(*label).filter(|label| !label.is_empty()))
    });
    let snippet = Snippet::source(&text[start..end]).line_start(whole.line()).fold(false);
    let group =
        Group::with_level(annotate_snippets::Level::ERROR).element(snippet.annotations(marks));
    format!("\n{}", Renderer::plain().render(&[group]).trim_end())
}

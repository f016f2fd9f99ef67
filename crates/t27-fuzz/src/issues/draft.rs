//! A finding as an issue, and the marks by which a later run knows that issue.

use super::Error;
use super::gh::{Draft, Issue};
use crate::report::Finding;
use crate::selection::Seed;
use crate::text::{code_span, one_line};

/// Every issue has this label, beside that of its class.
const LABEL: &str = "t27-fuzz";

/// Starts the first line of a body. The id and the seed follow.
const BODY_MARK: &str = "<!-- t27-finding ";

/// Starts the end of a title. The id and `]` follow.
const TITLE_MARK: &str = "[t27 ";

/// GitHub refuses a title of over 256 characters, and the mark needs room.
const TITLE_CHARS: usize = 200;

/// GitHub refuses a body of over 65,536 characters, and the marks need room.
const BODY_BYTES: usize = 60_000;

pub(super) fn of(finding: &Finding, seed: Seed) -> Result<Draft, Error> {
    let id = &finding.id;
    // An id that `ids` could not read back would be filed every night.
    let readable = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let fixture = finding.fixture().ok().filter(|_| readable);
    let fixture = fixture.ok_or_else(|| Error::Finding(one_line(&finding.name)))?;
    let markdown = fixture.markdown_with(finding.emitted.as_ref());
    let (_heading, text) = markdown.split_once('\n').unwrap_or_default();
    // Cut short, the Markdown could end inside a code block.
    let text = if text.len() > BODY_BYTES { "\nIt is too large to show here.\n" } else { text };
    let file = code_span(&finding.file);
    let title: String = one_line(&finding.title).chars().take(TITLE_CHARS).collect();
    Ok(Draft {
        title: format!("{title} {TITLE_MARK}{id}]"),
        body: format!(
            "{BODY_MARK}{id} seed {seed} -->\n{text}\n\
             Its fixture is {file} in the results of the run with seed {seed}.\n"
        ),
        labels: [LABEL, finding.class.name()],
    })
}

/// The findings that an issue is about. A mark counts only where no finding's own text can stand.
pub(super) fn ids(issue: &Issue) -> impl Iterator<Item = &str> {
    let end = issue.title.trim_end().strip_suffix(']').and_then(|t| t.rsplit_once(TITLE_MARK));
    end.map(|(_, id)| id).into_iter().chain(body_mark(issue).map(|(id, _)| id))
}

/// Whether a run with this seed opened the issue.
pub(super) fn is_from(issue: &Issue, seed: Seed) -> bool {
    body_mark(issue).is_some_and(|(_, marked)| marked == seed.to_string())
}

fn body_mark(issue: &Issue) -> Option<(&str, &str)> {
    let (mark, _) = issue.body.as_deref()?.strip_prefix(BODY_MARK)?.split_once(" -->")?;
    mark.split_once(" seed ")
}

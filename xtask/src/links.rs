//! The links of the manual, in the repository or in a copy of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::workspace;

/// The pages of the manual below `top`.
pub fn pages(top: &Path) -> Result<Vec<PathBuf>> {
    let below = |folder| workspace::files(&top.join(folder), "md");
    Ok([vec![top.join("README.md")], below("docs")?, below("specs")?].concat())
}

/// The parts of a page.
pub fn events(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

/// Where a link or an image leads.
pub fn destination(event: Event) -> Option<String> {
    match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    }
}

/// The anchors that GitHub gives the headings of a page.
pub fn anchors(text: &str) -> BTreeSet<String> {
    let (mut anchors, mut heading) = (BTreeSet::new(), String::new());
    for event in events(text) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(words) | Event::Code(words) => heading += &words,
            Event::End(TagEnd::Heading(_)) => {
                let mut anchor = heading.to_lowercase().replace(' ', "-");
                anchor.retain(|c| c.is_alphanumeric() || "-_".contains(c));
                let numbered = (1..).map(|nth| format!("{anchor}-{nth}"));
                let free =
                    [anchor.clone()].into_iter().chain(numbered).find(|it| !anchors.contains(it));
                anchors.extend(free);
            }
            _ => {}
        }
    }
    anchors
}

/// A link to a file, or to a heading in one.
pub struct Link {
    /// As the page has it.
    pub written: String,
    /// The file or folder.
    pub file: PathBuf,
}

impl Link {
    /// Whether the file is there, with the heading if the link names one.
    pub fn resolves(&self) -> bool {
        match self.written.split_once('#') {
            Some((_, anchor)) => workspace::read(&self.file)
                .is_ok_and(|text| anchors(&storage::clean(&text)).contains(anchor)),
            None => self.file.exists(),
        }
    }
}

/// The relative links in `text`, as they lead from `page`.
pub fn relative(page: &Path, text: &str) -> Vec<Link> {
    let link = |written: String| {
        let file = match written.split('#').next() {
            None | Some("") => page.to_owned(),
            Some(file) => page.with_file_name(file),
        };
        Link { written, file }
    };
    events(text).filter_map(destination).filter(|to| !to.contains("://")).map(link).collect()
}

/// Each link in these pages that leads nowhere, after its page.
pub fn broken(pages: &[PathBuf]) -> Result<Vec<String>> {
    let mut broken = Vec::new();
    for page in pages {
        let links = relative(page, &workspace::read(page)?).into_iter();
        let named = |link: Link| format!("{}: {}", page.display(), link.written);
        broken.extend(links.filter(|link| !link.resolves()).map(named));
    }
    Ok(broken)
}

//! The links of the manual.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::{read, root};

/// The pages at any depth below a folder, by their paths from the top of the repository.
fn pages(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(root().join(folder)).unwrap();
    let paths = entries.map(|entry| folder.join(entry.unwrap().file_name()));
    let below = |path: PathBuf| if root().join(&path).is_dir() { pages(&path) } else { vec![path] };
    paths.flat_map(below).filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

fn events(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

fn destination(event: Event) -> Option<String> {
    match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    }
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(text: &str) -> BTreeSet<String> {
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

/// The relative links in `text` that lead nowhere from `page`.
fn broken(page: &Path, text: &str) -> Vec<String> {
    let resolves = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let file = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
        root().join(&file).exists() && (anchor.is_empty() || anchors(&read(file)).contains(anchor))
    };
    let links = events(text).filter_map(destination);
    links.filter(|link| !link.contains("://") && !resolves(link)).collect()
}

#[test]
fn every_relative_link_resolves() {
    let all = [vec!["README.md".into()], pages("docs".as_ref()), pages("specs".as_ref())].concat();
    let checked = all.iter().map(|page| (page, broken(page, &read(page))));
    assert_eq!(checked.filter(|(_, links)| !links.is_empty()).collect::<Vec<_>>(), []);
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    let text = "[a](#crates) [b](#crate) [c](../LICENSE) [d](LICENSE) `[e](code)`";
    assert_eq!(broken("docs/ARCHITECTURE.md".as_ref(), text), ["#crate", "LICENSE"]);
    let twice = anchors("# A `b`, c\n```\n# d\n```\n# A b c");
    assert_eq!(Vec::from_iter(twice), ["a-b-c", "a-b-c-1"]);
}

#[test]
fn a_table_of_the_readme_lists_every_page() {
    let readme = read("README.md");
    let (mut listed, mut in_table) = (Vec::new(), false);
    for event in events(&readme) {
        match event {
            Event::Start(Tag::Table(_)) => in_table = true,
            Event::End(TagEnd::Table) => in_table = false,
            _ => listed.extend(destination(event).filter(|_| in_table).map(PathBuf::from)),
        }
    }
    for page in pages("docs".as_ref()) {
        assert!(listed.contains(&page), "give {} a row in README.md", page.display());
    }
}

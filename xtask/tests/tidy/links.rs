//! The links of the manual.

use std::path::PathBuf;

use pulldown_cmark::{Event, Tag, TagEnd};
use xtask::links::{anchors, broken, destination, events, pages, relative};
use xtask::workspace::files;

use crate::{read, root};

#[test]
fn every_relative_link_resolves() {
    assert_eq!(broken(&pages(root()).unwrap()).unwrap(), [""; 0]);
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    let text = "[a](#crates) [b](#crate) [c](../LICENSE) [d](LICENSE) `[e](code)`";
    let links = relative(&root().join("docs/ARCHITECTURE.md"), text);
    let broken = links.iter().filter(|link| !link.resolves()).map(|link| &link.written);
    assert_eq!(Vec::from_iter(broken), ["#crate", "LICENSE"]);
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
    for page in files(&root().join("docs"), "md").unwrap() {
        let page = page.strip_prefix(root()).unwrap().to_owned();
        assert!(listed.contains(&page), "give {} a row in README.md", page.display());
    }
}

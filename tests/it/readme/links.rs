//! The links between the pages, and the pages that the code names.

use std::path::PathBuf;

use walkdir::WalkDir;

use super::Page;
use crate::support::repository;

fn files_in(directory: &str) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(repository(directory)).into_iter().flatten();
    (entries.filter(|entry| entry.file_type().is_file())).map(|entry| entry.into_path())
}

/// The anchor that GitHub gives a heading.
fn anchor_of(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().replace(' ', "-");
    let is_kept = |it: &char| it.is_alphanumeric() || "-_".contains(*it);
    words.to_lowercase().chars().filter(is_kept).collect()
}

fn leads_somewhere(file: PathBuf, anchor: Option<&str>) -> bool {
    file.exists()
        && anchor.is_none_or(|anchor| {
            let prose = Page::read(&file).prose;
            (prose.lines()).any(|line| line.starts_with('#') && anchor_of(line) == anchor)
        })
}

fn split_anchor(link: &str) -> (&str, Option<&str>) {
    (link.split_once('#')).map_or((link, None), |(file, anchor)| (file, Some(anchor)))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = files_in("docs").filter(|file| file.extension().is_some_and(|it| it == "md"));
    let tops = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(repository);
    let mut broken = Vec::new();
    for page in pages.chain(tops) {
        let prose = Page::read(&page).prose;
        let links = prose.split("](").skip(1);
        for link in links.filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = match split_anchor(link) {
                ("", anchor) => (page.clone(), anchor),
                (file, anchor) => (page.with_file_name(file), anchor),
            };
            if !link.contains("://") && !leads_somewhere(file, anchor) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_that_the_code_names_exists() {
    let mut broken = Vec::new();
    for source in files_in("src").chain(files_in("scripts")) {
        let text = String::from_utf8_lossy(&fs_err::read(&source).unwrap()).into_owned();
        let words = text.split(|it: char| !it.is_alphanumeric() && !"/.#-_".contains(it));
        for word in words.filter(|word| word.starts_with("docs/") && word.contains(".md")) {
            let (file, anchor) = split_anchor(word.trim_end_matches('.'));
            if !leads_somewhere(repository(file), anchor) {
                broken.push(format!("{}: {word}", source.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = Page::read(repository("README.md")).prose;
    for page in files_in("docs").filter(|file| file.extension().is_some_and(|it| it == "md")) {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(readme.contains(&link), "the README has no link {link}");
    }
}

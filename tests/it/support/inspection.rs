//! Holds `cudrive inspect` against cuobjdump.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::Sandbox;

/// What both tools can say of a file.
#[derive(Debug, Default, PartialEq)]
struct Inventory {
    /// Each image's kind and target, sorted.
    images: Vec<(String, String)>,
    kernels: BTreeSet<String>,
}

impl Inventory {
    /// cuobjdump drops the `f` of a target, and shows neither LTO IR nor HIP.
    fn add_image(&mut self, kind: &str, target: &str) {
        if ["cubin", "ptx"].contains(&kind) {
            self.images
                .push((kind.into(), target.trim_end_matches('f').into()));
            self.images.sort();
        }
    }
}

impl Sandbox {
    /// `extracted` is a directory with the images that cuobjdump took out of `file`.
    #[track_caller]
    pub(super) fn assert_inspect_agrees(&self, file: &Path, extracted: &Path) {
        let (ours, theirs) = (self.inspected(file), self.dumped(file, extracted));
        assert_eq!(
            ours,
            theirs,
            "inspect and cuobjdump differ on {}",
            file.display()
        );
    }

    fn inspected(&self, file: &Path) -> Inventory {
        let report = self.cudrive("inspect --json").arg(file).run().json();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let mut inventory = Inventory::default();
        for file in report["files"].as_array().unwrap() {
            for image in file["images"].as_array().unwrap() {
                inventory.add_image(&text(&image["kind"]), &text(&image["target"]));
            }
            let kernels = file["kernels"].as_array().unwrap().iter();
            inventory
                .kernels
                .extend(kernels.map(|kernel| text(&kernel["symbol"])));
        }
        inventory
    }

    fn dumped(&self, file: &Path, extracted: &Path) -> Inventory {
        let mut inventory = Inventory::default();
        for name in self.files(extracted) {
            let name = name.to_string_lossy();
            if name.ends_with(".ptx") {
                let ptx = self.text(extracted.join(&*name));
                inventory.add_image("ptx", words_after(&ptx, ".target").next().unwrap());
                inventory
                    .kernels
                    .extend(words_after(&ptx, ".entry").map(String::from));
            } else {
                inventory.add_image("cubin", name.rsplit('.').nth(1).unwrap());
            }
        }
        let symbols = self.cuobjdump("-all -symbols").arg(file).run().stdout;
        // U marks a kernel that the image only declares.
        let entries = symbols
            .lines()
            .filter(|line| line.contains("ENTRY ") && !line.contains(" U "));
        let names = entries.filter_map(|line| line.split(' ').next_back());
        inventory.kernels.extend(names.map(String::from));
        inventory
    }
}

/// The word after `key` on each line that is no comment.
fn words_after<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = text.lines().filter(|line| !line.starts_with("//"));
    lines.filter_map(move |line| {
        let words = line
            .split([' ', '\t', '(', ','])
            .filter(|word| !word.is_empty());
        words.skip_while(|word| *word != key).nth(1)
    })
}

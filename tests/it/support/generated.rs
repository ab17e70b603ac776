//! Files of the repository that are generated from the code.

use std::path::{Path, PathBuf};

/// A path in the checkout.
pub fn repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Asserts that a generated file of the repository holds `expected`; `CUDRIVE_BLESS=1` rewrites it instead.
#[track_caller]
pub fn assert_current(path: impl AsRef<Path>, expected: &str) {
    let file = repository(&path);
    if std::env::var_os("CUDRIVE_BLESS").is_some() {
        fs_err::create_dir_all(file.parent().unwrap()).unwrap();
        fs_err::write(&file, expected).unwrap();
    }
    assert!(
        fs_err::read_to_string(&file).is_ok_and(|text| text == expected),
        "{} is out of date; run this test with CUDRIVE_BLESS=1 to rewrite it",
        path.as_ref().display()
    );
}

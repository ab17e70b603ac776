//! Which of the user's flags for the host compiler reach the device passes.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

/// Host flags that the device passes do not get: nvcc gives them only to the preprocessor there.
/// All others reach both sides, since a flag such as `-fshort-enums` changes shared layouts.
const HOST_ONLY: &[&str] = &[
    "-O",
    "-g",
    "-pg",
    "-v",
    "-M",
    "-Wp,-M",
    "--coverage",
    "-coverage",
    "-save-temps",
    "--save-temps",
    "-fassociative-math",
    "-fcf-protection",
    "-fcx-",
    "-fdenormal-",
    "-ffast-math",
    "-ffinite-math",
    "-ffp-",
    "-finstrument-",
    "-flto",
    "-fmath-errno",
    "-fno-inline",
    "-fno-signed-zeros",
    "-fprofile-",
    "-freciprocal-math",
    "-frounding-math",
    "-fsanitize",
    "-fsave-optimization-record",
    "-fstack-",
    "-ftest-coverage",
    "-ftime-trace",
    "-ftrap",
    "-funsafe-math",
    "-fxray-",
];

/// Those of them that take the next word.
const HOST_ONLY_WITH_VALUE: &[&str] = &["-MF", "-MT", "-MQ"];

/// The host pass reads the device's code too, so it alone gets the host's extra warnings.
pub fn shared_with_device(words: Vec<OsString>) -> Vec<OsString> {
    let mut is_value = false;
    let is_shared = |word: &OsString| {
        let starts = |prefix: &&str| word.as_bytes().starts_with(prefix.as_bytes());
        let warns = starts(&"-W") && !["-Wno-", "-Wp,"].iter().any(starts);
        let takes_value = HOST_ONLY_WITH_VALUE.iter().any(|flag| word == flag);
        !std::mem::replace(&mut is_value, takes_value) && !warns && !HOST_ONLY.iter().any(starts)
    };
    words.into_iter().filter(is_shared).collect()
}

//! Which of the user's flags for the host compiler reach the device passes.

use std::ffi::OsString;

use crate::text::starts_with_any;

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

/// Flags that take the next word, and are for the host pass alone whatever it is.
const HOST_ONLY_WITH_VALUE: &[&str] = &["-MF", "-MT", "-MQ", "-Xassembler", "-Xlinker"];

/// Flags that hand the next word on, and share its fate.
const CARRIERS: &[&str] = &["-Xclang", "-Xpreprocessor", "-mllvm"];

pub fn shared_with_device(words: Vec<OsString>) -> Vec<OsString> {
    let mut shared = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if HOST_ONLY_WITH_VALUE.iter().any(|flag| word == *flag) {
            words.next();
        } else if CARRIERS.iter().any(|flag| word == *flag) {
            let carried = words.next().filter(is_shared);
            shared.extend(carried.map(|carried| [word, carried]).into_iter().flatten());
        } else if is_shared(&word) {
            shared.push(word);
        }
    }
    shared
}

/// The host pass reads the device's code too, so it alone gets the host's extra warnings.
fn is_shared(word: &OsString) -> bool {
    let warns = starts_with_any(word, &["-W"]) && !starts_with_any(word, &["-Wno-", "-Wp,"]);
    !warns && !starts_with_any(word, HOST_ONLY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_and_its_value_stay_or_go_together() {
        let line = "-Xclang -O2 -fshort-enums -Xlinker x -MF y -Wall -Wno-x -Xpreprocessor -DA -g";
        let shared = shared_with_device(line.split(' ').map(Into::into).collect());
        assert_eq!(shared, ["-fshort-enums", "-Wno-x", "-Xpreprocessor", "-DA"]);
    }
}

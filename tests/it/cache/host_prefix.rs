//! With the nvidia front end, gcc precompiles the headers' part of the host text.

use super::*;

/// A header that is long enough to be precompiled, though quick to read.
pub fn long_header(more: &str) -> String {
    let filler = format!("static_assert(true, \"{}\");\n", "x".repeat(1000)).repeat(1200);
    format!("#pragma once\n{filler}{more}\n")
}

fn library() -> Sandbox {
    let sandbox = project();
    let code = "namespace { struct Local { virtual int get() { return 1; } }; }
        template <class T> T twice(T value) { static int calls; return ++calls, 2 * value; }
        #pragma GCC diagnostic ignored \"-Wsign-compare\"
        template <class A, class B> bool less(A a, B b) { return a < b; }";
    sandbox.write("lib.h", long_header(code));
    sandbox
}

/// Compiles `name.cu` with `code` after the library. Returns what `--explain` says of the prefix.
fn compile(sandbox: &Sandbox, name: &str, code: &str, flags: &str) -> (String, Compiled) {
    sandbox.write(
        format!("{name}.cu"),
        format!("#include \"lib.h\"\n{code}\n"),
    );
    let line = format!("-O2 -Xcompiler -Wall {flags} -c {name}.cu -o out");
    let explained = sandbox.cudrive(&line).arg("--explain").ok().stderr;
    let notes = ["built now", "built before", "compiled again"];
    let notes = Vec::from_iter(notes.into_iter().filter(|note| explained.contains(note)));
    (notes.join(", "), checked(sandbox, &line))
}

fn host_code(number: u32) -> String {
    format!(
        "int f(int a, unsigned b) {{ return twice<int>(a < b) + (new Local)->get() + {number}; }}"
    )
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_source_that_is_edited_gets_one_and_the_same_object() {
    let sandbox = library();
    let notes = [1, 2, 3].map(|number| compile(&sandbox, "k", &host_code(number), "").0);
    assert_eq!(notes, ["", "built now", "built before"]);

    let (notes, warned) = compile(
        &sandbox,
        "k",
        "[[deprecated]] int old(); int a = old();",
        "",
    );
    assert_eq!(notes, "built before, compiled again");
    assert!(warned.effect.messages.contains("k.cu:2"));

    // gcc forgets that a header has turned a warning off. That source then goes without.
    let notes = [1, 2, 3]
        .map(|number| compile(&sandbox, "k", &format!("bool b = less(1, {number}u);"), "").0);
    assert_eq!(notes, ["", "built before, compiled again", ""]);

    // A header that is being edited is not precompiled again and again.
    for number in [4, 5] {
        sandbox.write(
            "lib.h",
            long_header(&format!("enum {{ EDITED = {number} }};")),
        );
        assert_eq!(compile(&sandbox, "k", "int a = EDITED;", "").0, "");
    }
}

#[test]
fn sources_that_begin_alike_share_one() {
    let sandbox = library();
    let notes = ["a", "bb", "ccc", "dddd"].map(|name| compile(&sandbox, name, &host_code(1), "").0);
    assert_eq!(notes, ["", "", "built now", "built before"]);

    for file in cache_files(&sandbox, "pch").into_keys() {
        fs_err::write(file, "damaged").unwrap();
    }
    assert_eq!(compile(&sandbox, "a", &host_code(2), "").0, "built now");
}

//! What a hit gives back, and what it does not do.

use std::os::unix::fs::MetadataExt;

use super::*;
use crate::support::CUDRIVE;

#[test]
fn a_hit_replays_messages_and_the_depfile_and_starts_no_process() {
    let sandbox = project();
    sandbox.write("my h.h", "#warning seen by each pass\n");
    sandbox.write(
        "k.cu",
        "#include \"my h.h\"\n__global__ void k() { int unused; }\n",
    );
    let line = "-c k.cu -o out -Xptxas -v -MD";
    let hit = warm(&sandbox, line).effect;
    let at = |text| hit.messages.find(text).unwrap();
    assert!(
        at("seen by each pass") < at("never referenced")
            && at("never referenced") < at("registers")
    );
    let depfile = hit.depfile.unwrap();
    assert!(depfile.starts_with("out : k.cu") && depfile.contains("my\\ h.h"));
    assert!(
        !depfile.contains(sandbox.root().to_str().unwrap()),
        "{depfile}"
    );

    let traced = sandbox
        .command("strace", "-f -qq -e trace=execve -e signal=none -o calls")
        .arg(CUDRIVE);
    traced.args(line.split(' ')).ok();
    assert_eq!(
        sandbox.text("calls").lines().count(),
        1,
        "{}",
        sandbox.text("calls")
    );
}

#[test]
fn the_depfile_is_written_for_this_call() {
    let sandbox = project();
    sandbox.write("a.cpp", "#include <stddef.h>\n#include \"h.h\"\n");
    sandbox.write("h.h", "");
    warm(&sandbox, &format!("{HOST} -MD"));
    for flags in ["-MD -MT other", "-MD -MP", "-MMD"] {
        assert_eq!(
            checked(&sandbox, &format!("{HOST} {flags}")).ran,
            ["depfile"]
        );
    }
}

#[test]
fn the_depfile_spells_the_source_as_this_call_does() {
    let sandbox = project();
    for source in ["a.cpp", "./a.cpp"] {
        let compiled = checked(
            &sandbox,
            &format!("--frontend=clang -c {source} -o out -MMD"),
        );
        assert_eq!(
            compiled.effect.depfile.unwrap(),
            format!("out : {source}\n")
        );
    }
}

#[test]
fn the_output_is_a_new_file_of_the_callers() {
    let sandbox = project();
    let object = warm(&sandbox, HOST).effect.output.unwrap();
    let before = sandbox
        .write("before", "")
        .metadata()
        .unwrap()
        .modified()
        .unwrap();
    sandbox
        .command("sh", "-c")
        .arg(format!("umask 027; \"$0\" {HOST}"))
        .arg(CUDRIVE)
        .silent();
    let meta = sandbox.path("out").metadata().unwrap();
    assert_eq!((meta.mode() & 0o777, meta.nlink()), (0o640, 1));
    assert!(meta.modified().unwrap() >= before);

    sandbox.write("out", "stripped in place");
    assert_eq!(warm(&sandbox, HOST).effect.output, Some(object));
}

#[test]
fn a_hit_writes_into_a_pipe_and_leaves_it_a_pipe() {
    let sandbox = project();
    let object = warm(&sandbox, HOST).effect.output.unwrap();
    let script = format!("mkfifo out; cat out >copy & \"$0\" {HOST}; wait; test -p out");
    sandbox
        .command("sh", "-ec")
        .arg(script)
        .arg(CUDRIVE)
        .silent();
    assert_eq!(
        (sandbox.read("copy"), &stats(&sandbox)["full_hits"]),
        (object, &1.into())
    );
}

/// As on another machine, no file has the inode or the times that the cache knows.
#[test]
fn a_restored_cache_hits() {
    let mut sandbox = project();
    sandbox.write("a.cpp", "#include <v.h>\nint value() { return V; }\n");
    sandbox.write("tree/inc/v.h", "#define V 1\n");
    shell(
        &sandbox,
        "mkdir tree/bin; cp /usr/bin/as $(gcc -print-prog-name=cc1plus) tree/bin/",
    );
    let line = &format!("{HOST} -isystem tree/inc -Xcompiler -Btree/bin");
    warm(&sandbox, line);
    shell(
        &sandbox,
        "mv tree old; cp -r old tree; cp -r ../cache/cudrive restored; rm -r old ../cache/cudrive",
    );
    sandbox.set("CUDRIVE_CACHE_DIR", "restored");
    assert_eq!(checked(&sandbox, line).reasons, "");
}

#[test]
fn explain_gives_the_verdict_and_the_log_the_key() {
    let sandbox = project();
    sandbox.write("a.cpp", "#include \"h.h\"\n");
    sandbox.write("h.h", "");
    let explain = || sandbox.cudrive(HOST).arg("--explain").ok();
    let logged = sandbox
        .cudrive(HOST)
        .arg("--explain")
        .env("CUDRIVE_LOG", "debug");
    logged.ok().says(&[
        ", miss (new)\n",
        "\nkind: host-compile\n",
        "\ninput: a.cpp=",
    ]);
    explain().says(&[", hit\n"]);
    sandbox.write("h.h", "\n");
    explain().says(&[", miss (file-changed: h.h)\n"]);
    sandbox.write("h.h", "auto t = __TIME__;\n");
    explain().says(&[", uncached (clock: h.h)\n"]);
}

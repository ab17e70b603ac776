use std::os::unix::fs::{FileTypeExt, PermissionsExt};

use super::{sandbox, shell, unprivileged};
use crate::support::Sandbox;

fn mode(sandbox: &Sandbox, path: impl AsRef<std::path::Path>) -> u32 {
    sandbox.path(path).metadata().unwrap().permissions().mode() & 0o777
}

/// Asserts that other users can reach no file under `directory`, and that there is one.
#[track_caller]
pub fn assert_private(sandbox: &Sandbox, directory: &str) {
    let files = sandbox.files(directory);
    assert!(!files.is_empty(), "{directory} is empty");
    for file in files {
        let mut below_directory = file.ancestors().filter(|path| !path.as_os_str().is_empty());
        let closed = below_directory
            .any(|path| mode(sandbox, sandbox.path(directory).join(path)) & 0o077 == 0);
        assert!(closed, "others can reach {directory}/{}", file.display());
    }
}

#[test]
fn the_cache_is_private_and_outputs_follow_the_umask() {
    let sandbox = sandbox();
    shell(
        &sandbox,
        r#"umask 000 && "$0" -c k.cu -MD && "$0" main.cpp -o open"#,
    )
    .silent();
    assert_private(&sandbox, "../cache");
    assert_eq!(
        ["k.o", "k.d", "open"].map(|file| mode(&sandbox, file)),
        [0o666, 0o666, 0o777]
    );
    shell(
        &sandbox,
        r#"rm k.o k.d && umask 027 && "$0" -c k.cu -MD && "$0" main.cpp -o closed"#,
    )
    .silent();
    assert_eq!(
        ["k.o", "k.d", "closed"].map(|file| mode(&sandbox, file)),
        [0o640, 0o640, 0o750]
    );
}

#[test]
fn a_full_scratch_disk_fails_the_compile_and_keeps_the_old_output() {
    let sandbox = sandbox();
    sandbox.write("k.o", "old");
    for front_end in ["nvidia", "clang"] {
        let script =
            r#"mount -t tmpfs -o size=4k small "$TMPDIR"; "$0" -c k.cu || find "$TMPDIR" -type f"#;
        let output = sandbox
            .with_mounts(script)
            .env("CUDRIVE_FRONTEND", front_end)
            .ok();
        assert_eq!(
            output
                .says(&["No space left on device", "fix: free some space"])
                .stdout,
            ""
        );
        assert_eq!(sandbox.text("k.o"), "old");
    }
    sandbox.cudrive("-c k.cu").silent();
    assert_eq!(sandbox.device_code("k.o").cubins.len(), 1);
}

#[test]
fn a_full_output_disk_keeps_the_old_output_and_the_old_trace() {
    let sandbox = sandbox();
    let script = r#"mkdir out; mount -t tmpfs -o size=8k small out; echo old >out/k.o
        "$0" -c main.cpp --trace=out/trace.json
        "$0" -c k.cu -o out/k.o || cat out/k.o
        while "$0" -c main.cpp --trace=out/trace.json; do :; done
        ls -A out; cp out/trace.json ."#;
    insta::assert_snapshot!(sandbox.with_mounts(script).ok(), @r"
    status: 0
    --- stdout
    old
    k.o
    trace.json
    --- stderr
    cudrive: error: cannot write [WORK]/out/k.o: No space left on device (os error 28)
      fix: free some space on that disk
    cudrive: error: cannot write [WORK]/out/trace.json: No space left on device (os error 28)
      fix: free some space on that disk
    ");
    assert!(!sandbox.trace("trace.json").is_empty());
}

#[test]
fn a_full_output_device_is_an_error() {
    let sandbox = sandbox();
    shell(&sandbox, r#""$0" -M main.cpp >/dev/full"#)
        .exits(1)
        .says(&["No space left on device"]);
    shell(&sandbox, r#""$0" -E main.cpp >/dev/full"#)
        .exits(1)
        .says(&["No space left on device"]);
}

#[test]
fn an_output_that_is_no_regular_file_is_written_to_and_not_replaced() {
    let sandbox = sandbox();
    shell(
        &sandbox,
        r#"mkfifo pipe; timeout 90 cat pipe >copy.ptx & "$0" -ptx k.cu -o pipe && wait $!"#,
    )
    .silent();
    assert!(
        sandbox
            .path("pipe")
            .metadata()
            .unwrap()
            .file_type()
            .is_fifo()
    );
    assert!(sandbox.text("copy.ptx").contains(".entry _Z1kPf"));

    sandbox
        .cudrive("-ptx k.cu -o /dev/stdout")
        .ok()
        .says(&[".entry _Z1kPf"]);
    sandbox.cudrive("-c k.cu -o /dev/null").silent();
    sandbox.cudrive("main.cpp -o /dev/null").silent();
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = sandbox();
    for line in [
        "--dryrun k.cu",
        "--help",
        "--version",
        "--plan -c k.cu",
        "-M k.cu",
        "-v --explain -ptx k.cu",
        "list",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.cudrive(line).into_std();
        let status = command
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status()
            .unwrap();
        assert!(status.success(), "{line}: {status}");
    }
    assert!(sandbox.path("k.ptx").exists());
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_missing_or_oddly_named_temporary_directory_does_not_stop_a_compile() {
    let sandbox = sandbox();
    let odd = sandbox.root().join("tmp/a, b $(c) \"d\"");
    fs_err::create_dir(&odd).unwrap();
    for directory in [sandbox.path("absent"), odd] {
        sandbox
            .cudrive("--no-cache -rdc=true k.cu main.cpp")
            .env("TMPDIR", directory)
            .silent();
    }
}

#[test]
fn a_read_only_or_absent_home_does_not_stop_a_compile() {
    let mut sandbox = sandbox();
    sandbox
        .unset("XDG_CACHE_HOME")
        .unset("XDG_DATA_HOME")
        .unset("XDG_RUNTIME_DIR")
        .unset("HOME");
    // With no home the view is kept in the temporary directory, where the sandbox allows no file.
    let temporary = sandbox.root().join("run");
    sandbox.set("TMPDIR", temporary);
    let home = sandbox.root().join("home");
    fs_err::set_permissions(&home, PermissionsExt::from_mode(0o555)).unwrap();

    unprivileged(&sandbox, "-c k.cu")
        .env("HOME", &home)
        .silent();
    unprivileged(&sandbox, "k.o main.cpp")
        .env("HOME", home.join("absent"))
        .silent();
    unprivileged(&sandbox, "-ptx k.cu").silent();
    assert!(sandbox.files("../home").is_empty());
}

#[test]
fn a_compiler_gets_huge_pages_unless_the_user_tunes_glibc() {
    let sandbox = sandbox();
    sandbox.script(
        "telling/gcc",
        "echo \"$GLIBC_TUNABLES\" >told; exec gcc \"$@\"",
    );
    sandbox.write("a.c", "");
    let compile = || sandbox.cudrive("-ccbin telling/gcc -c a.c");
    compile().silent();
    assert!(sandbox.text("told").contains("glibc.malloc.hugetlb=1"));
    compile().env("GLIBC_TUNABLES", "").silent();
    assert_eq!(sandbox.text("told"), "\n");
}

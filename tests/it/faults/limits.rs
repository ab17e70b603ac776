//! Very large commands, and the limits on jobs and memory.

use super::sandbox;
use crate::support::{CUDRIVE, Toolkit, most_at_once, tool};

/// nvcc passes each step to `sh -c` as one argument, which the kernel limits to 128 KiB.
#[test]
fn a_link_past_128_kib() {
    let sandbox = sandbox();
    sandbox.cudrive("-dc k.cu").silent();
    sandbox.cudrive("-c -x c /dev/null -o empty.o").silent();
    let objects: String = (0..700)
        .map(|n| format!("{}empty.o\n", "./".repeat(100 + n % 9)))
        .collect();
    sandbox.write("long.rsp", objects);
    sandbox.write("kept/.keep", "");
    for (line, output) in [
        ("main.cpp", "a.out"),
        ("-dlink -cubin --keep --keep-dir kept", "a_dlink.cubin"),
    ] {
        sandbox
            .cudrive(&format!("--options-file long.rsp k.o {line}"))
            .silent();
        assert!(sandbox.device_code(output).defines("_Z1kPf"));
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn more_sources_in_one_call_than_files_may_be_open() {
    let (count, limit) = (500, 256);
    let sandbox = sandbox();
    let sources = (1..=count).map(|n| {
        let source = format!(
            "int f{0}(void);\nint f{n}(void) {{ return 1 + f{0}(); }}\n",
            n - 1
        );
        sandbox.write(format!("{n}/f.c"), source)
    });
    sandbox.write(
        "main.c",
        format!("int f{count}(void);\nint f0(void) {{ return 0; }}\nint main(void) {{ return f{count}() != {count}; }}\n"),
    );
    super::shell(
        &sandbox,
        &format!(r#"ulimit -n {limit} && exec "$0" main.c k.cu "$@""#),
    )
    .args(sources)
    .silent();
    sandbox.command("./a.out", "").silent();
}

#[test]
fn under_make_j2_never_more_than_two_tools_run() {
    let sandbox = sandbox();
    // Each call counts the calls that are running, and lasts long enough to be counted.
    sandbox.script(
        "counting/gcc",
        r#"case " $* " in *" -c "*) mkdir -p running/$$ && ls running | wc -l >>counts && sleep 0.3 && rmdir running/$$ ;; esac
        exec gcc "$@""#,
    );
    for source in 0..4 {
        sandbox.write(format!("{source}.c"), "");
    }
    sandbox.write(
        "Makefile",
        "all: a.a b.a c.a\n%.a: ; +@$(NVCC) --no-cache -ccbin counting/gcc -lib ?.c -o $@\n",
    );
    sandbox.command("make", "-j2").env("NVCC", CUDRIVE).silent();
    let counts: Vec<u32> = sandbox
        .text("counts")
        .lines()
        .map(|count| count.parse().unwrap())
        .collect();
    assert_eq!(counts.len(), 12);
    assert!(counts.iter().all(|&count| count <= 2), "{counts:?}");
}

#[test]
fn a_killed_tool_is_named_with_memory_as_the_likely_cause_and_is_not_cached() {
    let mut sandbox = sandbox();
    let toolkit = sandbox.copy(Toolkit::Wheels13_0.root(), "toolkit");
    sandbox.set("CUDRIVE_TOOLKIT", toolkit);
    let real = Toolkit::Wheels13_0.root().join("nvidia/cu13/nvvm/bin/cicc");
    let cicc = format!(
        "'{}' \"$@\"\n[ -e enough-memory ] || kill -KILL $$\ntouch ran-again",
        real.display()
    );
    sandbox.script("toolkit/nvidia/cu13/nvvm/bin/cicc", &cicc);

    sandbox
        .cudrive("-c k.cu")
        .exits(137)
        .says(&["cicc", "k.cu", "memory", "CUDRIVE_MEMORY"]);
    assert!(!sandbox.path("k.o").exists());
    sandbox.write("enough-memory", "");
    sandbox.cudrive("-c k.cu").silent();
    assert!(sandbox.path("ran-again").exists());
}

#[test]
fn compiles_that_share_a_tiny_memory_budget_take_turns() {
    let mut sandbox = sandbox();
    sandbox
        .set("CUDRIVE_MEMORY", "1M")
        .set("CUDRIVE_TRACE", "build.json");
    std::thread::scope(|scope| {
        for number in 0..4 {
            let compile = sandbox.cudrive(&format!("--no-cache -c k.cu -o {number}.o"));
            scope.spawn(|| compile.silent());
        }
    });
    let mut spans = sandbox.trace("build.json");
    spans.retain(|span| span.name.starts_with("cicc"));
    assert_eq!((spans.len(), most_at_once(&spans)), (4, 1));
}

/// No thread can get a stack of this size. A limit on processes would not bind root.
#[test]
fn a_compile_works_where_no_thread_can_start() {
    let sandbox = sandbox();
    let line = format!("-o calls -e trace=clone,clone3 '{CUDRIVE}' -c k.cu");
    let compile = sandbox.command(tool("strace"), &line);
    compile
        .env("RUST_MIN_STACK", (1_u64 << 60).to_string())
        .silent();
    let calls = sandbox.text("calls");
    assert!(
        calls.contains("clone") && !calls.contains("CLONE_THREAD"),
        "{calls}"
    );
    assert!(sandbox.device_code("k.o").defines("_Z1kPf"));
}

#[test]
fn a_limit_that_stops_a_compile_is_named_and_raising_it_is_the_cure() {
    let sandbox = sandbox();
    let mut failures = 0;
    for files in 5..16 {
        let limited = |first: &str| {
            let script =
                format!(r#"ulimit -Sn {files}; {first}; exec "$0" --no-cache -c main.cpp"#);
            super::shell(&sandbox, &script).run()
        };
        let output = limited("true");
        if output.status != 0 {
            failures += 1;
            let (_, fix) = output.stderr.split_once("`").expect(&output.stderr);
            let (command, _) = fix.split_once('`').unwrap();
            assert!(command.starts_with("ulimit"), "{output:?}");
            assert_eq!(limited(command).status, 0, "{command}");
        }
    }
    assert!(failures > 0);
}

#[test]
fn another_users_cache_is_named_and_cannot_be_cleared() {
    let sandbox = sandbox();
    sandbox.cudrive("-c main.cpp").silent();
    sandbox.command("chmod", "0 ../cache/cudrive").silent();
    super::unprivileged(&sandbox, "-c main.cpp")
        .ok()
        .says(&["is not used", "CUDRIVE_CACHE_DIR"]);
    let cleared = super::unprivileged(&sandbox, "cache clear").run();
    sandbox.command("chmod", "700 ../cache/cudrive").silent();
    assert_ne!(cleared.says(&["Permission denied"]).status, 0);
}

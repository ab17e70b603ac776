//! Very large commands, and the limits on jobs and memory.

use super::sandbox;
use crate::support::{CUDRIVE, Toolkit, most_at_once};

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
fn five_hundred_sources_in_one_call() {
    let sandbox = sandbox();
    let sources = (1..=500).map(|n| {
        let source = format!(
            "int f{0}(void);\nint f{n}(void) {{ return 1 + f{0}(); }}\n",
            n - 1
        );
        sandbox.write(format!("{n}/f.c"), source)
    });
    sandbox.write(
        "main.c",
        "int f500(void);\nint f0(void) { return 0; }\nint main(void) { return f500() != 500; }\n",
    );
    super::shell(&sandbox, r#"ulimit -n 256 && exec "$0" main.c k.cu "$@""#)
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
    assert_eq!((counts.len(), counts.iter().max()), (12, Some(&2)));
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

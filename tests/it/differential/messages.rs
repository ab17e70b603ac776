//! What is printed: warnings, errors, and the text that build tools parse.

use super::{Twins, every_toolkit, toolkits};

const TWO_TARGETS: &str = "-gencode arch=compute_90,code=sm_90 -gencode arch=compute_80,code=sm_80";

#[test]
fn the_banner_and_the_target_lists() {
    for twins in every_toolkit() {
        twins.agree("--version").says(&["Cuda compiler driver"]);
        twins.agree("-c missing.cu --no-such-option -V");
        twins.agree("--list-gpu-code").says(&["sm_80"]);
        twins.agree("--list-gpu-arch").says(&["compute_80"]);
    }
}

/// The program that each `#$` line starts, or the variable that it sets.
fn outline(text: &str) -> Vec<&str> {
    let commands = text.lines().filter_map(|line| line.strip_prefix("#$ "));
    commands
        .filter_map(|command| command.split([' ', '=']).next()?.rsplit('/').next())
        .collect()
}

#[test]
fn verbose_and_dry_runs_list_the_same_commands() {
    let dry_run = format!("--dryrun {TWO_TARGETS} -MD k.cu main.cpp");
    let lists_alike = |twins: &Twins, line: &str| {
        let (theirs, ours) = twins.run(line);
        assert_eq!(
            outline(&theirs.stderr),
            outline(&ours.says(&["#$ TOP="]).stderr),
            "{line}"
        );
    };
    for twins in every_toolkit() {
        lists_alike(&twins, &dry_run);
        lists_alike(&twins, "'' -v __cmake_determine_cuda");
    }
    for twins in toolkits() {
        lists_alike(&twins, "-v -ptx k.cu");
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_dry_run_can_be_executed() {
    for twins in toolkits() {
        let sandbox = &twins.sandbox;
        let dry_run = sandbox
            .cudrive("--dryrun --keep -arch=sm_80 -c k.cu")
            .cwd("cudrive")
            .ok();
        let script: Vec<_> = dry_run
            .stderr
            .lines()
            .map(|line| line.strip_prefix("#$ ").unwrap())
            .map(|line| match line.split_once('=') {
                Some((name, value)) if !name.contains(' ') => format!("export {name}='{value}'"),
                _ => line.into(),
            })
            .collect();
        sandbox
            .command("sh", "-ec")
            .arg(script.join("\n"))
            .cwd("cudrive")
            .silent();
        sandbox.nvcc("-arch=sm_80 -c k.cu").cwd("nvcc").silent();
        assert_eq!(
            sandbox.device_code("nvcc/k.o"),
            sandbox.device_code("cudrive/k.o")
        );
    }
}

#[test]
fn messages_come_in_nvccs_order_though_steps_overlap() {
    let source = "#warning from the preprocessor\n__global__ void noisy(int *p) { int unused; *p = 1; }\nbool host(int a, unsigned b) { return a < b; }\n";
    for twins in toolkits() {
        twins.write("noisy.cu", source);
        twins.write("quick.c", "#warning from the second source\n");
        twins
            .agree(&format!(
                "-c noisy.cu quick.c {TWO_TARGETS} -Xptxas -v -Xcompiler -Wextra"
            ))
            .says(&[
                "from the preprocessor",
                "\"unused\"",
                "registers",
                "signedness",
                "from the second source",
            ]);
    }
}

#[test]
fn nvccs_own_warnings_appear_once() {
    for twins in every_toolkit() {
        twins
            .agree("-c main.cpp -O1 -O2")
            .says(&["incompatible redefinition"]);
    }
}

#[test]
fn each_failing_tool_keeps_its_text_and_status() {
    let cases = [
        ("preprocessor", "#include \"absent.h\"\n", 1),
        ("cudafe", "void host() { undeclared(); }\n", 2),
        (
            "cicc",
            "#ifdef __CUDA_ARCH__\nstatic_assert(false, \"device\");\n#endif\n",
            1,
        ),
        (
            "ptxas",
            "__global__ void k() { asm volatile(\"nonsense;\"); }\n",
            255,
        ),
        ("host", "void host() { asm(\".error \\\"host\\\"\"); }\n", 1),
    ];
    for twins in toolkits() {
        for (name, source, status) in cases {
            twins.write(&format!("{name}.cu"), source);
            assert_eq!(
                twins
                    .fail_alike(&format!("-c -arch=sm_80 -MD {name}.cu"))
                    .status,
                status,
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_failure_keeps_the_old_object_and_those_of_earlier_sources() {
    for twins in toolkits() {
        twins.write("broken.cu", "not C++\n");
        twins.write("broken.o", "old");
        twins.fail_alike(&format!("-c {TWO_TARGETS} k.cu broken.cu main.cpp"));
        assert_eq!(twins.sandbox.text("cudrive/broken.o"), "old");
    }
}

#[test]
fn a_failed_link_names_the_missing_symbol() {
    for twins in toolkits() {
        twins.write(
            "needy.c",
            "void absent(void);\nint main(void) { absent(); }\n",
        );
        let (_, ours) = twins.run("needy.c");
        assert_eq!(ours.says(&["undefined reference to `absent'"]).status, 1);
        twins.agree("-dc -arch=sm_80 caller.cu");
        twins
            .fail_alike("-dlink -arch=sm_80 caller.o")
            .says(&["Undefined reference to '_Z6triplei'"]);
    }
}

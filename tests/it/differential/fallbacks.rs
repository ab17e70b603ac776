//! What cudrive does with a plan from a CUDA release that it has never seen.
//!
//! A real toolkit stands in for that release, with its dry runs edited by `sed`. The code that
//! comes out is compared with what the real nvcc makes of an equivalent command.

use crate::support::{DeviceCode, Sandbox, Toolkit};

const LINE: &str = "-cubin -arch=sm_80 store.cu";

fn with_edited_plans(edit: &str) -> Sandbox {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let edit = sandbox.write("edit.sed", edit);
    sandbox.filter_dry_runs(&format!("sed -E -f '{}'", edit.display()));
    sandbox.write(
        "store.cu",
        "#ifndef VALUE\n#define VALUE 1111\n#endif\n__global__ void store(int *p) { *p = VALUE; }\n",
    );
    sandbox
}

/// The code from the real nvcc.
fn expected(sandbox: &Sandbox, line: &str) -> DeviceCode {
    sandbox.nvcc(line).args(["-o", "expected"]).silent();
    sandbox.device_code("expected")
}

/// The code from cudrive, and the kinds of its steps with the cache's verdicts.
fn compile(sandbox: &Sandbox, line: &str) -> (DeviceCode, Vec<String>) {
    sandbox
        .cudrive(line)
        .args(["-o", "out", "--trace=trace.json"])
        .silent();
    let steps = (sandbox.trace("trace.json").iter())
        .map(|step| format!("{} {}", step.kind, step.verdict().unwrap()))
        .collect();
    let code = sandbox.device_code("out");
    for file in ["out", "trace.json"] {
        fs_err::remove_file(sandbox.path(file)).unwrap();
    }
    (code, steps)
}

#[track_caller]
fn assert_has(steps: &[String], wanted: &[&str]) {
    for step in wanted {
        assert!(steps.contains(&step.to_string()), "{step}: {steps:?}");
    }
}

const UNKNOWN: &str = "unknown uncached (unknown-tool)";

/// The tool edits the PTX in place, and reads a file that the plan does not name.
#[test]
fn an_unknown_tool_runs_every_time_and_later_steps_see_what_it_changed() {
    let sandbox = with_edited_plans(r##"/cicc" /s|.* -o ("[^"]*").*|&\n#$ ./retune \1|"##);
    sandbox.script("retune", r#"sed -i "s/1111/$(cat value)/" "$1""#);
    let [_, again] = ["2222", "3333"].map(|value| {
        sandbox.write("value", value);
        let (code, steps) = compile(&sandbox, LINE);
        assert_eq!(code, expected(&sandbox, &format!("{LINE} -DVALUE={value}")));
        steps
    });
    assert_has(&again, &["preprocess hit", UNKNOWN]);
    assert_has(&compile(&sandbox, LINE).1, &[UNKNOWN, "ptxas hit"]);
}

/// The tool puts the fatbin of another compile in the place of this one's.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn an_unknown_tool_may_change_the_fatbin_that_the_host_compiler_reads() {
    let edit = r##"s|.* --embedded-fatbin=("[^"]*").*|&\n#$ cp other/store.fatbin.c \1|"##;
    let sandbox = with_edited_plans(edit);
    let line = "-c -arch=sm_80 store.cu";
    sandbox.write("other/.keep", "");
    let other = format!("{line} -DVALUE=2222 --keep --keep-dir other");
    let code = expected(&sandbox, &other);
    assert_eq!(compile(&sandbox, line).0, code);
}

#[test]
fn an_unknown_tool_that_fails_ends_the_compile_with_its_text_and_status() {
    let sandbox = with_edited_plans(r"0,/^#\$ gcc /s||#$ ./refuse\n&|");
    sandbox.script("refuse", "echo no licence >&2; exit 9");
    sandbox.cudrive(LINE).exits(9).says(&["no licence"]);
    assert!(!sandbox.path("store.cubin").exists());
}

/// Asserts that `line` gives the code of nvcc's `equivalent`, and again when the cache is warm.
#[track_caller]
fn assert_compiles_twice_as(sandbox: &Sandbox, line: &str, equivalent: &str) {
    let code = expected(sandbox, equivalent);
    assert_eq!(compile(sandbox, line).0, code);
    let (again, steps) = compile(sandbox, line);
    assert_eq!(again, code);
    assert_has(&steps, &["cicc hit", UNKNOWN]);
}

/// `--output-file` is the long form of ptxas's `-o`, which nvcc never uses.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn an_unknown_flag_may_name_a_new_file() {
    let sandbox = with_edited_plans(r"/^#\$ ptxas /s/ -o / --output-file /");
    let line = "-c -arch=sm_80 store.cu";
    assert_compiles_twice_as(&sandbox, line, line);
}

/// A hit would write nothing, and leave the file of an earlier compile.
#[test]
fn an_unknown_flag_may_name_the_users_output() {
    let sandbox = with_edited_plans(r"/^#\$ ptxas /s/ -o / --output-file /");
    let code = expected(&sandbox, LINE);
    for _ in 0..2 {
        sandbox.write("out", "old");
        let (written, steps) = compile(&sandbox, LINE);
        assert_eq!(written, code);
        assert_has(&steps, &[UNKNOWN]);
    }
}

/// A second ptxas, which does not optimise, writes over the cubin of the first.
#[test]
fn an_unknown_flag_may_name_a_file_that_was_written_before() {
    let sandbox = with_edited_plans(r"/^#\$ ptxas /{p; s/ -o / -O0 --output-file /}");
    let line = "-fatbin -arch=sm_80 store.cu";
    assert_compiles_twice_as(&sandbox, line, &format!("{line} -Xptxas -O0"));
}

#[test]
fn a_plan_that_cannot_be_read_goes_to_nvcc_before_any_step_has_run() {
    let code = expected(&with_edited_plans(""), LINE);
    for (edit, reason) in [
        (r"$a#$ -- Sign The Result --", "-- Sign The Result --"),
        (r"s/^#\$ /+ /", "lists no command"),
    ] {
        let mut sandbox = with_edited_plans(edit);
        let refusal = sandbox.cudrive(LINE).exits(1);
        refusal.says(&[reason, "CUDRIVE_HANDOFF=auto"]);
        assert!(!sandbox.path("store.cubin").exists());

        sandbox.unset("CUDRIVE_HANDOFF");
        let output = sandbox.cudrive(LINE).args(["--explain", "--trace=t"]).ok();
        output.says(&["handed off to nvcc", reason]);
        assert!(!sandbox.path("t").exists());
        assert_eq!(sandbox.device_code("store.cubin"), code);
    }
}

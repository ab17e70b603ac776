//! The corners of nvcc's grammar, seen through what reaches the tools.

use super::toolkits;
use crate::support::tool;

/// Preprocesses to the values of the macros `A` to `D`.
const SHOW: &str = "-E -Xcompiler -P show.c";

#[test]
fn lists_quotes_and_expansions() {
    for mut twins in toolkits() {
        twins.sandbox.set("WORD", "expanded");
        twins.write("show.c", "A|B|C|D\n");
        for flags in [
            r#"-DA=1,B=2 -D C=3 --define-macro=D=4 -UB"#,
            r#"'-DA=f(x\,y)' '-DB="1,2"' '-DC=two words' '-DD=$WORD'"#,
            r#"-Xcompiler '-DA=1 -DB=2',-DC=3 '-Xcompiler=-DD=$WORD'"#,
            r#"--compiler-options "'-DA=1'" -forward-unknown-to-host-compiler -Wp,-DB=2"#,
        ] {
            twins.agree(&format!("{SHOW} {flags}"));
        }
    }
}

#[test]
fn option_files_nest() {
    for twins in toolkits() {
        twins.write("show.c", "A|B|C|D\n");
        twins.write(
            "outer.rsp",
            "-DA=1\r\n--options-file \"inner file.rsp\"\r\n",
        );
        twins.write(
            "inner file.rsp",
            r#"-DB=x\\,y "-DC=two words" -DD=\\\"s\\\""#,
        );
        twins
            .agree(&format!("{SHOW} -optf outer.rsp"))
            .says(&["1|x,y|two words|\"s\""]);
    }
}

#[test]
fn flags_from_the_environment_apply_once_and_in_order() {
    for mut twins in toolkits() {
        twins.write("show.c", "A|B|C|D\n");
        twins.write("counted.h", "included\n");
        twins
            .sandbox
            .set("NVCC_PREPEND_FLAGS", "-DA=1 -DB=1 -include counted.h")
            .set("NVCC_APPEND_FLAGS", "-UC -DD=4");
        twins
            .agree(&format!("{SHOW} -UB -DC=3"))
            .says(&["included\n1|B|C|4"]);
    }
}

#[test]
fn the_host_compiler_is_the_named_one() {
    let older = tool("g++-11");
    for twins in toolkits() {
        twins.write("show.c", "gcc __GNUC__\n");
        twins
            .agree(&format!("{SHOW} -x c++ -ccbin {}", older.display()))
            .says(&["gcc 11"]);
        // The nvcc of 12.0 ignores this variable, and cudrive does not.
        let by_variable = twins
            .sandbox
            .cudrive(SHOW)
            .cwd("cudrive")
            .env("NVCC_CCBIN", &older);
        by_variable.ok().says(&["gcc 11"]);
    }
}

#[test]
fn code_generation_flags_reach_the_device_tools() {
    let source = "__global__ void math(float *p) { p[0] = p[1] / p[2] + sinf(p[3]) * p[4]; }\n";
    for mut twins in toolkits() {
        twins.write("math.cu", source);
        twins.agree("-cubin -arch=sm_80 math.cu --use_fast_math -o fast.cubin");
        twins.agree("-cubin -arch=sm_80 math.cu -fmad=false -maxrregcount=24 -Xptxas -O1 -t 2 -o tuned.cubin");
        twins.sandbox.set("PTXAS_FLAGS", "-O0");
        twins.agree("-cubin -arch=sm_80 math.cu -o plain.cubin");
        let [fast, tuned, plain] = ["fast", "tuned", "plain"]
            .map(|name| twins.sandbox.device_code(format!("cudrive/{name}.cubin")));
        assert!(fast != tuned && tuned != plain && plain != fast);
    }
}

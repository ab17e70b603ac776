//! What is never stored.

use super::*;

/// The step runs each time, and `cache stats` says why.
#[track_caller]
fn refuses(sandbox: &Sandbox, line: &str, reason: &str) {
    for _ in 0..2 {
        assert_eq!(cached(sandbox, line).reasons, reason, "{line}");
    }
}

#[test]
fn text_that_depends_on_more_than_headers() {
    let sandbox = project();
    sandbox.write("data", "1");
    for (text, reason) in [
        ("auto t = __TIME__;", "clock"),
        ("auto t = __DATE__;", "clock"),
        ("auto t = __TIMESTAMP__;", "clock"),
        ("#if 0\n#embed \"data\"\n#endif", "embeds"),
        ("asm(\".incbin \\\"data\\\"\");", "embeds"),
        (
            "#define NAME <x.h>\n#if __has_include(NAME)\n#endif",
            "unresolved-include",
        ),
        (
            "#define HAVE(x) __has_include(<x.h>)\n#if HAVE(a)\n#endif",
            "unresolved-include",
        ),
        (
            "#define A_HAS_INCLUDE(x) __has_include(x)\n#define D d\n#if A_HAS_INCLUDE(<D/a.h>)\n#endif",
            "unresolved-include",
        ),
        (
            "#define HAVE __has_include(<D/a.h>)\n#define D d\n#if HAVE\n#endif",
            "unresolved-include",
        ),
        ("#pragma GCC dependency \"data\"", "unresolved-include"),
    ] {
        sandbox.write("a.cpp", "#include \"h.h\"\n");
        sandbox.write("h.h", format!("{text}\n"));
        refuses(&sandbox, HOST, reason);
    }
    sandbox.write("a.cpp", "auto t = WHEN;\n");
    refuses(&sandbox, &format!("{HOST} -DWHEN=__DATE__"), "clock");
}

#[test]
fn after_preprocessing_the_other_steps_still_hit() {
    let mut sandbox = project();
    sandbox.write("k.cu", "__device__ char day[] = __DATE__;\n");
    let line = "-ptx k.cu -o out";
    sandbox.set("SOURCE_DATE_EPOCH", "0");
    let first = cached(&sandbox, line).effect;
    assert_eq!(cached(&sandbox, line).ran, ["preprocess"]);
    sandbox.set("SOURCE_DATE_EPOCH", "100000");
    assert!(checked(&sandbox, line).effect != first);
}

#[test]
fn flags_with_effects_outside_the_plan() {
    let mut sandbox = project();
    for (flag, file) in [
        ("-save-temps", "out.s"),
        ("-fstack-usage", "out.su"),
        ("--coverage", "out.gcno"),
        ("-g,-gsplit-dwarf", "out.dwo"),
        ("-fopt-info-all=info", "info"),
        ("-Wa\\\\,-al=listing", "listing"),
        ("-MD,-MF,own.d", "own.d"),
        ("-Wp\\\\,-DX\\\\,-MD\\\\,listed.d", "listed.d"),
        ("--stack-usage", "out.su"),
    ] {
        for _ in 0..2 {
            assert_eq!(
                cached(&sandbox, &format!("{HOST} -Xcompiler {flag}")).reasons,
                "flag",
                "{flag}"
            );
            fs_err::remove_file(sandbox.path(file)).unwrap();
        }
    }
    refuses(&sandbox, &format!("{HOST} -Xcompiler -fmodules-ts"), "flag");
    refuses(&sandbox, &format!("{HOST} '-DV=$HOME'"), "shell");
    for name in [
        "DEPENDENCIES_OUTPUT",
        "SUNPRO_DEPENDENCIES",
        "CC_LOG_DIAGNOSTICS",
        "CC_PRINT_PROC_STAT",
    ] {
        sandbox.set(name, "deps");
        refuses(&sandbox, HOST, "flag");
        sandbox.unset(name);
    }
}

#[test]
fn a_flag_of_nvidias_tools_that_is_not_known_to_be_harmless() {
    let sandbox = project();
    sandbox.write("first.h", "");
    let line = "-c k.cu -o out -Xcudafe --preinclude=first.h,--xref=names";
    for _ in 0..2 {
        assert!(cached(&sandbox, line).reasons.contains("flag"));
        fs_err::remove_file(sandbox.path("names")).unwrap();
    }
    sandbox.write("first.h", "static_assert(false, \"\");\n");
    assert_ne!(cached(&sandbox, line).effect.status, 0);
}

#[test]
fn the_flags_of_ordinary_builds_are_known() {
    let host = "-fPIC,-fopenmp,-pthread,-Wall,-mtune=generic,-fvisibility=hidden,-fno-rtti,\
        -ffunction-sections,-fstack-protector-strong,-fdiagnostics-color=always,-pipe";
    let line = format!(
        "-c k.cu -o out -O3 -std=c++17 --use_fast_math --extended-lambda -lineinfo -Xcompiler {host} \
         -Xptxas -O2,-dlcm=ca,-warn-spills -Xcudafe --diag_suppress=177 -Xfatbin -compress-all"
    );
    warm(&project(), &line);
}

#[test]
fn clang_would_record_the_scratch_names_of_its_command() {
    let line = "--frontend=clang -c k.cu -o out -Xcompiler -frecord-gcc-switches";
    assert!(cached(&project(), line).reasons.contains("flag"));
}

#[test]
fn a_depfile_that_the_host_compiler_names_lands_beside_the_output() {
    let sandbox = project();
    for flag in ["--write-dependencies", "--write-user-dependencies"] {
        let compiled = checked(&sandbox, &format!("{HOST} -Xcompiler {flag}"));
        assert!(
            compiled.effect.depfile.unwrap().starts_with("out: a.cpp"),
            "{flag}"
        );
    }
}

#[test]
fn gccs_own_precompiled_header() {
    let mut sandbox = project();
    sandbox.write("a.cpp", "#include \"v.h\"\nint value() { return V; }\n");
    sandbox.write("v.h", "#define V 1\n");
    sandbox.write("other.h", "#define V 2\n");
    let precompile = |sandbox: &mut Sandbox| shell(sandbox, "g++ -x c++-header other.h -o v.h.gch");
    notices(&mut sandbox, HOST, "unresolved-include", precompile);
}

#[test]
fn a_wrapper_script() {
    let sandbox = project();
    sandbox.script("bin/g++", "exec /usr/bin/g++ \"$@\"");
    refuses(&sandbox, &format!("{HOST} -ccbin bin/g++"), "direct-output");
    refuses(&sandbox, "-E a.cpp -o out -ccbin bin/g++", "wrapper");
}

#[test]
fn a_failure() {
    let sandbox = project();
    sandbox.write("a.cpp", "#error no\n");
    refuses(&sandbox, HOST, "failed");
}

#[test]
fn links_runs_and_kept_files() {
    let sandbox = project();
    sandbox.write(
        "main.cpp",
        "#include <stdio.h>\nint main() { puts(\"ran\"); }\n",
    );
    for _ in 0..2 {
        sandbox
            .cudrive("main.cpp -nodlink -cudart none -run")
            .ok()
            .says(&["ran"]);
    }
    assert_eq!(
        cached(&sandbox, "main.cpp -nodlink -cudart none -o out").ran,
        ["link"]
    );

    warm(&sandbox, "-ptx k.cu -o out");
    sandbox.cudrive("-ptx k.cu -o out --keep").silent();
    assert!(sandbox.path("k.cpp1.ii").is_file());
}

#[test]
fn standard_input_and_pipes() {
    let sandbox = project();
    for value in ["1", "2"] {
        let source = format!("int value = {value}000;\n");
        sandbox
            .cudrive("-x c++ -E -")
            .stdin(source.as_str())
            .ok()
            .says(&[&source]);
        sandbox
            .cudrive("-x c++ -c - -o out")
            .stdin(source.as_str())
            .silent();
    }
    assert_eq!(stats(&sandbox)["hits"], 0);

    sandbox.write("a.cpp", "#include \"/dev/null\"\n");
    refuses(&sandbox, HOST, "special-input");
}

#[test]
fn an_input_from_the_future() {
    let sandbox = project();
    shell(&sandbox, "touch -d tomorrow a.cpp");
    refuses(&sandbox, HOST, "too-new");
}

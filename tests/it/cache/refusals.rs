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
    for name in ["DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"] {
        sandbox.set(name, "deps");
        refuses(&sandbox, HOST, "flag");
        sandbox.unset(name);
    }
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

/// gcc is held up at a warning, because the file that it wants to quote is a pipe.
#[test]
fn an_input_that_changes_while_the_step_runs() {
    for change in [
        "echo '#define V 2' >inc/v.h",
        "echo '#define V 2' >v.h",
        "mv inc old; mv new inc",
    ] {
        let sandbox = project();
        sandbox.write("inc/v.h", "#define V 1\n");
        sandbox.write("new/v.h", "#define V 2\n");
        sandbox.write("a.cpp", "#include \"v.h\"\n#line 1 \"pipe\"\n#warning the compiler opens the file to quote this line\nint value() { return V; }\n");
        shell(&sandbox, "mkfifo pipe");
        let line = &format!("{HOST} -Iinc");
        // Opening the pipe waits for the compiler, which by then has read the header.
        let script = format!("exec 3>pipe; rm pipe; {change}");
        let mut editor = sandbox
            .command("timeout", "120 sh -ec")
            .arg(script)
            .into_std()
            .spawn()
            .unwrap();
        let raced = cached(&sandbox, line);
        assert!(editor.wait().unwrap().success());
        assert_eq!(raced.reasons, "too-new", "{change}");
        assert!(checked(&sandbox, line).effect.output != raced.effect.output);
    }
}

//! What a manifest holds: headers, and their absence.

use super::*;

const ONE: &str = "#define V 1\n";
const TWO: &str = "#define V 2\n";

/// `a.cpp` returns `V`, which `includes` must define.
fn including(includes: &str) -> Sandbox {
    let sandbox = project();
    sandbox.write(
        "a.cpp",
        format!("{includes}\nint value() {{ return V; }}\n"),
    );
    sandbox
}

#[test]
fn a_system_header_counts_by_content_not_by_size_and_date() {
    let mut sandbox = including("#include <v.h>");
    sandbox.write("system/v.h", ONE);
    let line = &format!("{HOST} -isystem system -MMD");
    let in_place =
        "touch -r system/v.h date; printf '#define V 2\\n' 1<>system/v.h; touch -r date system/v.h";
    notices(&mut sandbox, line, "file-changed new", |sandbox| {
        shell(sandbox, in_place)
    });

    sandbox.write("system/v.h", ONE);
    assert_eq!(
        checked(&sandbox, line).reasons,
        "",
        "the earlier result is still there"
    );
}

#[test]
fn variables_that_add_directories_count() {
    for (name, language) in [
        ("CPATH", "c++"),
        ("CPLUS_INCLUDE_PATH", "c++"),
        ("C_INCLUDE_PATH", "c"),
    ] {
        let mut sandbox = including("#include <v.h>");
        sandbox.write("one/v.h", ONE);
        sandbox.write("two/v.h", TWO);
        sandbox.set(name, "one");
        let line = &format!("-x {language} {HOST}");
        notices(&mut sandbox, line, "new", setting(name, "first:two"));
        notices(
            &mut sandbox,
            line,
            "search-changed",
            writing("first/v.h", ONE),
        );
    }
}

#[test]
fn clangs_choice_among_the_installed_gccs_counts() {
    let mut sandbox = including("#include <v.h>");
    let install = |sandbox: &mut Sandbox, version: u32, header| {
        let triple = format!("{}-linux-gnu", std::env::consts::ARCH);
        sandbox.write(format!("gcc/lib/gcc/{triple}/{version}/crtbegin.o"), "");
        sandbox.write(format!("gcc/include/c++/{version}/v.h"), header);
    };
    install(&mut sandbox, 11, ONE);
    let line = format!("{HOST} -ccbin clang++-19 -Xcompiler --gcc-toolchain=gcc");
    notices(&mut sandbox, &line, "tool-changed", |sandbox| {
        install(sandbox, 12, TWO)
    });
}

#[test]
fn a_header_that_appears_earlier_on_the_path_is_seen() {
    for (includes, shadow) in [
        ("#include <lib/v.h>", "early/lib/v.h"),
        ("#include <lib/v.h>", "missing/lib/v.h"),
        ("#include \"lib/v.h\"", "lib/v.h"),
        ("#include <sub/user.h>", "late/sub/lib/v.h"),
        ("#include <../late/lib/v.h>", "deep/late/lib/v.h"),
        (
            "#define NAME(x) <lib/x.h>\n#include NAME(v)",
            "early/lib/v.h",
        ),
        ("#include <next.h>", "middle/next.h"),
    ] {
        let mut sandbox = including(includes);
        sandbox.write("early/next.h", "#include_next <next.h>\n");
        sandbox.write("late/next.h", ONE);
        sandbox.write("late/lib/v.h", ONE);
        sandbox.write("late/sub/user.h", "#include \"lib/v.h\"\n");
        shell(&sandbox, "mkdir -p middle deep/er");
        let line = format!("{HOST} -Ideep/er -Imissing -Iearly -Imiddle -Ilate");
        notices(&mut sandbox, &line, "search-changed", writing(shadow, TWO));
    }
}

#[test]
fn a_directory_that_was_another_ones_alias_may_become_its_own() {
    let mut sandbox = including("#include <v.h>");
    sandbox.write("late/v.h", ONE);
    shell(
        &sandbox,
        "ln -s late later; mkdir empty; ln -s empty first; ln -s empty second",
    );
    let dirs =
        ["first", "second", "later"].map(|dir| format!("'-I{}'", sandbox.path(dir).display()));
    let replace = "rm second; mkdir second; echo '#define V 2' >second/v.h";
    notices(
        &mut sandbox,
        &format!("{HOST} {}", dirs.join(" ")),
        "search-changed",
        |sandbox| shell(sandbox, replace),
    );
}

#[test]
fn a_forced_header_is_looked_for_in_the_working_directory() {
    let mut sandbox = project();
    sandbox.write("src/a.cpp", "int value() { return V; }\n");
    sandbox.write("inc/v.h", ONE);
    notices(
        &mut sandbox,
        "-c src/a.cpp -o out -Iinc -include v.h",
        "search-changed",
        writing("v.h", TWO),
    );
}

#[test]
fn links_are_followed_anew() {
    let mut sandbox = including("#include <v.h>");
    sandbox.write("one/v.h", ONE);
    sandbox.write("two/v.h", TWO);
    shell(
        &sandbox,
        "ln -s one current; mkdir early; ln -s ../later/v.h early/v.h",
    );
    let line = &format!("{HOST} -Iearly -Icurrent");
    notices(&mut sandbox, line, "file-changed", |sandbox| {
        shell(sandbox, "ln -sfn two current")
    });
    notices(
        &mut sandbox,
        line,
        "search-changed",
        writing("later/v.h", "#define V 3\n"),
    );
}

/// gcc lists a system header by its real path where that is shorter.
#[test]
fn a_system_directory_is_followed_anew() {
    for link in ["a-long-name", "a-long-name/v.h"] {
        let mut sandbox = including("#include <v.h>");
        sandbox.write("1/v.h", ONE);
        sandbox.write("2/v.h", TWO);
        let point_at = |dir: &str| {
            format!(
                "mkdir -p $(dirname {link}); ln -sfn \"$PWD/{}\" {link}",
                link.replace("a-long-name", dir)
            )
        };
        shell(&sandbox, &point_at("1"));
        let line = format!(
            "{HOST} -isystem '{}'",
            sandbox.path("a-long-name").display()
        );
        notices(&mut sandbox, &line, "search-changed", |sandbox| {
            shell(sandbox, &point_at("2"))
        });
    }
}

#[test]
fn files_that_no_depfile_lists_count() {
    let twins = "#include \"one/x.h\"\n#include \"two/x.h\"";
    let mut sandbox = including(&format!(
        "{twins}\n#define V __has_include(\"linked.h\")\n#if V\nint seen;\n#endif\n#undef V\n{ONE}"
    ));
    sandbox.write("one/x.h", "#pragma once\n");
    shell(
        &sandbox,
        "cp -a one two; echo >target; ln -s target linked.h",
    );
    notices(
        &mut sandbox,
        HOST,
        "file-changed",
        writing("two/x.h", "int twin;\n"),
    );
    notices(&mut sandbox, HOST, "search-changed", |sandbox| {
        shell(sandbox, "rm target")
    });
}

#[test]
fn a_header_that_a_macro_or_a_passed_on_flag_names_is_looked_for_anew() {
    let forced = "-Xcompiler -Xpreprocessor,-include,-Xpreprocessor,v.h";
    for (includes, flags, shadow) in [
        ("#define N <../v.h>\n#include N", "", "early/v.h"),
        ("#define N <link.h>\n#include N", "", "early/deep/link.h"),
        ("", forced, "early/deep/v.h"),
    ] {
        let mut sandbox = including(includes);
        sandbox.write("late/v.h", ONE);
        shell(
            &sandbox,
            "mkdir -p early/deep late/deep; cd late/deep; ln -s ../v.h link.h; ln -s ../v.h v.h",
        );
        let system = sandbox.path("late/deep");
        let line = format!(
            "{HOST} {flags} -Iearly/deep -isystem '{}'",
            system.display()
        );
        notices(&mut sandbox, &line, "search-changed", writing(shadow, TWO));
    }
}

/// The second header is skipped while the compiler takes both for one, and is an error after that.
#[test]
fn equal_headers_with_pragma_once_may_part() {
    for (compiler, make, part) in [
        ("g++", "cp -p one.h two.h", "touch -d 2020-01-01 two.h"),
        (
            "clang++-19",
            "ln one.h two.h",
            "rm two.h; cp -p one.h two.h",
        ),
    ] {
        let mut sandbox = including(&format!("#include \"one.h\"\n#include \"two.h\"\n{ONE}"));
        sandbox.write("one.h", "#pragma once\nstruct Once {};\n");
        shell(&sandbox, make);
        let line = format!("{HOST} -ccbin {compiler}");
        notices(&mut sandbox, &line, "failed", |sandbox| {
            shell(sandbox, part)
        });
    }
}

#[test]
fn a_system_header_is_named_by_where_its_tree_has_moved() {
    let mut sandbox = project();
    sandbox.write("a.cpp", "#include <v.h>\n");
    sandbox.write("1/d/v.h", "const char *name = __FILE__;\n");
    shell(&sandbox, "ln -s 1 a-long-name");
    let line = format!(
        "{HOST} -isystem '{}'",
        sandbox.path("a-long-name/d").display()
    );
    notices(&mut sandbox, &line, "search-changed", |sandbox| {
        shell(sandbox, "mv 1 2; ln -s 2 1; ln -sfn 2 a-long-name")
    });
}

/// The work is counted in system calls, which no load on the machine changes.
#[test]
fn storing_takes_work_in_proportion_to_the_headers() {
    let [few, many] = [100, 400].map(|count| {
        let sandbox = project();
        let include = |number: usize| {
            sandbox.write(
                format!("inc/{number}.h"),
                format!("#pragma once\nint f{number:04}();\n"),
            );
            format!("#if {number} % 2\n#include <{number}.h>\n#endif\n")
        };
        sandbox.write("a.cpp", String::from_iter((0..count).map(include)));
        let line = format!(
            "-f -o calls -e trace=%file '{}' {HOST} -Iinc",
            crate::support::CUDRIVE
        );
        sandbox
            .command(crate::support::tool("strace"), &line)
            .silent();
        assert_eq!(cached(&sandbox, &format!("{HOST} -Iinc")).ran, [""; 0]);
        sandbox.text("calls").matches("inc/").count()
    });
    assert!(many <= 5 * few, "{few} calls, then {many}");
}

#[test]
fn each_answer_to_a_probe_counts() {
    for probe in [
        "__has_include(<opt/x.h>)",
        "MY_HAS_INCLUDE(<opt/x.h>)",
        "FROM_A_FLAG",
    ] {
        let wrapper = "#define MY_HAS_INCLUDE(x) __has_include(x)";
        let mut sandbox = including(&format!("{wrapper}\n#if {probe}\n{TWO}#else\n{ONE}#endif"));
        let line = &format!("{HOST} -Iinc '-DFROM_A_FLAG=__has_include(<opt/x.h>)'");
        sandbox.write("inc/opt/x.h", "");
        notices(&mut sandbox, line, "search-changed", |sandbox| {
            shell(sandbox, "rm inc/opt/x.h")
        });
        shell(&sandbox, "rm -r ../cache/cudrive");
        notices(
            &mut sandbox,
            line,
            "search-changed",
            writing("inc/opt/x.h", ""),
        );
    }
}

#[test]
fn a_probe_whose_name_a_macro_changes_is_not_trusted() {
    for probe in [
        "#define DIR opt\n#define SAME(x) (x)\n#if SAME(__has_include(<DIR/x.h>))",
        "#define HAVE(dir) /* over\ntwo lines */ __has_include(<dir/x.h>)\n#if HAVE(opt)",
        "#define DIR() opt\n#define MY_HAS_INCLUDE(x) __has_include(x)\n#if MY_HAS_INCLUDE(<DIR()/x.h>)",
    ] {
        let sandbox = including(&format!("{probe}\n{TWO}#else\n{ONE}#endif"));
        let line = &format!("{HOST} -Iinc");
        let before = checked(&sandbox, line).effect;
        sandbox.write("inc/opt/x.h", "");
        assert!(checked(&sandbox, line).effect != before, "{probe}");
    }
}

#[test]
fn files_that_no_include_names_do_not_count() {
    let sandbox = including("#include \"v.h\"");
    sandbox.write("inc/v.h", ONE);
    let line = &format!("{HOST} -I. -Iinc");
    warm(&sandbox, line);
    shell(
        &sandbox,
        "touch other.o inc/other.h a.cpp; cp inc/v.h copy; mv copy inc/v.h",
    );
    assert_eq!(cached(&sandbox, line).reasons, "");
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn thrust_hits_despite_its_macros() {
    let mut sandbox = project();
    sandbox.write("k.cu", "#include <thrust/execution_policy.h>\n");
    let shadow = writing("inc/thrust/system/cpp/execution_policy.h", "");
    notices(
        &mut sandbox,
        "-E k.cu -Iinc -o out",
        "search-changed",
        shadow,
    );
}

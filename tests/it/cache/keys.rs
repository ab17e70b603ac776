//! What the keys of a compile's steps hold.

use bstr::ByteSlice;

use super::*;
use crate::support::{KERNEL, matrix};

const CUDA: &str = "-arch=sm_80 -c k.cu -o out";

fn tagged(host: &str, device: u32, comment: &str) -> String {
    format!(
        "{KERNEL} // {comment}\n\
         #ifndef __CUDA_ARCH__\nconst char *tag() {{ return \"{host}\"; }}\n#endif\n\
         __global__ void set(int *p) {{\n#if __CUDA_ARCH__ == 860\n*p = {device};\n#endif\n}}\n"
    )
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn each_pass_has_its_own_key() {
    let mut sandbox = project();
    let line =
        "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86 -c k.cu -o out";
    sandbox.write("k.cu", tagged("one", 1, "a"));

    let host_edit = notices(
        &mut sandbox,
        line,
        "new",
        writing("k.cu", &tagged("two", 1, "a")),
    );
    assert!(host_edit.effect.output.unwrap().contains_str("two\0"));
    assert!(
        !host_edit.ran.contains(&"ptxas".to_owned()),
        "{:?}",
        host_edit.ran
    );

    let one_target = notices(
        &mut sandbox,
        line,
        "new",
        writing("k.cu", &tagged("two", 2, "a")),
    );
    assert_eq!(
        one_target.ran.iter().filter(|kind| *kind == "cicc").count(),
        1
    );

    sandbox.write("k.cu", tagged("two", 2, "b"));
    let comment = cached(&sandbox, line);
    assert_eq!(comment.ran, ["preprocess"; 3]);
    assert_same(&comment.effect, &one_target.effect, line);
}

#[test]
fn another_toolkit_has_other_keys() {
    let mut sandbox = project();
    let other = Toolkit::WheelsNewest.root();
    notices(
        &mut sandbox,
        CUDA,
        "new",
        setting("CUDRIVE_TOOLKIT", other.to_str().unwrap()),
    );
}

#[test]
fn arguments_count_wherever_they_come_from() {
    let mut sandbox = project();
    sandbox.write("a.cpp", "int value() { return V; }\n");
    sandbox.write("nvcc.rsp", "-DV=1");
    let line = &format!("{HOST} -w --options-file nvcc.rsp");
    notices(&mut sandbox, line, "new", writing("nvcc.rsp", "-DV=2"));
    notices(
        &mut sandbox,
        line,
        "new",
        setting("NVCC_APPEND_FLAGS", "-DV=3"),
    );
    notices(
        &mut sandbox,
        line,
        "new",
        setting("NVCC_PREPEND_FLAGS", "-O2"),
    );
    notices(&mut sandbox, line, "new", setting("NVCC_CCBIN", "g++-11"));
    notices(&mut sandbox, line, "new", setting("INCLUDES", "-fno-ident"));

    sandbox.unset("NVCC_APPEND_FLAGS");
    let [one, two] = ["-DV=1 -DV=2", "-DV=2 -DV=1"]
        .map(|order| checked(&sandbox, &format!("{HOST} -w {order}")).effect);
    assert!(one != two);
}

#[test]
fn the_language_and_the_spelling_of_the_source_count() {
    let sandbox = project();
    sandbox.write("a.cpp", "const char *name(void) { return __FILE__; }\n");
    let plain = warm(&sandbox, HOST).effect;
    for line in ["-x c -c a.cpp -o out", "-c ./a.cpp -o out"] {
        assert!(checked(&sandbox, line).effect != plain, "{line}");
    }
}

#[test]
fn a_new_module_id_costs_no_heavy_step() {
    let sandbox = project();
    let unit = "namespace { __global__ void k() {} }\nstatic int ran = (k<<<1, 1>>>(), 1);\n";
    for mode in matrix(&["-dc"], &["-c", "-dc"]) {
        let line = format!("{mode} k.cu -o out");
        let [first, second] = ["one", "two"].map(|checkout| {
            sandbox.write(format!("{checkout}/k.cu"), unit);
            checked_in(&sandbox, checkout, &line)
        });
        assert!(first.effect.output != second.effect.output, "{mode}");
        for heavy in ["preprocess", "cudafe", "cicc", "host-compile"] {
            assert!(
                !second.ran.contains(&heavy.into()),
                "{mode}: {:?}",
                second.ran
            );
        }
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn intermediate_code_holds_the_checkouts_path() {
    let sandbox = project();
    for mode in ["-dc -dlto", "-optix-ir"] {
        let [first, second] = ["one", "two"].map(|checkout| {
            sandbox.write(format!("{checkout}/k.cu"), KERNEL);
            checked_in(&sandbox, checkout, &format!("{mode} k.cu -o out")).effect
        });
        assert!(first != second, "{mode}");
    }
}

#[test]
fn intermediate_code_holds_the_working_directory() {
    let sandbox = project();
    let line = format!("-dc -dlto '{}' -o out", sandbox.path("k.cu").display());
    sandbox.write("elsewhere/.keep", "");
    let first = cached(&sandbox, &line).effect;
    assert!(checked_in(&sandbox, "elsewhere", &line).effect != first);
}

#[test]
fn ptxas_notes_the_date_of_a_source_that_its_ptx_names() {
    let mut sandbox = project();
    let ptx = ".version 8.0\n.target sm_80\n.address_size 64\n\
        .visible .entry k()\n{\n.loc 1 1 0\nret;\n}\n.file 1 \"k.cu\"\n";
    sandbox.write("k.ptx", ptx);
    let line = "-arch=sm_80 -cubin k.ptx -o out";
    notices(&mut sandbox, line, "file-changed", |sandbox| {
        shell(sandbox, "touch -d 2020-01-01 k.cu");
    });
}

/// No controls file is public, so ptxas is a program that copies it to the output.
#[test]
fn a_file_that_nvcc_hands_to_its_tools_counts() {
    let mut sandbox = Sandbox::on(Toolkit::WheelsNewest);
    let nvcc = sandbox.toolkit().program("nvcc");
    let root = nvcc.ancestors().nth(2).unwrap();
    sandbox.command("cp", "-rs").arg(root).arg("kit").silent();
    amend("kit/bin/nvcc")(&mut sandbox);
    let source = r#"
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        int main(int count, char **words) {
            char *from = 0, *to = 0;
            for (int at = 1; at + 1 < count; at++) {
                if (!strcmp(words[at], "-apply-controls")) from = words[at + 1];
                if (!strcmp(words[at], "-o")) to = words[at + 1];
            }
            return from ? execl("/bin/cp", "cp", from, to, NULL) : execv(getenv("REAL"), words);
        }"#;
    sandbox.write("ptxas.c", source);
    shell(&sandbox, "rm kit/bin/ptxas; gcc ptxas.c -o kit/bin/ptxas");
    sandbox
        .set("CUDRIVE_TOOLKIT", "./kit")
        .set("REAL", root.join("bin/ptxas"));
    sandbox.write("k.ptx", "");
    sandbox.write("controls", "1");
    let line = "-cubin k.ptx -o out --apply-controls controls";
    notices(&mut sandbox, line, "new", writing("controls", "2"));
}

/// Changes a program's file and nothing that it does or says.
fn amend(name: &str) -> impl FnOnce(&mut Sandbox) {
    move |sandbox| {
        shell(
            sandbox,
            &format!("cp -L {name} new; echo >>new; touch -r {name} new; mv new {name}"),
        )
    }
}

#[test]
fn a_compiler_is_known_by_what_it_runs_and_loads() {
    let mut sandbox = project();
    shell(
        &sandbox,
        "mkdir bin lib exec; ln -s $(gcc -print-prog-name=cc1plus) exec/",
    );
    sandbox.prepend_path("bin").set("LD_LIBRARY_PATH", "lib");
    let line = &format!("{HOST} -Xcompiler -Bexec");

    misses(&mut sandbox, line, "tool-changed", amend("exec/cc1plus"));
    misses(&mut sandbox, line, "new", |sandbox| {
        shell(sandbox, "cp /usr/bin/as bin/")
    });
    misses(&mut sandbox, line, "tool-changed", amend("bin/as"));
    misses(&mut sandbox, line, "tool-changed", |sandbox| {
        shell(sandbox, "cp bin/as exec/")
    });
    let shadow = "cp $(ldd exec/cc1plus | grep -o '/[^ ]*/libmpc[^ ]*') lib/";
    misses(&mut sandbox, line, "tool-changed", |sandbox| {
        shell(sandbox, shadow)
    });
    misses(&mut sandbox, line, "tool-changed", amend("lib/libmpc.so.3"));
}

#[test]
fn a_compiler_behind_a_link_is_known_by_its_file() {
    let mut sandbox = project();
    shell(&sandbox, "mkdir bin; ln -s /usr/bin/g++-11 bin/g++");
    let line = &format!("{HOST} -ccbin bin/g++");
    notices(&mut sandbox, line, "tool-changed", |sandbox| {
        shell(sandbox, "ln -sf /usr/bin/g++-12 bin/g++")
    });
}

#[test]
fn the_toolkits_own_files_count() {
    let mut sandbox = project();
    // Links stand for all but nvcc, which finds the rest from its real path.
    let root = sandbox
        .toolkit()
        .program("nvcc")
        .ancestors()
        .nth(2)
        .unwrap()
        .to_owned();
    sandbox.command("cp", "-rs").arg(&root).arg("kit").silent();
    amend("kit/bin/nvcc")(&mut sandbox);
    sandbox.set("CUDRIVE_TOOLKIT", "./kit");

    for (file, reason, ran) in [
        ("kit/bin/ptxas", "tool-changed", "ptxas"),
        (
            "kit/include/crt/host_runtime.h",
            "file-changed",
            "host-compile",
        ),
    ] {
        warm(&sandbox, CUDA);
        amend(file)(&mut sandbox);
        let after = cached(&sandbox, CUDA);
        assert_eq!(
            (after.reasons.as_str(), after.ran),
            (reason, vec![ran.to_owned()])
        );
    }
    shell(
        &sandbox,
        "cd kit/nvvm/libdevice; cp -L libdevice.10.bc new; head -c4 /dev/zero >>new; mv new libdevice.10.bc",
    );
    assert_eq!(cached(&sandbox, CUDA).ran, ["cicc"]);

    let flags =
        "echo 'PTXAS_FLAGS += -O0' | cat kit/bin/nvcc.profile - >new; mv new kit/bin/nvcc.profile";
    notices(&mut sandbox, "-cubin k.cu -o out", "new", |sandbox| {
        shell(sandbox, flags)
    });
}

#[test]
fn files_that_flags_name_count() {
    let mut sandbox = project();
    sandbox.write("a.cpp", "int value(int *p) { return *p + V; }\n");
    sandbox.write("v.cu", "__device__ int v = V;\n");
    sandbox.write("outer.rsp", "@inner.rsp");
    sandbox.write("inner.rsp", "-DV=1");
    notices(
        &mut sandbox,
        "-ptx v.cu -o out -Xcompiler @outer.rsp",
        "new",
        writing("inner.rsp", "-DV=2"),
    );

    sandbox.write("my.specs", "*cpp:\n+ -DV=1\n");
    notices(
        &mut sandbox,
        "-ptx v.cu -o out -Xcompiler -specs=my.specs",
        "new",
        writing("my.specs", "*cpp:\n+ -DV=2\n"),
    );

    let included = sandbox.write("included.specs", "*cpp:\n+ -DV=1\n");
    sandbox.write(
        "outer.specs",
        format!("%include <{}>\n", included.display()),
    );
    notices(
        &mut sandbox,
        "-ptx v.cu -o out -Xcompiler -specs=outer.specs",
        "new tool-changed",
        writing("included.specs", "*cpp:\n+ -DV=3\n"),
    );

    sandbox.write("ignore.txt", "");
    let line = format!(
        "{HOST} -DV=1 -ccbin clang++-19 -Xcompiler -fsanitize=address,-fsanitize-ignorelist=ignore.txt"
    );
    notices(&mut sandbox, &line, "new", writing("ignore.txt", "fun:*\n"));

    sandbox.write("ptxas.rsp", "-O3");
    let line = "-cubin k.cu -o out -Xptxas --options-file=ptxas.rsp";
    assert_eq!(
        notices(&mut sandbox, line, "new", writing("ptxas.rsp", "-O0")).ran,
        ["ptxas"]
    );
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn clangs_configuration_file_counts() {
    let mut sandbox = project();
    sandbox.write(
        "v.cu",
        "__device__ int v = V;\n#ifdef W\n__device__ int w;\n#endif\n",
    );
    sandbox.write("configs/my.cfg", "-DV=1");
    let line =
        "-ptx v.cu -o out -ccbin clang++-19 -Xcompiler --config-user-dir=configs,--config=my.cfg";
    notices(
        &mut sandbox,
        line,
        "new tool-changed",
        writing("configs/my.cfg", "-DV=2"),
    );
    notices(
        &mut sandbox,
        line,
        "new tool-changed",
        writing("configs/clang++.cfg", "-DW"),
    );
}

#[test]
fn native_stands_for_what_it_resolves_to() {
    let mut sandbox = project();
    let explained = sandbox
        .cudrive(HOST)
        .arg("-Xcompiler=-march=native")
        .env("CUDRIVE_LOG", "debug")
        .ok();
    let cpu = fs_err::read_to_string("/proc/cpuinfo").unwrap();
    let features = cpu
        .lines()
        .find(|line| line.starts_with("flags") || line.starts_with("Features"));
    explained.says(&[
        "\nprocessor: ",
        features.unwrap().split_once(": ").unwrap().1,
    ]);

    sandbox.set("CUDRIVE_NATIVE", "sm_80");
    notices(
        &mut sandbox,
        "-arch=native -ptx k.cu -o out",
        "new",
        setting("CUDRIVE_NATIVE", "sm_86"),
    );
}

#[test]
fn variables_that_tools_read_count_and_others_do_not() {
    let mut sandbox = project();
    for (name, value) in [
        ("COMPILER_PATH", "/nowhere"),
        ("GCC_EXEC_PREFIX", "/usr/lib/gcc/"),
        ("GCC_COMPARE_DEBUG", "0"),
        ("CCC_OVERRIDE_OPTIONS", "#"),
        ("LD_LIBRARY_PATH", "/nowhere"),
        ("LANG", "de_DE.UTF-8"),
        ("GCC_ROOT", "/usr"),
        ("BINUTILS_ROOT", "/usr"),
        ("USR_INCLUDE", "/nowhere"),
        ("LLVM_OVERRIDE_PRODUCER", "me"),
        ("FINALIZER_OPTIONS", "1"),
        ("LC_CTYPE", "fr_FR.UTF-8"),
        ("LC_MESSAGES", "ja_JP.UTF-8"),
    ] {
        misses(&mut sandbox, HOST, "new", setting(name, value));
    }
    sandbox.set("BUILD_NUMBER", "7").prepend_path("nowhere");
    assert_eq!(cached(&sandbox, HOST).reasons, "");
}

#[test]
fn messages_follow_the_locale_the_colours_and_the_terminal() {
    let mut sandbox = project();
    sandbox.write("a.cpp", "int value() {}\n");
    notices(&mut sandbox, HOST, "new", setting("LC_ALL", "C.UTF-8"));
    let coloured = format!("{HOST} -Xcompiler -fdiagnostics-color=always");
    notices(
        &mut sandbox,
        &coloured,
        "new",
        setting("GCC_COLORS", "warning=01;32"),
    );

    assert!(!warm(&sandbox, HOST).effect.messages.contains('\x1b'));
    let line = format!(
        "{} {HOST}",
        shlex::try_quote(crate::support::CUDRIVE).unwrap()
    );
    let on_a_terminal = sandbox
        .command("script", "-qe /dev/null -c")
        .arg(line)
        .env("TERM", "xterm")
        .ok();
    on_a_terminal.says(&["\x1b[01;32m"]);
}

#[test]
fn the_directory_counts_only_with_debug_information() {
    let sandbox = project();
    for checkout in ["one", "two"] {
        sandbox.write(format!("{checkout}/a.cpp"), "int value() { return 1; }\n");
        sandbox.write(
            format!("{checkout}/k.cu"),
            format!("#include <h.h>\n{KERNEL}"),
        );
        sandbox.write(format!("{checkout}/inc/h.h"), "");
    }
    for (line, reasons) in [
        ("-c k.cu -Iinc -MD -o out", ""),
        ("-g -c a.cpp -o out", "other-directory"),
        ("-lineinfo -ptx k.cu -Iinc -o out", "new other-directory"),
    ] {
        cached_in(&sandbox, "one", line);
        assert_eq!(checked_in(&sandbox, "two", line).reasons, reasons, "{line}");
    }
}

#[test]
fn line_information_holds_the_sources_date() {
    let mut sandbox = project();
    let line = "-g -G -arch=sm_80 -c k.cu -o out";
    let touched = notices(&mut sandbox, line, "file-changed new", |sandbox| {
        shell(sandbox, "touch -d 2020-01-01 k.cu")
    });
    assert!(touched.ran.contains(&"ptxas".to_owned()) && !touched.ran.contains(&"cicc".to_owned()));
}

#[test]
fn quoted_source_lines_are_current() {
    let mut sandbox = project();
    let source = |comment| {
        format!(
            "__global__ void k(int *p) {{ *p = 1; }} // {comment}\nint f(int unused) {{ return 1; }} // {comment}\n"
        )
    };
    sandbox.write("k.cu", source("old"));
    let line = "-Xcompiler -Wunused-parameter -lineinfo -src-in-ptx -c k.cu -o out";
    let edited = notices(
        &mut sandbox,
        line,
        "file-changed new",
        writing("k.cu", &source("new")),
    );
    assert!(edited.effect.messages.contains("// new"));
}

//! The cures for a wrong command line or compiler, each pasted as it is printed.

use super::*;

/// The start of a link that takes a moment.
const LINK: &str = "-nodlink -cudart none main.o";

#[test]
fn flags_for_the_linker_reach_it() {
    for front_end in ["nvidia", "clang"] {
        let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
        sandbox.set("CUDRIVE_FRONTEND", front_end);
        works(&sandbox, "-c main.cpp");
        for (flags, recorded) in [
            ("-Wl,-rpath,/opt/mpi/lib", "[/opt/mpi/lib]"),
            ("'-Wl,-rpath,$ORIGIN/../lib'", "[$ORIGIN/../lib]"),
            ("-Xlinker -rpath /opt/a", "[/opt/a]"),
            ("-Xlinker -rpath '/opt/a b,c'", "[/opt/a b,c]"),
            ("-rpath '/opt/b c'", "[/opt/b c]"),
            ("-Xlinker -z now", "NOW"),
            ("-Xcompiler -fPIC,-Wl,-rpath,/opt/c", "[/opt/c]"),
        ] {
            let line = format!("{LINK} {flags}");
            let failed = fails(&sandbox, &line);
            let fix = match failed.stderr.contains("[bad-argument]") {
                true => failed.fix("bad-argument"),
                false => failed.fix_of_error(),
            };
            works(&sandbox, &fix.applied_to(&line));
            sandbox
                .command("readelf", "-d a.out")
                .ok()
                .says(&[recorded]);
        }
    }
}

#[test]
fn flags_for_the_host_compiler_reach_it() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("my headers/own.h", "");
    sandbox.write("own.cpp", "#include \"own.h\"\n");
    for (rest, flags) in [
        ("-c main.cpp", "-march=native"),
        ("-c main.cpp", "-Os"),
        ("-c main.cpp", "-fsanitize=address,undefined"),
        ("-c main.cpp", "-Wa,--noexecstack"),
        ("-c own.cpp", "-iquote 'my headers'"),
    ] {
        let fix = fails(&sandbox, &format!("{rest} {flags}")).fix("bad-argument");
        works(
            &sandbox,
            &format!("{rest} {}", fix.after("host compiler: ")),
        );
    }
    let line = "-c main.cpp -Wall -pthread";
    let fix = fails(&sandbox, line).fix("bad-argument");
    works(&sandbox, &format!("{line} {}", fix.after(": add ")));
    for line in [
        "-c own.cpp -Xcompiler -iquote 'my headers'",
        "-c main.cpp -Xcompiler -Wa,--noexecstack",
    ] {
        works(
            &sandbox,
            &fails(&sandbox, line).fix("bad-argument").applied_to(line),
        );
    }
}

#[test]
fn what_was_meant_is_accepted() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    for word in [
        "-std=gnu++17",
        "-cudart=shred",
        "-rdc=1",
        "--use-fast-math",
        "-maxregcount=32",
    ] {
        let fix = fails(&sandbox, &format!("-c main.cpp {word}")).fix("bad-argument");
        works(&sandbox, &format!("-c main.cpp {}", fix.guess()));
    }
    let fix = fails(&sandbox, "-c mian.cpp").fix("missing-input");
    works(&sandbox, &format!("-c {}", fix.guess()));
    let fix = fails(&sandbox, "-c main.cpp -arch=8.6").fix("unsupported-target");
    works(&sandbox, &format!("-c main.cpp -arch={}", fix.guess()));
    let fix = fails(&sandbox, "-c main.cpp '-arch=80;90'").fix("unsupported-target");
    works(
        &sandbox,
        &format!("-c main.cpp {}", fix.starting_at("-gencode")),
    );
}

#[test]
fn inputs_that_nvcc_cannot_place() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("-dash.cpp", "");
    let fix = fails(&sandbox, "-c -dash.cpp").fix("bad-argument");
    works(&sandbox, &format!("-c {} -o dash.o", fix.after("write ")));

    sandbox.write("k.cuh", "");
    let fix = fails(&sandbox, "-E k.cuh").fix("bad-argument");
    works(&sandbox, &format!("-E k.cuh {}", fix.after("add ")));

    sandbox
        .command("g++", "-shared main.cpp -o libmain.so.1")
        .silent();
    let line = "-nodlink -cudart none dash.o libmain.so.1";
    works(
        &sandbox,
        &fails(&sandbox, line).fix("bad-argument").applied_to(line),
    );

    // With this flag, the host compiler writes the object in place.
    let line = "-c main.cpp -Xcompiler -gsplit-dwarf -o 'new dir/main.o'";
    let fix = fails(&sandbox, line).fix("unwritable-output");
    sandbox
        .paste(&format!("{}\ncudrive {line}", fix.line()))
        .ok();
}

#[test]
fn a_device_link_that_is_missing() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write(
        "far.cu",
        "__device__ int far();\n__global__ void k(int *p) { *p = far(); }\n",
    );
    sandbox.write("near.cu", "__device__ int far() { return 1; }\n");
    let fix = fails(&sandbox, "-cubin far.cu").fix("needs-device-link");
    let flag = fix.starting_at("-rdc").split(' ').next().unwrap();
    works(&sandbox, &format!("-c far.cu near.cu main.cpp {flag}"));

    let line = "-nodlink far.o near.o main.o";
    let fix = fails(&sandbox, line).fix("needs-device-link");
    works(&sandbox, &fix.applied_to(line));
    sandbox
        .paste(&fix.quoted().replace("OBJECTS", "far.o near.o"))
        .ok();
    works(&sandbox, &format!("{line} dlink.o"));
}

#[test]
#[ignore = "compiles several CUDA sources; `scripts/test --full` runs it"]
fn a_unit_that_is_linked_twice() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("unit.cu", "static int unused;\n");
    works(&sandbox, "-w -dc unit.cu");
    sandbox.copy(sandbox.path("unit.o"), "copy.o");
    let fix = fails(&sandbox, "unit.o copy.o main.cpp").fix("module-id-collision");
    let search = sandbox.paste(&fix.quoted().replace("OBJECTS", "*.o"));
    search.exits(1).says(&["copy.o", "[module-id-collision]"]);
    works(&sandbox, "unit.o main.cpp");
}

#[test]
fn another_toolkit_or_compiler_serves() {
    let mut sandbox = Sandbox::on(Toolkit::Conda12_9);
    sandbox.prepend_path(Toolkit::WheelsNewest.program(""));
    let line = "-c main.cpp -std=c++23";
    let fix = fails(&sandbox, line).fix("unsupported-standard");
    works(
        &sandbox,
        &format!("{line} {}", fix.starting_at("--toolkit")),
    );
    works(
        &sandbox,
        &format!("-c main.cpp {}", fix.starting_at("-std")),
    );

    sandbox.script("broken/gcc", "exit 1");
    let fix = fails(&sandbox, "-c main.cpp -ccbin broken/gcc").fix("no-compiler");
    works(&sandbox, &format!("-c main.cpp {}", fix.after("use ")));

    let body = format!(
        r#"exec {} -U__GNUC__ -D__GNUC__=9 "$@""#,
        tool("g++-12").display()
    );
    sandbox.script("old/g++", &body);
    let check = "check --no-probe --std c++20 --deny warnings";
    let fix = fails(&sandbox, &format!("{check} --ccbin old/g++")).fix("standard-ignored");
    works(&sandbox, &format!("{check} -{}", fix.after("use ")));
}

#[test]
fn what_clang_lacks() {
    let mut sandbox = Sandbox::on(Toolkit::Conda12_9);
    sandbox
        .set("CUDRIVE_FRONTEND", "clang")
        .set("CUDRIVE_CACHE", "off");
    sandbox.set("CUDRIVE_CLANG", tool("clang++-14"));
    let fix = fails(&sandbox, "-cubin k.cu -arch=sm_90").fix("clang-lacks-target");
    works(
        &sandbox,
        &format!("-cubin k.cu {}", fix.starting_at("-gencode")),
    );
    works(
        &sandbox,
        &format!("-cubin k.cu -arch=sm_90 {}", fix.starting_at("--frontend")),
    );

    let line = "-ptx k.cu -Xcompiler -fconcepts";
    let fix = fails(&sandbox, line).fix("bad-argument");
    let standard = fix.starting_at("-std").split(',').next().unwrap();
    works(&sandbox, &format!("{line} {standard}"));
}

#[test]
#[ignore = "compiles several CUDA sources; `scripts/test --full` runs it"]
fn texture_references_need_an_older_release() {
    for front_end in ["clang", "nvidia"] {
        let mut sandbox = Sandbox::on(Toolkit::Conda12_9);
        link(
            &sandbox,
            Toolkit::Wheels11_8.root(),
            "venv/lib/python3.12/site-packages",
        );
        let venv = sandbox.path("venv");
        sandbox.set("CUDRIVE_CACHE", "off").set("VIRTUAL_ENV", venv);
        sandbox.write(
            "k.cu",
            "texture<float> t;\n__global__ void k(float *p) { *p = tex1Dfetch(t, 0); }",
        );
        let failed = fails(
            &sandbox,
            &format!("-arch=sm_80 -ptx k.cu --frontend={front_end}"),
        );
        let fix = failed.fix("refused-combination");
        works(
            &sandbox,
            &format!("-arch=sm_80 -ptx k.cu {}", fix.starting_at("--toolkit")),
        );
    }
}

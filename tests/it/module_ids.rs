//! Units that nvcc keeps apart never share a module id, under either front end.

use crate::support::{Sandbox, Toolkit, matrix, recorder};

const FRONT_ENDS: [&str; 2] = ["nvidia", "clang"];

/// It has no public symbol, and hands its addresses and a launch to `note`.
const PRIVATE_UNIT: &str = "
    int note(const void *variable, const void *kernel, void (*launch)());
    namespace {
    __device__ int state;
    template <int> __global__ void kernel() { ++state; }
    void launch() { kernel<0><<<1, 1>>>(); }
    int noted = note(&state, (const void *)kernel<0>, launch);
    }
";

/// Makes the launches, and fails unless it was given four addresses that all differ.
const MAIN: &str = "
    #include <set>
    static const void *addresses[4];
    static void (*launches[2])();
    static int units;
    int note(const void *variable, const void *kernel, void (*launch)()) {
        addresses[2 * units] = variable, addresses[2 * units + 1] = kernel, launches[units] = launch;
        return ++units;
    }
    int main() {
        for (auto launch : launches) launch();
        return std::set<const void *>(addresses, addresses + 4).size() != 4;
    }
";

fn project(front_end: &str) -> Sandbox {
    println!("{front_end}");
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.set("CUDRIVE_FRONTEND", front_end);
    sandbox.write("main.cpp", MAIN);
    for dir in [".", "a", "b"] {
        sandbox.write(format!("{dir}/u.cu"), PRIVATE_UNIT);
    }
    sandbox
}

#[track_caller]
fn assert_two_units(sandbox: &Sandbox, inputs: &str) {
    let link = sandbox.cudrive(&format!("-arch=sm_80 {inputs} main.cpp -o app"));
    link.arg(recorder()).silent();
    assert_eq!(sandbox.record("app").details("launch").len(), 2, "{inputs}");
}

#[test]
fn one_source_from_two_build_directories() {
    for front_end in FRONT_ENDS {
        let sandbox = project(front_end);
        for mode in matrix(&["-dc"], &["-c", "-dc"]) {
            for dir in ["a", "b"] {
                sandbox
                    .cudrive(&format!("-arch=sm_80 {mode} ../u.cu"))
                    .cwd(dir)
                    .silent();
            }
            assert_two_units(&sandbox, "a/u.o b/u.o");
        }
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn equal_sources_that_are_compiled_where_they_lie() {
    for front_end in FRONT_ENDS {
        let sandbox = project(front_end);
        for dir in ["a", "b"] {
            sandbox.cudrive("-arch=sm_80 -dc u.cu").cwd(dir).silent();
        }
        assert_two_units(&sandbox, "a/u.o b/u.o");
    }
}

/// cudafe++ takes each of these for a public symbol, though none keeps two copies from linking.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn equal_sources_whose_first_symbol_is_not_strong() {
    let sandbox = project("nvidia");
    for first in [
        "__device__ int short_one = 1;",
        "namespace n { __constant__ float c[2] = {1, 2}; } template <int> __global__ void g() {} template __global__ void g<1>();",
        "extern \"C\" void hook();\n#pragma weak hook\nvoid hook() {}",
    ] {
        for dir in ["a", "b"] {
            sandbox.write(format!("{dir}/u.cu"), format!("{first}{PRIVATE_UNIT}"));
            sandbox.cudrive("-arch=sm_80 -c u.cu").cwd(dir).silent();
        }
        assert_two_units(&sandbox, "a/u.o b/u.o");
    }
}

#[test]
fn a_kernel_after_a_device_variable_gives_the_same_object_in_every_directory() {
    let sandbox = project("nvidia");
    for dir in ["a", "b"] {
        let source = format!("__device__ int v = 1;\n__global__ void k() {{}}{PRIVATE_UNIT}");
        sandbox.write(format!("{dir}/u.cu"), source);
        sandbox.cudrive("-arch=sm_90a -c u.cu").cwd(dir).silent();
    }
    assert!(sandbox.read("a/u.o") == sandbox.read("b/u.o"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn one_source_into_two_outputs_and_into_two_shared_libraries() {
    for front_end in FRONT_ENDS {
        let sandbox = project(front_end);
        for name in ["one", "two"] {
            sandbox
                .cudrive(&format!("-arch=sm_80 -Xcompiler -fPIC -c u.cu -o {name}.o"))
                .silent();
            sandbox
                .command("g++", &format!("-shared {name}.o -o {name}.so"))
                .silent();
        }
        assert_two_units(&sandbox, "one.o two.o");
        let link = "main.cpp -o app -Wl,--no-as-needed ./one.so ./two.so";
        sandbox.command("g++", link).arg(recorder()).silent();
        assert_eq!(sandbox.record("app").details("launch").len(), 2);
    }
}

/// Only the device side tells these two apart, and both have a public symbol.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn units_that_differ_in_their_device_code_alone() {
    for front_end in FRONT_ENDS {
        let sandbox = project(front_end);
        let ids = ["1", "2"].map(|value| {
            let body = format!("#ifdef __CUDA_ARCH__\n*p = {value};\n#endif");
            sandbox.write(
                "u.cu",
                format!("__global__ void k(int *p) {{\n{body}\n}}\n"),
            );
            sandbox.cudrive("-dc u.cu").silent();
            sandbox.cudrive("inspect --json u.o").ok().json()["files"][0]["modules"][0]["id"].take()
        });
        assert!(ids[0].is_string() && ids[0] != ids[1], "{ids:?}");
    }
}

/// The name reaches the program as text, and as a number that the host compiler works out.
#[test]
fn no_placeholder_is_left_in_a_program() {
    let source = r#"
        #include <stdio.h>
        namespace { struct Local {}; template <class> __global__ void kernel() {} }
        constexpr unsigned hash(const char *text) { return *text ? *text + 31 * hash(text + 1) : 0; }
        template <class> bool agrees() {
            constexpr unsigned early = hash(__PRETTY_FUNCTION__);
            const char *volatile late = __PRETTY_FUNCTION__;
            return early == hash(late);
        }
        int main() { kernel<Local><<<1, 1>>>(); return !agrees<Local>(); }
    "#;
    for front_end in FRONT_ENDS {
        let sandbox = project(front_end);
        sandbox.write("u.cu", source);
        for flags in matrix(&["-rdc=true -G -g"], &["-rdc=true", "-G -g"]) {
            let link = sandbox.cudrive(&format!("-arch=sm_80 {flags} --no-compress u.cu -o app"));
            link.arg(recorder()).silent();
            assert_eq!(sandbox.record("app").details("launch").len(), 1);
            for placeholder in ["31415926", "153eca686e90e0ac"] {
                assert!(
                    !sandbox.text("app").contains(placeholder),
                    "{flags}: {placeholder}"
                );
            }
        }
    }
}

/// The C++ library compares types by these names, also across shared libraries.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn sources_of_one_name_give_their_local_types_different_names() {
    let sandbox = project("nvidia");
    let names = [1, 2].map(|size| {
        let code = format!(
            "#include <stdio.h>\n#include <typeinfo>\nnamespace {{ struct Local {{ char data[{size}]; }}; }}
            int main() {{ puts(typeid(Local).name()); }}"
        );
        sandbox.write("u.cu", code);
        sandbox.cudrive("u.cu -o app").arg(recorder()).silent();
        sandbox.record("app").stdout
    });
    assert!(
        names[0].contains("Local") && names[0] != names[1],
        "{names:?}"
    );
}

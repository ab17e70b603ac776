//! D68578: the stub's name is not the kernel's, and objects of both front ends work together.

use super::{CLANGS, NEWEST, link, symbols, with_clang};
use crate::support::{Toolkit, Toolkit::*, matrix};

fn demangle(symbol: &str) -> String {
    let demangled = cpp_demangle::Symbol::new(symbol).map(|symbol| symbol.demangle().unwrap());
    demangled.unwrap_or_else(|_| symbol.to_owned())
}

#[test]
fn each_kind_of_kernel_has_a_stub_of_another_name() {
    for clang in matrix(&[NEWEST], CLANGS) {
        let sandbox = with_clang(clang, Wheels12_9);
        sandbox.cudrive("-arch=sm_80 -c features.cu").silent();
        link(&sandbox, "features.o").silent();
        // It asserts that each name given to the runtime is an entry of every image.
        let recording = sandbox.record("app");
        let registered = recording.details("kernel");
        let symbols = symbols(&sandbox, "features.o");
        let stubs = Vec::from_iter(symbols.keys().filter(|it| it.contains("__device_stub__")));
        assert_eq!((stubs.len(), registered.len()), (8, 8));
        for stub in stubs.into_iter().map(|stub| demangle(stub)) {
            assert!(!registered.contains(&&*stub), "{stub}");
        }
        for (kernel, stub) in [
            ("_Z5plainPfi", "_Z20__device_stub__plainPfi"),
            ("unmangled", "__device_stub__unmangled"),
            ("_ZN5outer6nestedEd", "_ZN5outer21__device_stub__nestedEd"),
            ("_Z7genericIiEvT_", "_Z22__device_stub__genericIiEvT_"),
        ] {
            assert_eq!(symbols[kernel], symbols[stub], "{kernel}");
        }
    }
}

const DECLARATIONS: &str = "
    __global__ void plain(int);
    extern \"C\" __global__ void unmangled();
    namespace ns2 { __global__ void nested(int); }
    template <class T> __global__ void generic(T);
";

const CALLEE: &str = "
    __global__ void plain(int) {}
    extern \"C\" __global__ void unmangled() {}
    namespace ns2 { __global__ void nested(int) {} }
    template <class T> __global__ void generic(T) {}
    template __global__ void generic(float);
";

const CALLER: &str = "
    int main() {
        plain<<<1, 1>>>(1);
        unmangled<<<2, 1>>>();
        ns2::nested<<<3, 1>>>(3);
        generic<<<4, 1>>>(4.f);
        int five = 5;
        void *arguments[] = {&five};
        cudaLaunchKernel((const void *)plain, 5, 1, arguments, 0, 0);
    }
";

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn objects_of_nvcc_and_of_clang_launch_each_others_kernels() {
    for toolkit in Toolkit::matrix(&[Wheels13_0], &[Wheels13_0, Conda12_0]) {
        let sandbox = with_clang(NEWEST, toolkit);
        sandbox.write("callee.cu", CALLEE);
        sandbox.write("caller.cu", [DECLARATIONS, CALLER].concat());
        let shares_template_stubs = match toolkit {
            Conda12_0 => "",
            _ => "-static-global-template-stub=false",
        };
        for unit in ["caller", "callee"] {
            let line = format!("-arch=sm_80 {shares_template_stubs} -c {unit}.cu -o {unit}");
            sandbox.nvcc(&format!("{line}-nvcc.o")).silent();
            sandbox.cudrive(&format!("{line}-clang.o")).silent();
        }
        for (caller, callee) in [("nvcc", "clang"), ("clang", "nvcc"), ("clang", "clang")] {
            link(
                &sandbox,
                &format!("caller-{caller}.o callee-{callee}.o -nodlink"),
            )
            .silent();
            insta::allow_duplicates! {
                insta::assert_snapshot!(sandbox.record("app").details("launch").join("\n"), @r"
                plain(int) <<<1x1x1, 1x1x1, 0>>> 1
                unmangled <<<2x1x1, 1x1x1, 0>>>
                ns2::nested(int) <<<3x1x1, 1x1x1, 0>>> 3
                void generic<float>(float) <<<4x1x1, 1x1x1, 0>>> 4
                plain(int) <<<5x1x1, 1x1x1, 0>>> 5
                ");
            }
        }
    }
}

#[test]
fn relocatable_code_of_both_front_ends_links_into_one_module() {
    let sandbox = with_clang(NEWEST, Wheels13_0);
    let theirs = "__device__ int shared_value; __device__ int twice(int n) { return 2 * n; }
        __global__ void other(int) {}";
    let ours = "extern __device__ int shared_value; __device__ int twice(int);
        __global__ void k(int n) { shared_value = twice(n); }
        __global__ void other(int);
        int main() { k<<<1, 1>>>(7); other<<<1, 1>>>(8); }";
    sandbox.write("theirs.cu", theirs);
    sandbox.write("ours.cu", ours);
    sandbox.nvcc("-arch=sm_80 -dc theirs.cu").silent();
    link(&sandbox, "-rdc=true ours.cu theirs.o").silent();
    let recording = sandbox.record("app");
    assert_eq!(recording.fatbins.len(), 1);
    assert!(recording.fatbins[0].defines("_Z5twicei"));
    assert_eq!(
        recording.details("launch"),
        [
            "k(int) <<<1x1x1, 1x1x1, 0>>> 7",
            "other(int) <<<1x1x1, 1x1x1, 0>>> 8"
        ]
    );
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_librarys_kernel_has_one_address_in_a_position_dependent_program() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    sandbox.write("l.cu", "__global__ void k(int) {}");
    let main = "__global__ void k(int);
        int main() { int n = 7; void *p = &n; cudaLaunchKernel((const void *)k, 1, 1, &p, 0, 0); }";
    sandbox.write("m.cu", main);
    let library = "-arch=sm_80 -shared -Xcompiler -fPIC -cudart none l.cu -o libl.so";
    sandbox.cudrive(library).silent();
    link(&sandbox, "-Xcompiler -fno-pie,-no-pie m.cu ./libl.so").silent();
    let recording = sandbox.record("app");
    assert_eq!(
        recording.details("launch"),
        ["k(int) <<<1x1x1, 1x1x1, 0>>> 7"]
    );
}

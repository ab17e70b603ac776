//! Each kernel's size, registers, stack and shared memory, against `cuobjdump -res-usage`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use super::column;
use crate::support::{Sandbox, Toolkit, extra, tool};

const SOURCE: &str = r#"
__device__ __noinline__ int fib(int n) { volatile int a[8]; a[n & 7] = n; return n < 2 ? a[0] : fib(n - 1) + fib(n - 2); }
__device__ __noinline__ int leaf(int n) { volatile int a[40]; a[n % 40] = n; return a[n * 3 % 40]; }
extern "C" {
__global__ void plain(int *p) { *p = 1; }
__global__ void recursive(int *p) { *p = fib(*p); }
__global__ void calls(int *p) { *p = leaf(*p); }
__global__ void stack(int *p) { volatile int a[100]; a[*p] = 1; *p = a[p[1]]; }
__global__ void shared(int *p) { __shared__ volatile int s[100]; s[*p] = 1; *p = s[p[1]]; }
}
template <class T> __global__ void fill(T *p) { *p = 2; }
void launch() {
    plain<<<1, 1>>>(0), recursive<<<1, 1>>>(0), calls<<<1, 1>>>(0), stack<<<1, 1>>>(0), shared<<<1, 1>>>(0);
    fill<int><<<1, 1>>>(0), fill<char><<<1, 1>>>(0);
}
"#;

/// A kernel's symbol, its target, and its figures as cuobjdump writes them.
type Usage = (String, String, String);

fn files(sb: &Sandbox, file: &Path) -> Vec<Value> {
    let mut report = sb.cudrive("inspect --json").arg(file).ok().json();
    std::mem::take(report["files"].as_array_mut().unwrap())
}

fn each<'a>(value: &'a Value, field: &str) -> &'a [Value] {
    value[field].as_array().unwrap()
}

/// Asserts that both tools give each kernel of `file` the same figures, and returns those.
#[track_caller]
fn agreed_usage(sb: &Sandbox, file: impl AsRef<Path>) -> Vec<Usage> {
    let (file, mut ours) = (file.as_ref(), Vec::new());
    let files = files(sb, file);
    for kernel in files.iter().flat_map(|file| each(file, "kernels")) {
        for code in each(kernel, "code") {
            let stack = code["stack"].to_string().replace("null", "UNKNOWN");
            let figures = format!(
                "REG:{} STACK:{stack} SHARED:{}",
                code["registers"], code["shared"]
            );
            let [symbol, target] =
                [&kernel["symbol"], &code["target"]].map(|it| it.as_str().unwrap());
            ours.push((
                symbol.to_owned(),
                target.trim_end_matches('f').to_owned(),
                figures,
            ));
        }
    }
    // cuobjdump lists device functions too, and gives no target for a lone cubin.
    let kernels = BTreeSet::from_iter(ours.iter().map(|(symbol, ..)| symbol.clone()));
    let dump = sb.cuobjdump("-res-usage").arg(file).ok().stdout;
    let (mut theirs, mut target, mut function) = (Vec::new(), ours[0].1.as_str(), "");
    for line in dump.lines().map(str::trim) {
        if let Some(name) = line.strip_prefix("arch = ") {
            target = name.trim_end_matches('f');
        } else if let Some(name) = line.strip_prefix("Function ") {
            function = name.trim_end_matches(':');
        } else if line.starts_with("REG:") && kernels.contains(function) {
            let figures = line.split(" LOCAL:").next().unwrap();
            theirs.push((function.to_owned(), target.to_owned(), figures.to_owned()));
        }
    }
    ours.sort();
    theirs.sort();
    let difference = ours
        .iter()
        .zip(&theirs)
        .find(|(ours, theirs)| ours != theirs);
    assert_eq!(
        (difference, ours.len()),
        (None, theirs.len()),
        "{}",
        file.display()
    );
    ours
}

fn figures_of<'a>(usage: &'a [Usage], kernel: &str) -> &'a str {
    &usage
        .iter()
        .find(|(symbol, ..)| symbol == kernel)
        .unwrap()
        .2
}

/// Asserts that each kernel of a cubin is as large as its section.
#[track_caller]
fn assert_sizes_are_the_sections(sb: &Sandbox, cubin: &str) {
    use object::{Object, ObjectSection};
    let bytes = sb.read(cubin);
    let elf = object::File::parse(&*bytes).unwrap();
    for kernel in each(&files(sb, cubin.as_ref())[0], "kernels") {
        let name = format!(".text.{}", kernel["symbol"].as_str().unwrap());
        let section = elf.section_by_name(&name).unwrap();
        assert_eq!(kernel["code"][0]["size"], section.size(), "{name}");
    }
}

#[test]
fn both_cubin_abis_give_cuobjdumps_figures() {
    let sb = Sandbox::on(Toolkit::Conda12_9);
    sb.write("r.cu", SOURCE);
    sb.nvcc("-arch=sm_80 -rdc=true -ptx r.cu").silent();
    for (toolkit, target) in [
        (Toolkit::Conda12_9, "sm_80"),
        (Toolkit::Conda12_9, "sm_90"),
        (Toolkit::Wheels13_0, "sm_90"),
        (Toolkit::Wheels13_0, "sm_100"),
    ] {
        let run = |name, line| {
            sb.command(toolkit.program(name), &format!("-arch={target} {line}"))
                .ok()
        };
        run("ptxas", "r.ptx -o whole.cubin");
        run("ptxas", "-c r.ptx -o part.cubin");
        run("nvlink", "part.cubin -o linked.cubin");
        let [whole, part, linked] = ["whole.cubin", "part.cubin", "linked.cubin"].map(|cubin| {
            assert_sizes_are_the_sections(&sb, cubin);
            agreed_usage(&sb, cubin)
        });
        assert_eq!([whole.len(), part.len(), linked.len()], [7; 3]);
        assert!(figures_of(&whole, "stack").contains(" STACK:400 "));
        assert!(figures_of(&linked, "recursive").contains(" STACK:UNKNOWN "));
        let reserved = if target == "sm_80" { 0 } else { 1024 };
        assert!(figures_of(&whole, "shared").ends_with(&format!(" SHARED:{}", 400 + reserved)));
    }

    let names = |sort: &str| {
        let report = super::report(&sb, &format!("whole.cubin --kernels --sort {sort}"));
        let kernels = &report["files"][0]["kernels"];
        let figures = kernels
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["code"][0][sort].as_u64());
        assert!(figures.is_sorted_by(|a, b| a >= b), "{kernels:#}");
        let names = column(kernels, "name").join("\n");
        let text = sb
            .cudrive(&format!("inspect whole.cubin --kernels --sort {sort}"))
            .ok();
        let lines = Vec::from_iter(text.stdout.lines().map(str::trim));
        let listed = lines.windows(2).filter(|it| it[1].starts_with("targets: "));
        assert_eq!(Vec::from_iter(listed.map(|it| it[0])).join("\n"), names);
        names
    };
    assert!(names("name").lines().is_sorted());
    assert!(names("registers").starts_with("recursive\n"));
    assert!(names("size").starts_with("recursive\n"));
    sb.cudrive("inspect whole.cubin --sort size")
        .exits(2)
        .says(&["--kernels"]);

    let summary = sb.cudrive("inspect whole.cubin").ok();
    let first_row = summary
        .stdout
        .lines()
        .skip_while(|it| !it.ends_with(" KERNEL"))
        .nth(1);
    assert!(first_row.unwrap().ends_with(" recursive"), "{summary:?}");
    summary.says(&["  2  fill\n"]);
    let file = &files(&sb, "whole.cubin".as_ref())[0];
    let fills = each(file, "kernels")
        .iter()
        .filter(|it| it["template"] == "fill");
    let size: u64 = fills
        .map(|it| it["code"][0]["size"].as_u64().unwrap())
        .sum();
    let template = each(file, "templates")
        .iter()
        .find(|it| it["name"] == "fill")
        .unwrap();
    assert_eq!(
        (&template["kernels"], &template["size"]),
        (&2.into(), &size.into())
    );
}

#[test]
#[ignore = "compiles several CUDA sources; `scripts/test --full` runs it"]
fn objects_and_programs_of_both_front_ends_give_cuobjdumps_figures() {
    let targets = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a";
    for (toolkit, front_end) in [
        (Toolkit::Conda12_0, "nvidia"),
        (Toolkit::WheelsNewest, "nvidia"),
        (Toolkit::Wheels13_0, "clang"),
    ] {
        let mut sb = Sandbox::on(toolkit);
        sb.set("CUDRIVE_CLANG", tool("clang++-22"));
        sb.write("r.cu", SOURCE);
        sb.write("m.cu", "template <class T> __global__ void fill(T *p) { *p = 2; }\nint main() { fill<int><<<1, 1>>>(0); }");
        let build = |line: &str| {
            sb.cudrive(&format!("--frontend={front_end} {targets} {line}"))
                .ok()
        };
        build("-G r.cu m.cu -o debug");
        build("-dc r.cu m.cu");
        build("r.o m.o -o linked");
        let mut copies = BTreeMap::<_, usize>::new();
        for file in ["debug", "r.o", "linked"] {
            for (symbol, ..) in agreed_usage(&sb, file) {
                *copies.entry((file, symbol)).or_default() += 1;
            }
        }
        let count = |file, symbol: &str| copies[&(file, symbol.to_owned())];
        assert_eq!(
            [count("debug", "_Z4fillIiEvPT_"), count("linked", "plain")],
            [4, 2]
        );
        for file in ["debug", "linked"] {
            let file = &files(&sb, file.as_ref())[0];
            let plain = each(file, "kernels")
                .iter()
                .find(|it| it["name"] == "plain");
            assert_eq!(
                plain.unwrap()["sources"],
                serde_json::json!(["r.cu"]),
                "{toolkit}"
            );
        }
    }
}

#[test]
#[ignore = "needs PyTorch; `scripts/test --full` runs it"]
fn every_kernel_of_cublas_has_cuobjdumps_figures() {
    let files = walkdir::WalkDir::new(extra("pytorch"))
        .max_depth(7)
        .into_iter()
        .flatten();
    let mut files = files.filter(|it| {
        it.file_name()
            .to_string_lossy()
            .starts_with("libcublas.so.")
    });
    let usage = agreed_usage(&Sandbox::new(), files.next().unwrap().path());
    assert!(usage.len() > 1000, "{}", usage.len());
}

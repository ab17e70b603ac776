//! `--baseline` and `--max-growth`. Most builds here come from PTX, which takes milliseconds.

use serde_json::{Value, json};

use super::{column, report, sole_error, write_wheel};
use crate::support::{Sandbox, Toolkit, matrix, tool};

/// A kernel's symbol, the number of its stores, and its bytes of stack.
type Kernel<'a> = (&'a str, usize, usize);

/// One unit's fatbin, with a cubin for each target.
fn unit(sb: &Sandbox, targets: &[u32], kernels: &[Kernel]) -> Vec<u8> {
    let entry = |&(name, stores, stack): &Kernel| {
        let stores = (0..stores).map(|at| format!("st.volatile.global.u64 [p+{}], p;\n", 8 * at));
        let stack = (stack > 0).then(|| {
            format!(".local .align 8 .b8 a[{stack}]; mov.u64 q, a; add.u64 q, q, p; st.local.u64 [q], p; ld.local.u64 p, [a];")
        });
        let body = stack.unwrap_or_default() + &String::from_iter(stores);
        format!(
            ".entry {name}(.param .u64 x) {{ .reg .u64 p, q; ld.param.u64 p, [x]; {body} ret; }}\n"
        )
    };
    let entries = String::from_iter(kernels.iter().map(entry));
    sb.write(
        "u.ptx",
        format!(".version 8.0\n.target sm_80\n.address_size 64\n{entries}"),
    );
    let run = |name, line: &str| sb.command(sb.toolkit().program(name), line).silent();
    let images = targets.iter().map(|sm| {
        run("ptxas", &format!("-arch=sm_{sm} u.ptx -o {sm}.cubin"));
        format!(" --image3=kind=elf,sm={sm},file={sm}.cubin")
    });
    run(
        "fatbinary",
        &format!("-64 --create=u.fatbin{}", String::from_iter(images)),
    );
    sb.read("u.fatbin")
}

/// The names of the kernels that were added, are gone, have grown and have shrunk.
fn changes(report: &Value) -> [String; 4] {
    ["added", "gone", "grown", "shrunk"].map(|it| column(&report["baseline"][it], "name").join(" "))
}

#[test]
fn changed_kernels_new_stack_and_lost_targets_are_found_in_every_kind_of_build() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    let same = unit(&sb, &[80, 90], &[("same", 9, 16)]);
    let kernels = [
        ("grows", 1, 0),
        ("shrinks", 40, 0),
        ("goes", 1, 0),
        ("spills", 1, 0),
    ];
    let old = unit(&sb, &[80, 90], &kernels);
    let kernels = [
        ("grows", 2000, 0),
        ("shrinks", 1, 0),
        ("comes", 1, 0),
        ("spills", 1, 64),
    ];
    let new = unit(&sb, &[90], &kernels);
    for (version, changed) in [("1.9", &old), ("1.10", &new)] {
        sb.write(format!("{version}.fatbin"), [&same[..], changed].concat());
        let name = format!("k/libk.so.{version}");
        sb.write(format!("{version}/{name}"), changed);
        sb.write(format!("{version}/k/same.fatbin"), &same);
        let members = [("k/same.fatbin", &same[..]), (&name, changed)];
        write_wheel(&sb, &format!("k-{version}-py3-none-any.whl"), &members);
    }
    for line in [
        "1.10.fatbin --baseline 1.9.fatbin",
        "1.10 --baseline 1.9",
        "1.10 --baseline k-1.9-py3-none-any.whl",
        "k-1.10-py3-none-any.whl --baseline k-1.9-py3-none-any.whl",
    ] {
        let report = report(&sb, line);
        assert_eq!(
            changes(&report),
            ["comes", "goes", "grows spills", "shrinks"],
            "{line}"
        );
        let baseline = &report["baseline"];
        assert_eq!(column(&baseline["new_stack"], "name"), ["spills"]);
        assert_eq!(baseline["new_stack"][0]["new_stack"], 64);
        let lost = json!([{"target": "sm_80", "kind": "cubin", "kernels": 3, "everywhere": false}]);
        assert_eq!(baseline["targets_lost"], lost);
        let codes = ["target-lost", "new-stack-use", "kernels-changed"];
        assert_eq!(column(&report["findings"], "code"), codes);
    }

    let line = "k-1.10-py3-none-any.whl --baseline k-1.9-py3-none-any.whl";
    let run = |more: &str| sb.cudrive(&format!("inspect {line} {more}"));
    run("--max-growth 5").exits(1).says(&[
        "  k/libk.so.1.10\n",
        "  comes\n",
        "; the limit is 5%\n          grows: grown, +",
        "the cubin for sm_80 is gone from 3 kernels",
        "spills: 64 B on sm_90, was 0 B",
        "1 added, 1 gone, 2 grown, 1 shrunk",
    ]);
    for (format, mark) in [
        ("json", r#""code": "code-growth""#),
        ("junit", r#"type="code-growth""#),
        (
            "github",
            "::error file=k-1.10-py3-none-any.whl,title=code-growth::",
        ),
    ] {
        let gate = |percent| run(&format!("--format {format} --max-growth {percent}"));
        gate("5%").exits(1).says(&[mark, "grows"]);
        assert!(!gate("1000").ok().stdout.contains("code-growth"));
    }
    let fix = run("--max-growth 0").exits(1).fix("code-growth");
    run(fix.after("use ")).ok();
    run("--deny warnings").exits(1);
    let alone = report(&sb, &format!("{line} --only same.fatbin --max-growth 0"));
    assert_eq!(alone["findings"], json!([]));
}

#[test]
fn namesakes_are_paired_only_on_evidence() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    let compare = |old: &[&Vec<u8>], new: &[&Vec<u8>]| {
        for (name, units) in [("old", old), ("new", new)] {
            sb.write(
                name,
                Vec::from_iter(units.iter().copied().flatten().copied()),
            );
        }
        changes(&report(&sb, "new --baseline old"))
    };
    let [small, medium, large, huge] = [1, 40, 80, 120].map(|it| unit(&sb, &[80], &[("k", it, 0)]));
    assert_eq!(compare(&[&small, &large], &[&large, &small]), [""; 4]);
    assert_eq!(
        compare(&[&small, &large], &[&large, &medium]),
        ["", "", "k", ""]
    );
    assert_eq!(
        compare(&[&small, &small], &[&large, &medium]),
        ["", "", "k k", ""]
    );
    assert_eq!(
        compare(&[&small, &large], &[&medium, &huge]),
        ["k k", "k k", "", ""]
    );

    // Two units exchange the sizes of their kernels. Their other kernels tell them apart.
    let beside = |other, stores| unit(&sb, &[80], &[("k", stores, 0), (other, 1, 0)]);
    let [a1, b40, a40, b1] =
        [("a", 1), ("b", 40), ("a", 40), ("b", 1)].map(|(it, n)| beside(it, n));
    assert_eq!(compare(&[&a1, &b40], &[&b1, &a40]), ["", "", "k", "k"]);

    let in_file = |hash: &str, stem: &str, stores| {
        let symbol = format!("_ZN36_GLOBAL__N__{hash}_4_{stem}_cu_{hash}1kEv");
        unit(&sb, &[80], &[(&symbol, stores, 0)])
    };
    let (a, name) = (in_file("0000000a", "a", 1), "(anonymous namespace)::k()");
    assert_eq!(
        compare(&[&a], &[&in_file("0000000b", "a", 40)]),
        ["", "", name, ""]
    );
    assert_eq!(
        compare(&[&a], &[&in_file("0000000b", "b", 40)]),
        [name, name, "", ""]
    );
}

#[test]
fn module_ids_are_no_change() {
    const SOURCE: &str = "static __global__ void own(int *p) { *p = 1; }
        namespace { struct Tag {}; __global__ void hidden(int *p) { *p = 2; } }
        template <class T> __global__ void generic(T) {}
        static void (*launch)() __attribute__((used)) = [] { own<<<1, 1>>>(0), hidden<<<1, 1>>>(0), generic<<<1, 1>>>(Tag{}); };";
    let mut sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.set("CUDRIVE_CLANG", tool("clang++-22"));
    sb.write("old/k.cu", SOURCE);
    sb.write("new/k.cu", SOURCE);
    let builds = [
        (None, "--frontend=nvidia", "-dc"),
        (None, "--frontend=nvidia", "-c"),
        (
            Some("--frontend=nvidia"),
            "--frontend=nvidia",
            "-c -lineinfo",
        ),
        (Some("--frontend=clang"), "--frontend=clang", "-dc"),
    ];
    for (old, new, mode) in matrix(&builds[..1], &builds) {
        let line = |side| format!("-arch=sm_80 {mode} {side}/k.cu -o {side}/k.o");
        match old {
            None => sb.nvcc(&line("old")).silent(),
            Some(old) => sb.cudrive(&format!("{old} {}", line("old"))).silent(),
        }
        sb.cudrive(&format!("{new} {}", line("new"))).silent();
        let (old, new) = (
            report(&sb, "old"),
            report(&sb, "new --baseline old --max-growth 0"),
        );
        let [before, after] = [&old, &new].map(|it| column(&it["files"][0]["kernels"], "symbol"));
        assert!(before.len() == 3 && before != after, "{before:?}");
        assert_eq!(changes(&new), [""; 4], "{mode}");
        assert_eq!(
            (&new["findings"], &new["baseline"]["growth"]),
            (&json!([]), &json!(0))
        );
    }
}

#[test]
fn the_flag_for_a_lost_target_brings_it_back() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    unit(&sb, &[80], &[("k", 1, 0)]);
    let build = |line: &str| {
        sb.nvcc(&format!(
            "-fatbin u.ptx -gencode arch=compute_90,code=sm_90 {line}"
        ))
        .silent()
    };
    for lost in ["sm_80", "compute_80"] {
        build(&format!("-o old -gencode arch=compute_80,code={lost}"));
        build("-o new");
        let line = "new --baseline old --deny warnings";
        let fix = sole_error(&sb, line, "target-lost")
            .says(&["this build has none"])
            .fix("target-lost");
        build(&format!("-o new {}", fix.after("rebuild with ")));
        report(&sb, line);
    }
}

#[test]
fn a_bad_baseline_or_limit_is_refused_and_named() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    let good = unit(&sb, &[80], &[("k", 1, 0)]);
    sb.write("cut.fatbin", &good[..good.len() / 2]);
    sb.write("text", "hello");
    write_wheel(&sb, "cut.whl", &[("k/\x1b[2J.so", &good[..100])]);
    for (more, words) in [
        ("--baseline absent", "--baseline: absent: "),
        ("--baseline cut.fatbin", "--baseline: cut.fatbin: truncated"),
        (
            "--baseline cut.whl",
            r"--baseline: cut.whl: k/\u{1b}[2J.so: truncated",
        ),
        ("--baseline text", "--baseline: text: not a kind of file"),
        ("--max-growth 5", "--baseline <OLD>"),
        (
            "--baseline u.fatbin --max-growth -1",
            "a percentage of 0 or more",
        ),
        (
            "--baseline u.fatbin --max-growth NaN",
            "a percentage of 0 or more",
        ),
    ] {
        let output = sb.cudrive(&format!("inspect u.fatbin {more}")).exits(2);
        assert_eq!(output.says(&[words]).stdout, "");
    }
    sb.write("nothing/README", "no code");
    let output = sb
        .cudrive("inspect u.fatbin --baseline nothing --max-growth 50")
        .exits(1);
    output.says(&["the baseline nothing has none"]);
}

#[test]
fn a_kernels_name_stays_text_in_every_format() {
    use bstr::ByteSlice;
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    let name = "<b>&\x1b[31m\n::error::x";
    let stand_in = "k".repeat(name.len());
    sb.write("old", unit(&sb, &[80], &[("k", 1, 0)]));
    sb.write(
        "new",
        unit(&sb, &[80], &[(&stand_in, 80, 8)]).replace(&stand_in, name),
    );
    for more in ["", "--kernels", "--format github", "--format junit"] {
        let command = sb.cudrive(&format!("inspect new --baseline old --max-growth 0 {more}"));
        let text = command.env("CLICOLOR_FORCE", "1").exits(1).stdout;
        assert!(
            text.contains("::error::x") && !text.contains("&\x1b"),
            "{text}"
        );
        assert!(
            !text
                .lines()
                .any(|line| line.trim_start().starts_with("::error::x")),
            "{text}"
        );
        assert_eq!(text.contains("<b>"), !more.contains("junit"), "{text}");
    }
}

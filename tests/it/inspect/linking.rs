//! Module ids and device links.

use super::{column, report, sole_error};
use crate::support::{KERNEL, Sandbox, Toolkit, tool};

#[test]
fn rdc_code_is_a_finding_only_once_its_device_link_was_missed() {
    for toolkit in Toolkit::matrix(&[Toolkit::Wheels13_0], Toolkit::WITH_NVCC) {
        let sb = Sandbox::on(toolkit);
        sb.nvcc("-arch=sm_80 -Xcompiler -fPIC -dc k.cu").silent();
        sb.command("ar", "rc libk.a k.o").silent();
        let files = &report(&sb, "k.o libk.a --gpu sm_80")["files"];
        let id = column(&files[0]["modules"], "id")[0];

        sb.command("g++", "-shared -s k.o -o missed.so").silent();
        let missed = sole_error(&sb, "missed.so --gpu sm_80", "not-device-linked");
        let fix = missed.says(&[id]).fix("not-device-linked");
        let cures = ["link with `cudrive ", "from `cudrive "]
            .map(|start| fix.after(start).split('`').next().unwrap());
        sb.cudrive(cures[0])
            .args(["k.o", "-o", "cured.so"])
            .silent();
        assert_eq!(
            column(&report(&sb, "cured.so --gpu sm_80")["gpus"], "verdict"),
            ["cubin"]
        );
        sole_error(&sb, "missed.so cured.so", "not-device-linked");

        sb.nvcc(&cures[1].replace("OBJECTS", "k.o"))
            .arg("-O2")
            .silent();
        sb.command(
            "g++",
            "-shared -s -Wl,--gc-sections k.o link.o -o linked.so",
        )
        .silent();
        sb.command("g++", "-shared link.o -o link.so").silent();
        for files in [
            "linked.so",
            "link.o",
            "missed.so link.so",
            "k.o libk.a link.o linked.so",
        ] {
            assert_eq!(
                column(&report(&sb, files)["files"][0]["modules"], "id"),
                [id]
            );
        }
        for file in ["k.o", "link.o", "missed.so", "linked.so"] {
            sb.device_code(file);
        }
    }
}

#[test]
fn units_with_one_id_collide() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    // nvcc's id does not depend on -D.
    sb.write("k.cu", KERNEL.replace("2.f", "FACTOR"));
    sb.nvcc("-arch=sm_80 -Xcompiler -fPIC -dc k.cu -DFACTOR=2 -o two.o")
        .silent();
    sb.nvcc("-arch=sm_80 -Xcompiler -fPIC -dc k.cu -DFACTOR=3 -o three.o")
        .silent();
    sb.script(
        "build",
        "set -e; ar rc both.a two.o three.o; ar rc two.a two.o; cp two.o copy.o
        mkdir staged merged; strip -S two.o -o staged/two.o; ld -r two.o -o merged/all.o
        g++ -shared -Wl,-z,muldefs two.o three.o -o both.so",
    );
    sb.command("./build", "").silent();

    for files in ["two.o three.o", "both.a", "two.a three.o", "two.o copy.o"] {
        sole_error(&sb, files, "module-id-collision").says(&["2 units", "_k_cu_"]);
    }
    let linked = sb
        .cudrive("inspect both.so --allow not-device-linked")
        .exits(1);
    linked.says(&["module-id-collision"]);
    report(&sb, "two.o two.a ./two.o staged merged");
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn lto_ir_awaits_its_link() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.nvcc("-gencode arch=compute_80,code=lto_80 -dc k.cu")
        .silent();
    let report = report(&sb, "k.o --gpu sm_80,sm_90");
    assert_eq!(column(&report["files"][0]["images"], "kind"), ["ltoir"]);
    assert_eq!(column(&report["gpus"], "verdict"), ["after-device-link"; 2]);

    sb.nvcc("-arch=sm_80 -dlto -dc k.cu").silent();
    let fix =
        sole_error(&sb, "k.o --gpu sm_75", "no-kernel-image").json()["findings"][0]["fix"].take();
    let flags = fix.as_str().unwrap().trim_start_matches("rebuild with ");
    let flags = flags.strip_suffix(" in place of -arch and -dlto").unwrap();
    sb.nvcc(&format!("{flags} -dc k.cu")).silent();
    super::report(&sb, "k.o --gpu sm_75,sm_80");
}

#[test]
fn lto_ir_beside_finished_code_serves_no_gpu() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.nvcc("-arch=sm_80 -cubin k.cu").silent();
    sb.nvcc("-arch=sm_80 -dlto -rdc=true -ltoir k.cu").silent();
    let images = "--image3=kind=elf,sm=80,file=k.cubin --image3=kind=nvvm,sm=80,file=k.ltoir";
    sb.command(
        sb.toolkit().program("fatbinary"),
        &format!("--create=k.fatbin {images}"),
    )
    .silent();
    assert_eq!(
        column(&report(&sb, "k.fatbin")["files"][0]["images"], "kind").len(),
        2
    );
    sole_error(&sb, "k.fatbin --gpu sm_90", "no-kernel-image");
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn cudrives_module_id_repeats_so_an_old_device_link_still_serves() {
    for front_end in ["nvidia", "clang"] {
        let mut sb = Sandbox::on(Toolkit::WheelsNewest);
        sb.set("CUDRIVE_FRONTEND", front_end)
            .set("CUDRIVE_CLANG", tool("clang++-22"));
        let compile = |flags: &str| {
            sb.cudrive(&format!("-arch=sm_80 -dc k.cu -o k.o {flags}"))
                .silent();
            report(&sb, "k.o")["files"][0]["modules"].take()
        };
        let modules = compile("");
        assert_eq!(column(&modules, "role"), ["relocatable"]);
        sb.cudrive("-arch=sm_80 -dlink k.o -o d.o").silent();
        assert_eq!(compile("--no-cache"), modules);

        let link = sb.command("g++", "k.o d.o main.cpp -o app -lcudart_static -L");
        link.arg(sb.toolkit().lib_dir()).silent();
        sb.device_code("app");
        let app = &report(&sb, "app --gpu sm_80")["files"][0];
        assert_eq!(column(&app["modules"], "id"), column(&modules, "id"));
        assert_eq!(column(&app["modules"], "role"), ["device-linked"]);
        assert_eq!(column(&app["gpus"], "verdict"), ["cubin"]);
    }
}

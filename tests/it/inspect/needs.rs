//! The CUDA libraries that a file needs.

use serde_json::json;

use super::{column, report, sole_error, write_wheel};
use crate::support::{Sandbox, Toolkit};

#[test]
fn each_member_shows_the_cuda_libraries_that_it_needs() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.nvcc("-arch=sm_80 -Xcompiler -fPIC -c k.cu").silent();
    sb.write("host.c", "int cudaFree(); int f() { return cudaFree(0); }");
    for line in [
        "k.o -l:libcudart.so.13 -o shared.so",
        "k.o -lcudart_static -o static.so",
        "-fPIC host.c -l:libcudart.so.13 -o host.so",
    ] {
        let link = sb.command("gcc", &format!("-shared {line} -L"));
        link.arg(sb.toolkit().lib_dir()).silent();
    }
    let contents = ["shared.so", "static.so", "host.so"].map(|name| (name, sb.read(name)));
    let members = contents.each_ref().map(|(name, bytes)| (*name, &bytes[..]));
    write_wheel(&sb, "k.whl", &members);

    let all = report(&sb, "k.whl k.o --gpu A100 --driver 580");
    let needs = all["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["needs"]);
    let runtime = ["libcudart.so.13"];
    assert_eq!(
        json!(Vec::from_iter(needs)),
        json!([runtime, [], runtime, []])
    );
    assert_eq!(all["findings"], json!([]));
    let summary = sb.cudrive("inspect k.whl k.o").ok();
    summary.says(&["libcudart.so.13  k.whl(shared.so) and 1 more"]);
    sb.cudrive("inspect shared.so")
        .ok()
        .says(&["  needs libcudart.so.13\n"]);

    assert_eq!(
        column(&report(&sb, "host.so")["files"], "path"),
        ["host.so"]
    );
    let line = "host.so --driver 570 --allow no-device-code";
    let output = sb.cudrive(&format!("inspect {line}")).exits(1);
    output.says(&["libcudart.so.13 needs driver 580"]);
    let driver = output.fix("driver-too-old");
    let driver = driver.after("use driver ").split(' ').next().unwrap();
    report(&sb, &format!("host.so --driver {driver}"));
    sole_error(&sb, "shared.so --driver 570", "driver-too-old");
}

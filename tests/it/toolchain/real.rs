//! The release table against the tools of real installs.

use serde_json::Value;

use super::{columns, selected};
use crate::support::{Sandbox, Toolkit};

/// A skeleton of the same version, whose tools cannot be run: what is said of it comes from the table.
fn by_table(sandbox: &Sandbox, version: &str) -> Value {
    for file in [
        "bin/ptxas",
        "include/cuda.h",
        "nvvm/libdevice/libdevice.10.bc",
    ] {
        sandbox.write(format!("skeleton/{file}"), "");
    }
    sandbox.write("skeleton/version.txt", format!("CUDA Version {version}\n"));
    selected(sandbox.cudrive("list --json --toolkit skeleton"))
}

#[test]
fn the_table_agrees_with_the_tools() {
    for toolkit in Toolkit::matrix(Toolkit::ALL, Toolkit::ALL) {
        let sandbox = Sandbox::on(toolkit);
        let asked = selected(sandbox.cudrive("list --json"));
        let version = asked["version"].as_str().unwrap();
        let ptxas = |line| sandbox.command(toolkit.program("ptxas"), line).run();
        ptxas("--version").says(&[&format!(", V{version}\n")]);
        assert_eq!(asked["has_nvcc"], Toolkit::WITH_NVCC.contains(&toolkit));
        assert_eq!(asked["mismatched"], serde_json::json!([]), "{toolkit}");

        let table = by_table(&sandbox, version);
        if table["ptx"].is_null() {
            // The newest wheels may be newer than the table, and the tools must then tell all.
            assert_eq!(toolkit, Toolkit::WheelsNewest);
            assert!(
                !asked["ptx"].is_null() && !asked["default_target"].is_null(),
                "{asked}"
            );
            continue;
        }
        let fields = ["/targets", "/ptx", "/host_limits", "/newest_standard"];
        assert_eq!(
            columns(std::slice::from_ref(&asked), &fields),
            columns(std::slice::from_ref(&table), &fields),
            "{toolkit}"
        );
        let default = table["default_target"].as_str().unwrap();
        ptxas("--help").says(&[&format!("Default value:  '{default}'")]);
    }
}

#[test]
fn every_component_of_a_real_install_is_found() {
    for toolkit in Toolkit::matrix(Toolkit::ALL, Toolkit::ALL) {
        let listed = selected(Sandbox::on(toolkit).cudrive("list --json"));
        let components = listed["components"].as_object().unwrap();
        let expected = if Toolkit::WITH_NVCC.contains(&toolkit) {
            "cccl cicc crt cudafe++ fatbinary headers libdevice link.stub nvcc nvlink ptxas runtime"
        } else {
            "cccl crt headers libdevice ptxas runtime"
        };
        let mut names: Vec<&str> = components.keys().map(String::as_str).collect();
        names.sort_unstable();
        assert_eq!(names.join(" "), expected, "{toolkit}");
        assert!(
            components
                .values()
                .all(|component| component["version"].is_string()),
            "{listed}"
        );
    }
}

#[test]
fn tools_tell_their_versions_where_no_package_does() {
    let sandbox = Sandbox::new();
    let tree = Toolkit::Wheels13_0.root().join("nvidia/cu13");
    sandbox.command("cp", "-rs").arg(tree).arg("mixed").silent();
    let newer = Toolkit::WheelsNewest
        .root()
        .join("nvidia/cu13/nvvm/bin/cicc");
    sandbox
        .command("ln", "-sf")
        .arg(newer)
        .arg("mixed/nvvm/bin/cicc")
        .silent();
    let listed = selected(sandbox.cudrive("list --json --toolkit mixed"));
    assert_eq!(
        columns(&[listed], &["/version", "/version_source", "/mismatched"]),
        "13.0.88 | ptxas | [\"cicc\"]\n"
    );
}

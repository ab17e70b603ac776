//! `install --from conda`.

use serde_json::{Map, Value, json};

use super::index::{conda_client, online};
use super::selected;
use crate::support::{KERNEL, Sandbox};

const NVCC_FILES: &str = "bin/nvcc bin/ptxas nvvm/libdevice/libdevice.10.bc";

/// Makes a directory stand for conda-forge, with a skeleton CUDA 12.4 whose compiler has these files.
fn publish_channel(sandbox: &Sandbox, nvcc_files: &str) {
    let mut records = Map::new();
    for (name, version, depends, files) in [
        ("cuda-version", "12.4", "", ""),
        ("cuda-nvcc-tools", "12.4.131", "cuda-version", nvcc_files),
        ("cuda-nvcc-impl", "12.4.131", "cuda-nvcc-tools", ""),
        (
            "cuda-cudart-dev",
            "12.4.127",
            "",
            "targets/x86_64-linux/include/cuda_runtime.h",
        ),
        ("cuda-cudart-static", "12.4.127", "", ""),
        ("cuda-cccl", "12.4.127", "", ""),
        ("libcudnn-dev", "9.10.1", "", "include/cudnn.h"),
    ] {
        let mut record = json!({
            "name": name, "version": version, "build": "0", "build_number": 0, "subdir": "noarch",
            "depends": Vec::from_iter(depends.split_whitespace()),
        });
        sandbox.write(format!("{name}/info/index.json"), record.to_string());
        sandbox.write(format!("{name}/info/files"), files.replace(' ', "\n"));
        for file in files.split_whitespace() {
            sandbox.write(format!("{name}/{file}"), "");
        }
        let file = format!("{name}-{version}-0.tar.bz2");
        let path = sandbox.write(format!("channels/conda-forge/noarch/{file}"), "");
        let pack = format!(r#"tar -cjf "$0" -C {name} info {files} && sha256sum "$0""#);
        record["sha256"] =
            sandbox.command("sh", "-c").arg(pack).arg(&path).ok().stdout[..64].into();
        record["size"] = path.metadata().unwrap().len().into();
        records.insert(file, record);
    }
    for (subdir, packages) in [("noarch", Value::from(records)), ("linux-64", json!({}))] {
        let index = json!({"info": {"subdir": subdir}, "packages": packages});
        sandbox.write(
            format!("channels/conda-forge/{subdir}/repodata.json"),
            index.to_string(),
        );
    }
}

#[test]
fn a_conda_install_is_selected_locked_and_held_to_its_hashes() {
    let mut sandbox = Sandbox::new();
    sandbox
        .cudrive("install 12.4 --from conda")
        .exits(2)
        .says(&["needs micromamba"]);
    conda_client(&sandbox);
    publish_channel(&sandbox, NVCC_FILES);
    let channels = format!("file://{}", sandbox.path("channels").display());
    let mirror = format!("mirrored_channels:\n  conda-forge: ['{channels}/conda-forge']");
    let settings = sandbox.write("condarc", format!("channel_alias: {channels}\n{mirror}\n"));
    sandbox.prepend_path("bin").set("CONDARC", settings);
    sandbox
        .cudrive("install 11.8 --from conda")
        .exits(2)
        .says(&["starts with CUDA 12"]);

    sandbox
        .cudrive("install --from conda")
        .ok()
        .says(&["Installed CUDA 12.4.131"]);
    sandbox.cudrive("install --with cudnn --lock").ok();
    let toolkit = selected(sandbox.cudrive("list --json"));
    assert_eq!(
        (&toolkit["layout"], &toolkit["has_nvcc"]),
        (&json!("conda"), &json!(true))
    );
    let root = std::path::Path::new(toolkit["root"].as_str().unwrap());
    assert!(root.join("targets/x86_64-linux/include/cudnn.h").is_file());

    // A prefix that is not cudrive's is added to by its own client.
    let own = sandbox.copy(
        sandbox.root().join("data/cudrive/toolkits/12.4-conda"),
        "own",
    );
    let check = format!(
        "cudrive check --no-probe --with cudnn --allow lock-unmet --toolkit={}",
        own.display()
    );
    let fix =
        sandbox.paste(&format!("{check} --json")).exits(1).json()["findings"][0]["fix"].clone();
    sandbox
        .paste(&format!("{}\n{check}", fix.as_str().unwrap()))
        .ok();

    publish_channel(&sandbox, &format!("{NVCC_FILES} bin/other"));
    let elsewhere = sandbox.root().join("second");
    let install = sandbox
        .cudrive("install")
        .env("XDG_DATA_HOME", &elsewhere)
        .env("HOME", &elsewhere);
    install
        .exits(2)
        .says(&["does not have the hash that cudrive.lock pins"]);
}

#[test]
#[ignore = "downloads a toolkit; `scripts/test --full` runs it"]
fn conda_forge_gives_cuda_12_a_real_nvcc_and_the_cure_for_a_missing_header_works() {
    let sandbox = online();
    conda_client(&sandbox);
    sandbox
        .cudrive("install 12.6 --from conda --with nccl --lock")
        .ok();
    let headers = "#include <cuda_profiler_api.h>\n#include <nccl.h>";
    let main = "int main() { int v; return ncclGetVersion(&v); }";
    sandbox.write("app.cu", format!("{headers}\n{KERNEL}{main}\n"));
    let build = "cudrive --frontend=nvidia -arch=sm_80 app.cu -lnccl -o app";
    let fix = sandbox.paste(build).exits(1).fix("component-missing");
    sandbox.paste(&format!("{}\n{build}", fix.line())).ok();
}

//! Which driver and runtime `doctor` says will load, against what the real loader does.

use super::*;

/// The directory of the kernel module's own library.
const OWN: &str = "../system/usr/lib";

/// A machine with CUDA 12.2, a kernel module, and `./app`, which exits with the number of the
/// library that it gets. The module's own library is in [`OWN`] and has the number 0.
fn machine(module: &str, model: &str) -> Sandbox {
    let sandbox = on_era("12.2");
    load_module(&sandbox, module, model);
    sandbox.write("lib.c", "int number(void) { return NUMBER; }");
    sandbox.write("app.c", "int number(void); int main() { return number(); }");
    library(&sandbox, OWN, module, 0);
    let own = sandbox.path(OWN);
    gcc(&sandbox, &format!("app.c {OWN}/libcuda.so.1 -o app"))
        // The real loader knows nothing of the search root, so this stands in for its cache.
        .arg(format!("-Wl,--enable-new-dtags,-rpath,{}", own.display()))
        .silent();
    sandbox
}

fn gcc<'a>(sandbox: &'a Sandbox, line: &str) -> Cmd<'a> {
    sandbox
        .command(tool("gcc"), line)
        .env("PATH", "/usr/bin:/bin")
}

/// Builds `dir/libcuda.so.VERSION`, and links `libcuda.so.1` to it.
fn library(sandbox: &Sandbox, dir: &str, version: &str, number: u8) -> PathBuf {
    let name = format!("libcuda.so.{version}");
    link(sandbox, &name, format!("{dir}/libcuda.so.1"));
    build_library(sandbox, &format!("{dir}/{name}"), number)
}

fn build_library(sandbox: &Sandbox, name: &str, number: u8) -> PathBuf {
    let file = sandbox.write(name, "");
    let flags = "-shared -nostdlib -Wl,-soname,libcuda.so.1 lib.c";
    let build = gcc(sandbox, &format!("{flags} -DNUMBER={number} -o"));
    build.arg(&file).silent();
    file
}

/// A stub as in the toolkit, with the link that people add to start programs without a driver.
fn stub(sandbox: &Sandbox, dir: &str) {
    build_library(sandbox, &format!("{dir}/libcuda.so"), 34);
    link(sandbox, "libcuda.so", format!("{dir}/libcuda.so.1"));
}

fn doctor(sandbox: &Sandbox) -> Output {
    sandbox.cudrive("doctor --json").run()
}

/// The path of the driver's library, as `doctor` gives it.
fn taken(sandbox: &Sandbox) -> Option<PathBuf> {
    let library = &doctor(sandbox).json()["driver"]["library"];
    library["path"].as_str().map(PathBuf::from)
}

/// The path of the driver's library in the output of the loader's `--list`.
fn listed(output: &Output) -> Option<PathBuf> {
    let line = output.stdout.lines().find(|it| it.contains("libcuda"))?;
    let path = line.rsplit("=> ").next()?.rsplit_once(" (")?.0;
    Some(path.trim().into())
}

/// The system's own loader.
fn real_loader() -> PathBuf {
    let maps = fs_err::read_to_string("/proc/self/maps").unwrap();
    let mut words = maps.split_whitespace();
    words.find(|word| word.contains("/ld-")).unwrap().into()
}

#[test]
fn the_variables_are_read_as_the_loader_reads_them() {
    let mut sandbox = machine("535.54.03", "Tesla T4");
    let good = fs_err::read(library(&sandbox, "a b", "535.1", 1)).unwrap();
    library(&sandbox, ".", "535.2", 2);
    sandbox.write("libcuda-renamed.so", &good);
    // The bytes of the ELF header that give the class and the processor.
    for (dir, offset, value) in [("class", 4, 1), ("processor", 18, 21)] {
        let mut foreign = good.clone();
        foreign[offset] = value;
        sandbox.write(format!("{dir}/libcuda.so.1"), foreign);
    }
    link(&sandbox, "gone", "dangling/libcuda.so.1");
    for (path, preload) in [
        ("", ""),
        ("absent:dangling:class:processor:a b:.", ""),
        ("class;a b/", ""),
        ("absent::a b", ""),
        ("class:", ""),
        (".", "libm.so.6 ./libcuda-renamed.so"),
        ("a b:.", "libm.so.6:libcuda.so.535.2"),
    ] {
        sandbox
            .set("LD_LIBRARY_PATH", path)
            .set("LD_PRELOAD", preload);
        let real = listed(&sandbox.command(real_loader(), "--list ./app").ok());
        let real = sandbox.path(real.unwrap()).canonicalize().unwrap();
        let said = taken(&sandbox).unwrap().canonicalize().unwrap();
        assert_eq!(said, real, "{path} {preload}");
    }
}

#[test]
fn the_cache_and_the_default_directories_are_read_as_the_loader_reads_them() {
    let sandbox = machine("535.54.03", "Tesla T4");
    let system = sandbox.root().join("system");
    (sandbox.command(tool("cp"), "").arg(real_loader()))
        .arg("../system/ld.so")
        .silent();
    let link = format!("-shared -nostdlib app.c -Wl,--no-as-needed {OWN}/libcuda.so.1");
    gcc(&sandbox, &link)
        .args(["-o", "../system/app.so"])
        .silent();
    let as_root = |script: &str| {
        sandbox
            .with_mounts(script)
            .env("PATH", "/usr/sbin:/sbin:/usr/bin:/bin")
    };
    let ldconfig = |flags: &str| as_root(&format!("ldconfig -X -r ../system {flags}")).ok();
    let agrees_on = |dir: Option<&str>| {
        let expected = dir.map(|dir| Path::new(dir).join("libcuda.so.1"));
        let real = listed(&as_root("chroot ../system /ld.so --list /app.so").run());
        assert_eq!(real, expected);
        let inside = |path: PathBuf| system.join(path.strip_prefix("/").unwrap());
        assert_eq!(taken(&sandbox), expected.map(inside));
    };

    sandbox.write(
        "../system/etc/ld.so.conf",
        "include /etc/ld.so.conf.d/*.conf\n",
    );
    ldconfig("");
    library(&sandbox, "../system/opt/compat", "525.60.13", 1);
    library(&sandbox, "../system/opt/later", "530.30.02", 2);
    sandbox.write(
        "../system/etc/ld.so.conf.d/a.conf",
        "# CUDA\n\n/opt/compat/ # old\n",
    );
    sandbox.write("../system/etc/ld.so.conf.d/b.conf", "/opt/later\n");
    agrees_on(Some("/usr/lib"));
    for format in ["", "-c compat"] {
        ldconfig(format);
        agrees_on(Some("/opt/compat"));
    }
    let output = doctor(&sandbox);
    assert_eq!(verdicts(&output), ["error hidden-driver"]);
    output.says(&["a.conf", "525.60.13", "error 803"]);
    let cure = output.fix("hidden-driver").line().to_owned();
    sandbox
        .paste(&format!("{cure}; ./app; cudrive doctor"))
        .ok();

    // A stale entry of the cache leads to the default directories, not to the next entry.
    fs_err::remove_dir_all(system.join("opt/compat")).unwrap();
    agrees_on(Some("/usr/lib"));

    fs_err::remove_dir_all(system.join("opt/later")).unwrap();
    fs_err::rename(system.join("usr/lib"), system.join("opt/later")).unwrap();
    agrees_on(None);
    doctor(&sandbox)
        .fix("hidden-driver")
        .starting_at("run `ldconfig`");
    ldconfig("");
    agrees_on(Some("/opt/later"));
    assert_eq!(verdicts(&doctor(&sandbox)), [""; 0]);
}

#[test]
fn whatever_hides_the_driver_is_named_and_the_cure_uncovers_it() {
    let sandbox = machine("535.54.03", "NVIDIA GeForce RTX 4090");
    stub(&sandbox, "my stubs");
    stub(&sandbox, "copy");
    library(&sandbox, "old/compat", "470.42.01", 1);
    library(&sandbox, "cuda-compat", "580.65.06", 2);
    library(&sandbox, "other", "550.54.14", 3);
    sandbox.write("empty/libcuda.so.1", "");
    for (variable, value, status, reason) in [
        ("LD_LIBRARY_PATH", "/kept:my stubs:old/compat", 34, "stub"),
        ("LD_PRELOAD", "copy/libcuda.so", 34, "stub"),
        ("LD_LIBRARY_PATH", "old/compat", 1, "error 803"),
        ("LD_LIBRARY_PATH", "cuda-compat", 2, "error 804"),
        ("LD_LIBRARY_PATH", "other", 3, "of driver 550.54.14"),
        ("LD_LIBRARY_PATH", "empty", 127, "empty"),
    ] {
        sandbox
            .command("./app", "")
            .env(variable, value)
            .exits(status);
        let output = sandbox
            .cudrive("doctor --json")
            .env(variable, value)
            .exits(1);
        assert_eq!(verdicts(&output), ["error hidden-driver"], "{value}");
        output.says(&[variable, reason, "usr/lib/libcuda.so.1"]);
        let cure = output.fix("hidden-driver").line().to_owned();
        assert_eq!(cure.contains("/kept"), value.contains("/kept"));
        let cured = sandbox.paste(&format!("{cure}; ./app; cudrive doctor"));
        cured.env(variable, value).ok();
    }
}

#[test]
fn a_stub_is_no_fault_where_there_is_no_driver() {
    let mut sandbox = on_era("12.2");
    sandbox.write("lib.c", "");
    stub(&sandbox, "stubs");
    sandbox.set("LD_LIBRARY_PATH", "stubs");
    assert_eq!(verdicts(&doctor(&sandbox)), ["note no-driver"]);

    // A distribution's toolkit package brings the driver's library to machines with no GPU.
    library(&sandbox, OWN, "535.54.03", 0);
    assert_eq!(verdicts(&doctor(&sandbox)), [""; 0]);
}

#[test]
fn a_container_that_has_only_a_compat_package_has_none_of_its_hosts_gpus() {
    let mut sandbox = on_era("12.2");
    load_module(&sandbox, "580.65.06", "Tesla T4");
    sandbox.write("lib.c", "");
    library(&sandbox, "cuda-12.2/compat", "535.54.03", 0);
    sandbox.set("LD_LIBRARY_PATH", "cuda-12.2/compat");
    assert_eq!(verdicts(&doctor(&sandbox)), ["note no-driver"]);
}

#[test]
fn a_forward_compatibility_library_is_offered_and_counts_once_the_loader_takes_it() {
    let sandbox = machine("470.42.01", "Tesla T4");
    library(
        &sandbox,
        "../system/usr/local/cuda-12.2/compat",
        "535.54.03",
        7,
    );
    let output = doctor(&sandbox);
    assert_eq!(verdicts(&output), ["error driver-too-old"]);
    let cure = output.fix("driver-too-old").line().to_owned();
    let cured = sandbox.paste(&format!("{cure}; cudrive doctor --deny warnings; ./app"));
    cured.exits(7).says(&["No problems found"]);

    // An image has no cache before its container starts.
    let listing = "/usr/local/cuda-12.2/compat\r\n";
    sandbox.write("../system/etc/ld.so.conf.d/00-compat.conf", listing);
    let output = doctor(&sandbox);
    assert_eq!(verdicts(&output), [""; 0]);
    assert_eq!(output.json()["driver"]["is_forward_compatible"], true);
}

#[test]
fn an_older_runtime_in_front_of_the_toolkits_is_named_and_the_cure_works() {
    let mut sandbox = Sandbox::on(Toolkit::Conda12_9);
    let (own, old) = (sandbox.toolkit().lib_dir(), Toolkit::Conda12_0.lib_dir());
    let newer = "int cudaGetDriverEntryPointByVersion();\nvoid *volatile newer = cudaGetDriverEntryPointByVersion;";
    sandbox.write("app.c", format!("{newer}\nint main() {{}}\n"));
    let build = gcc(&sandbox, "app.c -o app -lcudart -L");
    build.arg(&own).silent();
    for (dir, from) in [("old", &old), ("own", &own)] {
        let name = "libcudart.so.12";
        link(&sandbox, from.join(name), Path::new(dir).join(name));
    }
    sandbox.set("LD_LIBRARY_PATH", "old:own");
    sandbox.command("./app", "").exits(127);
    let output = doctor(&sandbox);
    output.says(&["old/libcudart.so.12 (from LD_LIBRARY_PATH)"]);
    let cure = output.fix("hidden-library").line().to_owned();
    let cured = sandbox
        .paste(&format!("{cure}; ./app; cudrive doctor"))
        .ok();
    assert!(!cured.stdout.contains("hidden-library"), "{cured:?}");
}

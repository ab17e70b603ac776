//! The shared cache, on real servers: what one machine has compiled serves another.

use super::checkouts::{CHECKOUTS, checkouts, line};
use super::*;
use crate::remote::servers::{CacheServer, Casd, Minio, Nginx, Port};
use crate::support::matrix;

/// Goes on as another user, with an empty cache and a view of their own.
fn become_machine(sandbox: &mut Sandbox, name: &str) {
    for variable in ["HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"] {
        sandbox.set(variable, sandbox.root().join(name).join(variable));
    }
}

/// A compile's effect and its statistics.
fn counted(sandbox: &Sandbox, directory: &str, line: &str) -> (Effect, serde_json::Value) {
    let command = sandbox.cudrive(line).cwd(directory);
    (effect(command, &sandbox.path(directory)), stats(sandbox))
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Grpc,
    Http,
    S3,
}

impl Kind {
    fn start(self) -> Box<dyn CacheServer> {
        match self {
            Self::Grpc => Box::new(Casd::with_options(&[])),
            Self::Http => Box::new(Nginx::start()),
            Self::S3 => Box::new(Minio::start()),
        }
    }
}

#[test]
fn a_new_machine_hits_every_step_and_gets_the_uncached_result() {
    const CLANG: &str = "--frontend=clang";
    let all = [
        (Kind::Grpc, ""),
        (Kind::Http, CLANG),
        (Kind::S3, ""),
        (Kind::Http, "-lineinfo -gencode arch=compute_90,code=sm_90"),
        (Kind::Grpc, "-dc --frontend=clang"),
    ];
    for (kind, flags) in matrix(&all[..2], &all) {
        let (server, mut sandbox) = (kind.start(), project());
        server.serve(&mut sandbox);
        sandbox.set("CUDRIVE_CLANG", "clang++-22");
        checkouts(&sandbox, "const char *place() { return __FILE__; }\n");
        let [(_, filled), (effect, used)] = CHECKOUTS.map(|checkout| {
            become_machine(&mut sandbox, checkout);
            sandbox.set("CUDRIVE_BASE_DIR", sandbox.path(checkout));
            let flags = format!("-MD -MF out.d -Xcompiler -Wall {flags}");
            counted(&sandbox, checkout, &line(&sandbox, checkout, &flags))
        });
        assert_eq!(filled["shared_hits"], 0, "{kind:?} {flags}");
        assert!(filled["sent_bytes"].as_u64() > used["received_bytes"].as_u64());
        assert_eq!(used["full_hits"], 1, "{kind:?} {flags}: {used}");
        assert_eq!(used["shared_hits"], used["hits"]);
        assert!(effect.messages.contains(" x/src/k.cu:4"));

        let flags = format!("-MD -MF out.d -Xcompiler -Wall {flags} --no-cache");
        let line = line(&sandbox, CHECKOUTS[1], &flags);
        assert_same(&effect, &counted(&sandbox, CHECKOUTS[1], &line).0, &line);
    }
}

#[test]
fn a_shared_hit_becomes_a_local_one_and_outlives_the_server() {
    let (server, mut sandbox) = (Nginx::start(), project());
    server.serve(&mut sandbox);
    let line = "-arch=sm_80 -c k.cu -o out";
    cached(&sandbox, line);
    become_machine(&mut sandbox, "second");
    let explained = sandbox.cudrive(line).arg("--explain").ok().stderr;
    let is_shared = |it: &str| it.contains("cicc k.cu") && it.contains("hit in the shared cache");
    assert!(explained.lines().any(is_shared), "{explained}");
    let table = sandbox.cudrive("cache stats --zero").ok().stdout;
    assert!(
        table.contains("  shared") && table.contains("received"),
        "{table}"
    );

    let (_, again) = counted(&sandbox, ".", line);
    let used = ["full_hits", "shared_hits", "sent_bytes", "received_bytes"];
    assert_eq!(used.map(|field| again[field].clone()), [1, 0, 0, 0]);

    // ptxas needs the PTX, which was never downloaded.
    sandbox.unset("CUDRIVE_REMOTE_CACHE");
    let tuned = checked(&sandbox, &format!("{line} -Xptxas -O1"));
    assert!(tuned.ran.iter().any(|kind| kind == "ptxas"));
}

/// A project whose one step depends on a header, with a server.
fn with_header(server: &dyn CacheServer) -> Sandbox {
    let mut sandbox = project();
    server.serve(&mut sandbox);
    sandbox.write("a.cpp", "#include \"a.h\"\nint value() { return VALUE; }\n");
    sandbox.write("a.h", "#define VALUE 1\n");
    sandbox
}

#[test]
fn each_state_of_a_header_keeps_its_result() {
    let server = Minio::start();
    let mut sandbox = with_header(&server);
    let rounds = [(1, "new"), (2, "file-changed"), (1, ""), (2, "")];
    for (machine, (value, reason)) in rounds.into_iter().enumerate() {
        become_machine(&mut sandbox, &machine.to_string());
        sandbox.write("a.h", format!("#define VALUE {value}\n"));
        assert_eq!(checked(&sandbox, HOST).reasons, reason, "{machine}");
    }
}

#[test]
fn a_reader_writes_nothing() {
    let server = Nginx::start();
    let mut sandbox = with_header(&server);
    cached(sandbox.set("CUDRIVE_REMOTE_READ_ONLY", "1"), HOST);
    assert!(!server.store().exists());
    become_machine(sandbox.unset("CUDRIVE_REMOTE_READ_ONLY"), "writer");
    assert_eq!(cached(&sandbox, HOST).reasons, "new");
    become_machine(sandbox.set("CUDRIVE_REMOTE_READ_ONLY", "1"), "reader");
    assert_eq!(cached(&sandbox, HOST).reasons, "");
}

#[test]
fn a_writer_replaces_what_the_server_has_lost_or_damaged() {
    let server = Nginx::start();
    let mut sandbox = with_header(&server);
    let sound = cached(&sandbox, HOST).effect.output;
    let remove: fn(&Path) = |file| fs_err::remove_file(file).unwrap();
    let damage: fn(&Path) = |file| fs_err::write(file, "\0damaged").unwrap();
    let faults = [("cas", remove), ("cas", damage), ("ac", damage)];
    for (round, (directory, harm)) in faults.into_iter().enumerate() {
        let directory = server.store().join(directory);
        (sandbox.files(&directory).iter()).for_each(|file| harm(&directory.join(file)));
        for (machine, ran) in [("finder", 1), ("next", 0)] {
            become_machine(&mut sandbox, &format!("{machine} {round}"));
            let compiled = cached(&sandbox, HOST);
            assert_eq!(compiled.ran.len(), ran, "{machine} {round}");
            assert!(compiled.effect.output == sound);
        }
    }
}

#[test]
fn a_trial_compile_of_cmakes_leaves_the_warning_to_the_build() {
    let (dead, mut sandbox) = (Port::reserve(), project());
    sandbox.set("CUDRIVE_REMOTE_CACHE", format!("http://{}", dead.address()));
    let trial = "CMakeFiles/CMakeScratch/TryCompile-1";
    sandbox.write(format!("{trial}/a.cpp"), "");
    sandbox.cudrive(HOST).cwd(trial).silent();
    let warning = sandbox.cudrive(HOST).ok().stderr;
    assert!(warning.contains("could not be reached"), "{warning}");
}

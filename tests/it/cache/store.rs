//! The store under damage, pressure and contention, and the `cache` subcommand.

use std::os::unix::fs::MetadataExt;

use super::*;

/// A source whose object is about 40 KiB that do not compress.
fn bulky(number: u32) -> String {
    let mut bytes = vec![0; 40_000];
    blake3::Hasher::new()
        .update(&number.to_le_bytes())
        .finalize_xof()
        .fill(&mut bytes);
    let escaped: String = bytes.iter().map(|byte| format!("\\{byte:o}")).collect();
    format!("char bulk[] = \"{escaped}\";\n")
}

fn size(sandbox: &Sandbox) -> u64 {
    stats(sandbox)["size"].as_u64().unwrap()
}

#[test]
fn any_file_may_be_damaged_or_gone() {
    let sandbox = project();
    let line = &format!("{HOST} -MD");
    let sound = warm(&sandbox, line).effect;
    let damages: [fn(&Path, &[u8]); 3] = [
        |path, bytes| fs_err::write(path, &bytes[..bytes.len() / 2]).unwrap(),
        |path, bytes| fs_err::write(path, bytes.iter().rev().copied().collect::<Vec<_>>()).unwrap(),
        |path, _| fs_err::remove_file(path).unwrap(),
    ];
    let mut reasons = std::collections::BTreeSet::new();
    for (path, bytes) in cache_files(&sandbox, "") {
        for damage in damages {
            fs_err::write(&path, &bytes).unwrap();
            damage(&path, &bytes);
            let compiled = cached(&sandbox, line);
            assert_same(&compiled.effect, &sound, &path.display().to_string());
            reasons.insert(compiled.reasons);
        }
    }
    assert_eq!(Vec::from_iter(reasons), ["", "damaged", "evicted", "new"]);
    assert_eq!(cached(&sandbox, line).reasons, "");
}

/// Every step is a hit at first, and each one's files prove damaged when the next needs them.
#[test]
fn damage_found_late_runs_the_whole_chain_again() {
    let sandbox = project();
    let line = "-g -c k.cu -o out";
    let sound = warm(&sandbox, line).effect;
    let is_content = |path: &&PathBuf| path.extension() == Some("zst".as_ref());
    for path in cache_files(&sandbox, "store").keys().filter(is_content) {
        fs_err::write(path, "junk").unwrap();
    }
    let healed = cached(&sandbox, line);
    assert_eq!(healed.reasons, "damaged");
    assert_same(&healed.effect, &sound, line);
    assert_eq!(cached(&sandbox, line).reasons, "");
}

#[test]
fn the_size_limit_holds_and_what_is_used_stays() {
    let mut sandbox = project();
    sandbox.set("CUDRIVE_CACHE_SIZE", "400K");
    for number in 0..16 {
        sandbox.write("b.cpp", bulky(number));
        sandbox.cudrive("-c b.cpp").silent();
        assert!(size(&sandbox) <= 400 << 10);
        assert_eq!(
            cached(&sandbox, HOST).reasons,
            if number == 0 { "new" } else { "" }
        );
    }
    sandbox.write("b.cpp", bulky(0));
    assert_ne!(cached(&sandbox, "-c b.cpp").reasons, "");
}

#[test]
fn sixteen_compiles_race_on_a_store_that_is_too_small() {
    let mut sandbox = project();
    let expected: Vec<_> = (0..4)
        .map(|number| {
            sandbox.write(format!("s{number}.cpp"), bulky(number));
            sandbox
                .cudrive(&format!("--no-cache -c s{number}.cpp -o out"))
                .silent();
            sandbox.read("out")
        })
        .collect();
    sandbox.set("CUDRIVE_CACHE_SIZE", "200K");
    let sandbox = &sandbox;
    std::thread::scope(|scope| {
        for racer in 0..16 {
            let expected = &expected;
            scope.spawn(move || {
                for number in [racer % 4, (racer + 1) % 4, racer % 4] {
                    sandbox
                        .cudrive(&format!("-c s{number}.cpp -o {racer}.o"))
                        .silent();
                    assert!(sandbox.read(format!("{racer}.o")) == expected[number]);
                }
            });
        }
    });
    let stats = stats(sandbox);
    assert_eq!(stats["compiles"], 48);
    assert!(stats["size"].as_u64().unwrap() <= 200 << 10, "{stats}");
}

#[test]
fn the_answers_that_a_hit_remembers_count_towards_the_size() {
    let mut sandbox = project();
    warm(&sandbox, HOST);
    std::fs::remove_dir_all(sandbox.path("../cache/cudrive/probes")).unwrap();
    // The cache is exactly full, and its ledger says so.
    let limit = size(&sandbox);
    let ledger = format!("{{\"size\":{limit}}}");
    sandbox.write("../cache/cudrive/ledger.json", ledger);
    sandbox.set("CUDRIVE_CACHE_SIZE", format!("{}K", limit >> 10));
    sandbox.cudrive(HOST).silent();
    let stats = stats(&sandbox);
    assert_eq!(stats["full_hits"], 1);
    assert!(stats["size"].as_u64().unwrap() <= limit, "{stats}");
}

#[test]
fn a_full_disk_is_a_miss() {
    let mut sandbox = project();
    sandbox.write("a.cpp", bulky(0));
    sandbox.cudrive("--no-cache -c a.cpp -o expected").silent();
    sandbox.set("CUDRIVE_CACHE_DIR", "small");
    for room in ["4k", "48k"] {
        let compile = format!("\"$0\" {HOST}; cmp out expected");
        let script = format!(
            "mkdir -p small; mount -t tmpfs -o size={room} small small; {compile}; {compile}; \"$0\" {HOST} --explain 2>&1"
        );
        let output = sandbox.with_mounts(&script).ok();
        assert_eq!(output.says(&["uncached (unwritable)"]).stderr, "");
    }
}

#[test]
fn a_read_only_cache_is_read() {
    let sandbox = project();
    warm(&sandbox, HOST);
    let script = format!(
        "mount --bind -o ro ../cache ../cache; \"$0\" {HOST} --explain 2>&1; \
         \"$0\" -c main.cpp --explain 2>&1; \"$0\" cache stats"
    );
    let output = sandbox.with_mounts(&script).ok();
    assert_eq!(
        output
            .says(&[", hit\n", "uncached (unwritable)", "compiles"])
            .stderr,
        ""
    );
}

#[test]
fn a_cache_that_cannot_be_made_is_no_error() {
    let sandbox = project();
    sandbox
        .cudrive(HOST)
        .env("CUDRIVE_CACHE_DIR", "a.cpp/cache")
        .silent();
}

#[test]
fn when_it_is_off_nothing_is_read_or_written() {
    let sandbox = project();
    sandbox.cudrive(HOST).arg("--no-cache").silent();
    sandbox.cudrive(HOST).env("CUDRIVE_CACHE", "off").silent();
    assert!(!cache_dir(&sandbox).exists());
}

#[test]
fn stats_say_why_and_clear_removes_only_the_caches_files() {
    let sandbox = project();
    for text in ["", "", "int i;", "auto t = __TIME__;"] {
        sandbox.write("a.cpp", text);
        sandbox.cudrive(HOST).silent();
    }
    let table = sandbox.cudrive("cache stats").ok().stdout;
    insta::assert_snapshot!(table.split_once("\n\n").unwrap().1, @r"
    compiles          4
      full hits       1
    step hits         1
    step misses       2
      new             2  no result for this input and these flags
    steps not cached  1
      clock           1  the text uses __TIME__, __DATE__ or __TIMESTAMP__
    ");
    assert_eq!(
        (
            stats(&sandbox)["schema"].as_u64(),
            stats(&sandbox)["compiles"].as_u64()
        ),
        (Some(1), Some(0))
    );
    let is_private = |path: &Path| path.metadata().unwrap().mode() & 0o077 == 0;
    assert!(
        cache_files(&sandbox, "")
            .keys()
            .all(|file| is_private(file) && is_private(file.parent().unwrap()))
    );

    let foreign = sandbox.write("../cache/cudrive/notes.txt", "mine");
    sandbox.cudrive("cache clear").ok().says(&["removed"]);
    assert!(foreign.exists() && cache_files(&sandbox, "probes").is_empty());
    assert_eq!(size(&sandbox), 0);
    assert_eq!(cached(&sandbox, "-c main.cpp -o out").reasons, "new");
}

//! What a compile says of its choices before it starts.

use std::io::ErrorKind;
use std::path::PathBuf;

use crate::frontend::Compilation;
use crate::toolchain::HostOrigin;

/// The notes on a replaced toolkit or host compiler and, under `--explain`, each choice with its origin.
pub fn choices(compilation: &Compilation) -> String {
    let (toolchain, settings) = (compilation.toolchain, compilation.machine.settings);
    let lock_note = compilation.machine.lock_note(&toolchain.toolkit);
    let notes = lock_note.iter().chain(&toolchain.note);
    let mut lines = Vec::from_iter(notes.map(|note| format!("note: {note}")));
    let is_closed = |dir: &&PathBuf| {
        let error = std::fs::read_dir(dir.join("store")).err();
        settings.cache && error.is_some_and(|error| error.kind() == ErrorKind::PermissionDenied)
    };
    lines.extend(settings.cache_dir.iter().filter(is_closed).map(|dir| {
        format!(
            "note: the cache in {} is another user's, and is not used; set CUDRIVE_CACHE_DIR",
            dir.display()
        )
    }));
    if settings.explain {
        let toolkit = &toolchain.toolkit;
        let front_end_origin = match &settings.front_end {
            Some(setting) => format!("from {}", setting.origin),
            None if toolkit.has_nvcc() => "the toolkit has nvcc".into(),
            None => "the toolkit has no nvcc".into(),
        };
        let host_origin = match toolchain.host.origin {
            HostOrigin::Option => "from -ccbin",
            HostOrigin::Variable => "from NVCC_CCBIN",
            HostOrigin::Default => "the default",
            HostOrigin::Substitute => "in place of the default",
        };
        lines.push(format!(
            "toolkit: {toolkit}; version from {}",
            toolkit.version_source
        ));
        lines.push(format!("view: {}", compilation.view.root.display()));
        lines.push(format!(
            "front end: {} ({front_end_origin})",
            toolchain.front_end()
        ));
        lines.extend(toolchain.clang().map(|clang| match &settings.clang {
            Some(setting) => format!("clang: {clang} (from {})", setting.origin),
            None => format!("clang: {clang} (the newest on PATH)"),
        }));
        lines.push(format!("host compiler: {} ({host_origin})", toolchain.host));
        lines.extend(settings.base_dir.iter().flat_map(|base_dir| {
            let (cwd, origin) = (&compilation.machine.env.cwd, &base_dir.origin);
            let sources = compilation
                .request
                .inputs()
                .filter(|it| it.kind.is_source());
            sources.map(move |source| {
                let dir = base_dir.value.of(&cwd.join(source.path));
                let dir = dir.map_or("none was found".into(), |dir| dir.display().to_string());
                format!(
                    "base directory of {}: {dir} (from {origin})",
                    source.path.display()
                )
            })
        }));
        lines.extend(
            toolchain
                .quirks
                .iter()
                .map(|quirk| format!("quirk {}: {}", quirk.id, quirk.summary)),
        );
    }
    lines
        .iter()
        .map(|line| format!("cudrive: {line}\n"))
        .collect()
}

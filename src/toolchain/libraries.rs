//! Which optional libraries a toolkit has, and how it gets more.

use super::{InstallName, Machine, Toolkit};
use crate::config::{Lock, PackageSource};
use crate::cuda::Library;

impl Toolkit {
    /// The first file of `library` that the toolkit lacks.
    pub fn missing_file_of(&self, machine: &Machine, library: &Library) -> Option<&'static str> {
        let mut includes: Vec<_> = (self.include_dirs.iter())
            .flat_map(|place| [place.dir.clone(), place.dir.join("cccl")])
            .chain([self.root.join("extras/CUPTI/include")])
            .collect();
        // Distributions put what is released separately where the host compiler looks by itself.
        if library.is_separate {
            let multiarch = format!("usr/include/{}-linux-gnu", std::env::consts::ARCH);
            let system = ["usr/include", "usr/local/include", &multiarch];
            includes.extend(system.map(|dir| machine.root.system(dir)));
        }
        let libs: Vec<_> = self.library_dirs.iter().map(|it| it.dir.clone()).collect();
        library.marks().find(|mark| {
            let (dirs, name) = match mark.split_once('/') {
                Some(("bin", name)) => (&self.bin_dirs, name),
                Some(("lib", name)) => (&libs, name),
                _ => (&includes, *mark),
            };
            (dirs.iter()).all(|dir| machine.root.file(&dir.join(name)).is_none())
        })
    }

    /// The command that adds to this toolkit when `--with` or `--platform` follows it, if cudrive
    /// installed the toolkit.
    pub fn install_command(&self, machine: &Machine) -> Option<String> {
        let name = machine.install_holding(&self.root)?;
        let release = self.release();
        let is_sibling = |other: &InstallName| {
            *other != name && other.is_plain() && other.version.release == release
        };
        let siblings = Vec::from_iter(machine.install_names().into_iter().filter(is_sibling));
        let has_siblings = siblings.iter().any(|it| it.source == name.source);
        let is_for_torch = machine.torch().is_some_and(|torch| name.serves(&torch));
        let mut command = "cudrive install".to_owned();
        if is_for_torch {
            command += " torch";
        }
        if name.lock.is_some() && machine.lock_path().is_some() {
            return Some(command + " --lock");
        }
        if !is_for_torch {
            let exact = self.update(machine).unwrap_or(self.version);
            command += &format!(" {}", if has_siblings { exact } else { release.into() });
        }
        if name.source == PackageSource::Conda || siblings.iter().any(|it| it.source != name.source)
        {
            command += &format!(" --from {}", name.source);
        }
        Some(command)
    }

    /// Whether it was installed from `lock`.
    pub fn is_locked_by(&self, machine: &Machine, lock: &Lock) -> bool {
        (machine.install_holding(&self.root))
            .is_some_and(|name| name.lock == InstallName::of_lock(lock).lock)
    }
}

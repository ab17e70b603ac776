//! The rules for a cross compiler whose platform the toolkit lacks files for.

use super::checker::Checker;
use super::{Code, Finding};
use crate::cuda::{FIRST_MAJOR_WITH_NVCC_WHEELS, Library, Release};
use crate::text::joined;
use crate::text::shell::pasteable;
use crate::toolchain::{AARCH64_WHEELS, Layout};

/// The first release whose runtime NVIDIA publishes as an aarch64 wheel.
const FIRST_AARCH64_WHEELS: Release = Release::new(12, 3);

/// The options with which pip takes NVIDIA's aarch64 wheels, whose tags differ by library.
const PIP_FOR_AARCH64: &str = "--platform manylinux2014_aarch64 --platform manylinux_2_25_aarch64 \
    --platform manylinux_2_27_aarch64 --platform manylinux_2_28_aarch64 --only-binary :all:";

/// What tools say when they look for a platform's runtime and find none, or another platform's.
const SYMPTOMS: &[&str] = &[
    "cuda_runtime.h: No such file",
    "'cuda_runtime.h' file not found",
    "cannot find -lcuda",
    "unable to find library -lcuda",
    "libcudadevrt.a",
    "libcudart_static.a",
    "libcudart.so",
];

impl Checker<'_> {
    /// The finding for a toolkit that has nothing for the host compiler's platform.
    pub(super) fn missing_platform(&self) -> Option<Finding> {
        let has_files = self.toolkit().cross_files(&self.toolchain.host).is_some();
        self.lacks_for_platform(None).filter(|_| !has_files)
    }

    /// The finding for a cross compile that has failed with `text` for want of the platform's files.
    pub(super) fn platform_behind(&self, text: &str) -> Option<Finding> {
        let library = (["cannot find -l", "unable to find library -l"].iter())
            .filter_map(|words| text.split_once(words)?.1.split([':', '\n', ' ']).next())
            .find_map(|name| Library::providing(&format!("lib{name}")));
        match self.missing_platform() {
            Some(finding) if SYMPTOMS.iter().any(|words| text.contains(words)) => Some(finding),
            _ => self.lacks_for_platform(Some(library?)),
        }
    }

    /// Says that the toolkit lacks `library`, or else everything, for a cross compiler's platform.
    fn lacks_for_platform(&self, library: Option<&Library>) -> Option<Finding> {
        let (toolkit, host) = (self.toolkit(), &self.toolchain.host);
        let processor = (host.cross_processor()).filter(|it| !toolkit.platform.is_for(it))?;
        let what = library.map_or("headers and libraries", |library| library.name);
        let message =
            format!("{host} compiles for {processor}, and {toolkit} has no {what} for it");
        let finding = Finding::error(Code::PlatformMissing, message);
        Some(match processor {
            "aarch64" => finding.fix(self.how_to_add_for_aarch64(library)),
            _ => finding,
        })
    }

    fn how_to_add_for_aarch64(&self, library: Option<&Library>) -> String {
        let toolkit = self.toolkit();
        let (release, name) = (toolkit.release(), library.map(|library| library.name));
        let with = name.map(|name| format!(" --with {name}"));
        let options = format!("--platform aarch64{}", with.unwrap_or_default());
        let newer = FIRST_MAJOR_WITH_NVCC_WHEELS;
        let another = format!("run `cudrive install {newer} {options}`, and use --toolkit={newer}");
        let site = match toolkit.layout {
            Layout::Wheels | Layout::SplitWheels => toolkit.root.ancestors().nth(2),
            Layout::Conda => Some(toolkit.root.as_path()),
            Layout::Nvidia => {
                let version = format!("{}-{}", release.major, release.minor);
                return format!(
                    "install NVIDIA's package cuda-cross-sbsa-{version}, or cuda-cross-aarch64-{version} for Jetson\nor {another}"
                );
            }
            _ => None,
        };
        let Some(site) = site.filter(|_| release >= FIRST_AARCH64_WHEELS) else {
            return another;
        };
        if let Some(command) = toolkit.install_command(self.machine) {
            return format!("{command} {options}");
        }
        // pip cannot add to a directory that it has filled, so a library gets one of its own.
        let dir = joined([AARCH64_WHEELS].into_iter().chain(name), "-");
        let names = [name.unwrap_or("cudart")].into_iter();
        let wheels = Library::wheels_for(names, release.major, &format!("=={release}.*"));
        format!(
            "pip install {PIP_FOR_AARCH64} --target {} {}",
            pasteable(site.join(dir)),
            joined(wheels.iter().map(pasteable), " ")
        )
    }
}

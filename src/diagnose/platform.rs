//! The rule for a cross compiler whose platform the toolkit has no files for.

use super::checker::Checker;
use super::{Code, Finding};
use crate::cuda::{FIRST_MAJOR_WITH_NVCC_WHEELS, Release};
use crate::text::shell::pasteable;
use crate::toolchain::{AARCH64_WHEELS, Layout, Toolkit};

/// The first release whose runtime NVIDIA publishes as an aarch64 wheel.
const FIRST_AARCH64_WHEELS: Release = Release::new(12, 3);

/// What tools say when they look for a platform's files and find none, or another platform's.
pub(super) const SYMPTOMS: &[&str] = &[
    "cuda_runtime.h: No such file",
    "'cuda_runtime.h' file not found",
    "cannot find -lcuda",
    "unable to find library -lcuda",
    "libcudadevrt.a",
    "libcudart_static.a",
    "libcudart.so",
];

impl Checker<'_> {
    pub(super) fn missing_platform(&self) -> Option<Finding> {
        let (toolkit, host) = (self.toolkit(), &self.toolchain.host);
        let processor = host.cross_processor()?;
        if toolkit.platform.is_for(processor) || toolkit.cross_files(host).is_some() {
            return None;
        }
        let message = format!(
            "{host} compiles for {processor}, and {toolkit} has no headers and libraries for it"
        );
        let finding = Finding::error(Code::PlatformMissing, message);
        Some(match processor {
            "aarch64" => finding.fix(self.how_to_add_aarch64()),
            _ => finding,
        })
    }

    fn how_to_add_aarch64(&self) -> String {
        let toolkit = self.toolkit();
        let release = toolkit.release();
        let site = match toolkit.layout {
            Layout::Wheels | Layout::SplitWheels => toolkit.root.ancestors().nth(2),
            Layout::Conda => Some(toolkit.root.as_path()),
            _ => None,
        };
        match site {
            _ if release < FIRST_AARCH64_WHEELS && toolkit.layout != Layout::Nvidia => {
                let newer = FIRST_MAJOR_WITH_NVCC_WHEELS;
                format!(
                    "run `cudrive install {newer} --platform aarch64`, and use --toolkit={newer}"
                )
            }
            Some(_) if toolkit.root.starts_with(&self.machine.settings.data_dir) => {
                let from = (toolkit.layout == Layout::Conda).then_some(" --from conda");
                let version = toolkit.update(self.machine).map(|it| it.to_string());
                format!(
                    "cudrive install {}{} --platform aarch64",
                    version.unwrap_or(release.to_string()),
                    from.unwrap_or_default()
                )
            }
            Some(site) => format!(
                "pip install --platform manylinux2014_aarch64 --no-deps --target {} '{}=={release}.*'",
                pasteable(site.join(AARCH64_WHEELS)),
                runtime_wheel(toolkit)
            ),
            None => format!(
                "install NVIDIA's package cuda-cross-sbsa-{major}-{minor}, or cuda-cross-aarch64-{major}-{minor} for Jetson\n\
                 or run `cudrive install --platform aarch64`, and select that toolkit",
                major = release.major,
                minor = release.minor
            ),
        }
    }
}

fn runtime_wheel(toolkit: &Toolkit) -> String {
    match toolkit.release().major {
        major @ ..FIRST_MAJOR_WITH_NVCC_WHEELS => format!("nvidia-cuda-runtime-cu{major}"),
        _ => "nvidia-cuda-runtime".to_owned(),
    }
}

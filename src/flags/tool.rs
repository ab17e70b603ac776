//! The tools whose flags the table knows.

use serde::Serialize;

/// A family of programs that read their flags alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    /// gcc or clang as the host compiler, the preprocessor or the linker's driver.
    Compiler,
    /// clang as it compiles a CUDA source.
    CudaClang,
    Cudafe,
    Cicc,
    Ptxas,
    Fatbinary,
    Nvlink,
    Archiver,
}

impl Tool {
    /// Whether it is gcc or clang.
    pub fn is_compiler(self) -> bool {
        matches!(self, Self::Compiler | Self::CudaClang)
    }
}

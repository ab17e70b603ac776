//! What the images of a fatbin define, and what each definition costs.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};

use super::unit_name::source_in;

/// The kernels and variables that the images of a fatbin define.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FatbinContents {
    /// Each kernel's symbol, with its code in each image that has it.
    pub kernels: BTreeMap<String, Vec<KernelImage>>,
    /// Whether there are `__device__`, `__constant__` or `__managed__` variables.
    pub variables: bool,
    /// The source's name, as a module id has it.
    pub source: Option<String>,
}

/// A kernel's code in one image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KernelImage {
    /// The image's index in its fatbin.
    pub image: usize,
    /// The length of its machine code or PTX text, unpacked.
    pub size: u64,
    /// `None` unless the image is a cubin.
    pub resources: Option<Resources>,
}

/// What a kernel takes of the GPU, as `cuobjdump -res-usage` shows it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Resources {
    /// For each thread.
    pub registers: u32,
    /// For each thread, with the functions that the kernel calls. It is 0 until a device link has
    /// shown which those are.
    pub stack: Stack,
    /// Bytes of static shared memory for each block, with what the system reserves.
    pub shared: u32,
    /// The bytes of stack that the kernel's own body takes.
    #[serde(skip)]
    pub frame: u32,
}

impl Resources {
    /// The stack that the kernel is known to need, also before a device link.
    pub fn least_stack(self) -> Stack {
        self.stack.max(Stack::Bytes(self.frame))
    }
}

/// How much stack a kernel needs. An unknown amount sorts last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stack {
    Bytes(u32),
    /// The kernel may recurse.
    Unknown,
}

impl Default for Stack {
    fn default() -> Self {
        Self::Bytes(0)
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(bytes) => write!(f, "{bytes} B"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

/// A number, or null.
impl Serialize for Stack {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Bytes(bytes) => serializer.serialize_u32(bytes),
            Self::Unknown => serializer.serialize_none(),
        }
    }
}

/// What an image's unpacked bytes are spent on. The tables that describe these parts, such as
/// symbols and relocations, are in none of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Makeup {
    pub kernels: u64,
    /// Device functions that were not compiled into a kernel.
    pub functions: u64,
    /// The initial values of variables.
    pub variables: u64,
    pub debug: u64,
    /// A measure of its kernels, functions and variables to which the length of a name adds nothing.
    pub substance: u64,
}

impl Makeup {
    pub fn is_empty(self) -> bool {
        [self.kernels, self.functions, self.variables, self.debug] == [0; 4]
    }

    /// The part of an image's `stored` bytes that falls to `bytes` of its content. An image is
    /// compressed as a whole, so this is an estimate: all content is taken to shrink alike.
    pub fn share(self, bytes: u64, stored: u64) -> u64 {
        let parts = [self.kernels, self.functions, self.variables, self.debug];
        let whole: u128 = parts.map(u128::from).iter().sum();
        (u128::from(bytes) * u128::from(stored) / whole.max(1)) as u64
    }
}

/// What one image defines.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Definitions {
    /// Each kernel's symbol, size and resources.
    pub kernels: Vec<(String, u64, Option<Resources>)>,
    pub variables: bool,
    pub makeup: Makeup,
    pub source: Option<String>,
}

impl Definitions {
    pub fn add_kernel(&mut self, symbol: &[u8], size: u64, resources: Option<Resources>) {
        let symbol = String::from_utf8_lossy(symbol).into_owned();
        self.look_for_source(&symbol);
        self.makeup.kernels += size;
        self.kernels.push((symbol, size, resources));
    }

    pub fn add_variable(&mut self, symbol: &[u8]) {
        self.look_for_source(&String::from_utf8_lossy(symbol));
        self.variables = true;
    }

    fn look_for_source(&mut self, symbol: &str) {
        if self.source.is_none() {
            self.source = source_in(symbol);
        }
    }
}

//! GPU names and their compute capabilities.

use super::Target;

#[rustfmt::skip]
static GPUS: &[(u16, &[&str])] = &[
    (35, &["K20", "K40"]),
    (37, &["K80"]),
    (50, &["GTX 750", "M10"]),
    (52, &["GTX 950", "GTX 960", "GTX 970", "GTX 980", "M40", "M60"]),
    (53, &["Jetson Nano", "TX1"]),
    (60, &["P100", "GP100"]),
    (61, &["GTX 1050", "GTX 1060", "GTX 1070", "GTX 1080", "P4", "P40", "Titan Xp"]),
    (62, &["TX2"]),
    (70, &["V100", "V100S", "GV100", "Titan V"]),
    (72, &["Xavier"]),
    (75, &["T4", "T4G", "GTX 1650", "GTX 1660", "RTX 2060", "RTX 2070", "RTX 2080", "Titan RTX",
           "Quadro RTX 4000", "Quadro RTX 5000", "Quadro RTX 6000", "Quadro RTX 8000"]),
    (80, &["A100", "A30", "A800"]),
    (86, &["A2", "A10", "A10G", "A16", "A40", "RTX 3050", "RTX 3060", "RTX 3070", "RTX 3080",
           "RTX 3090", "A2000", "A4000", "A4500", "A5000", "A5500", "A6000"]),
    (87, &["Orin"]),
    (89, &["L4", "L20", "L40", "L40S", "RTX 4050", "RTX 4060", "RTX 4070", "RTX 4080", "RTX 4090",
           "RTX 2000 Ada", "RTX 4000 Ada", "RTX 4500 Ada", "RTX 5000 Ada", "RTX 6000 Ada"]),
    (90, &["H100", "H200", "H800", "H20", "GH200"]),
    (100, &["B100", "B200", "GB200"]),
    (103, &["B300", "GB300"]),
    (110, &["Thor"]),
    (120, &["RTX 5050", "RTX 5060", "RTX 5070", "RTX 5080", "RTX 5090",
            "RTX PRO 4000", "RTX PRO 4500", "RTX PRO 5000", "RTX PRO 6000"]),
    (121, &["GB10", "DGX Spark"]),
];

/// Words of a product name that say nothing about the capability.
const TRIM_WORDS: &[&str] = &[
    "nvidia",
    "geforce",
    "tesla",
    "rtx",
    "jetson",
    "agx",
    "nx",
    "nano",
    "ti",
    "super",
    "laptop",
    "gpu",
    "generation",
    "blackwell",
    "workstation",
    "server",
    "edition",
    "pcie",
    "nvl",
];

/// The most words in a name of the table.
const LONGEST_NAME: usize = 3;

/// A model of GPU, with its compute capability.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gpu {
    pub name: &'static str,
    pub capability: Target,
}

impl Gpu {
    pub fn all() -> impl Iterator<Item = Self> {
        GPUS.iter().flat_map(|&(number, names)| {
            let capability = Target::plain(number);
            names.iter().map(move |&name| Self { name, capability })
        })
    }

    /// The GPU in a product name such as `NVIDIA A100-SXM4-80GB`. Only whole words match.
    pub fn of_model(model: &str) -> Option<Self> {
        let words = words(model);
        (0..words.len()).find_map(|start| Self::leading(&words[start..]).map(|(gpu, _)| gpu))
    }

    /// The GPU that `words` start with, and how many of them its name takes.
    pub(super) fn leading(words: &[&str]) -> Option<(Self, usize)> {
        (1..=words.len().min(LONGEST_NAME)).rev().find_map(|count| {
            let spelt = words[..count].concat();
            Self::all()
                .find(|gpu| gpu.name.replace(' ', "").eq_ignore_ascii_case(&spelt))
                .map(|gpu| (gpu, count))
        })
    }
}

pub(super) fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| c.is_whitespace() || c == '-' || c == '_')
        .filter(|word| !word.is_empty())
        .collect()
}

/// Whether `word` is a brand, a form factor or a memory size.
pub(super) fn is_trim(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    TRIM_WORDS.contains(&word.as_str())
        || word.starts_with("sxm")
        || word.starts_with("hbm")
        || word
            .strip_suffix("gb")
            .is_some_and(|size| size.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn models_match_by_whole_words() {
        for (model, number) in [
            ("NVIDIA A100-SXM4-80GB", Some(80)),
            ("NVIDIA A10", Some(86)),
            ("NVIDIA GeForce RTX 4090", Some(89)),
            ("Quadro RTX 6000", Some(75)),
            ("NVIDIA RTX 6000 Ada Generation", Some(89)),
            ("NVIDIA RTX A6000", Some(86)),
            ("Jetson Orin Nano", Some(87)),
            ("RTX 6000", None),
        ] {
            assert_eq!(
                Gpu::of_model(model).map(|gpu| gpu.capability.number),
                number,
                "{model}"
            );
        }
    }
}

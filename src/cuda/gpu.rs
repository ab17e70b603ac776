//! GPU names and their compute capabilities.

use super::Target;

#[rustfmt::skip]
static GPUS: &[(u16, &[&str])] = &[
    (20, &["Quadro 4000", "Quadro 5000", "Quadro 6000", "C2050", "C2075", "M2090"]),
    (21, &["Quadro 600", "Quadro 2000"]),
    (30, &["K10", "GRID K520", "GTX 660", "GTX 670", "GTX 680", "GTX 690", "GTX 760", "GTX 770",
           "K2000", "K4000", "K4200", "K5000"]),
    (32, &["TK1"]),
    (35, &["K20", "K20c", "K20m", "K20Xm", "K40", "K40c", "K40m", "K5200", "K6000", "GTX 780",
           "GTX Titan", "GTX Titan Black", "GTX Titan Z"]),
    (37, &["K80"]),
    (50, &["GTX 750", "GTX 950M", "GTX 960M", "M10", "K620", "K1200", "K2200", "MX110", "MX130"]),
    (52, &["GTX 950", "GTX 960", "GTX 970", "GTX 970M", "GTX 980", "GTX 980M", "GTX Titan X", "M4",
           "M6", "M40", "M60", "M2000", "M4000", "M5000", "M6000"]),
    (53, &["Jetson Nano", "TX1", "Tegra X1"]),
    (60, &["P100", "GP100"]),
    (61, &["GT 1030", "GTX 1050", "GTX 1060", "GTX 1070", "GTX 1080", "Titan X Pascal", "Titan Xp",
           "P4", "P6", "P40", "P400", "P600", "P620", "P1000", "P2000", "P2200", "P4000", "P5000",
           "P6000", "MX150", "MX250", "MX330", "MX350"]),
    (62, &["TX2", "Tegra X2"]),
    (70, &["V100", "V100S", "V100D", "GV100", "Titan V"]),
    (72, &["Xavier"]),
    (75, &["T4", "T4G", "T400", "T400E", "T500", "T550", "T600", "T1000", "T1200", "T2000",
           "GTX 1630", "GTX 1650", "GTX 1660", "RTX 2060", "RTX 2070", "RTX 2080", "Titan RTX",
           "Quadro RTX 3000", "Quadro RTX 4000", "Quadro RTX 5000", "Quadro RTX 6000",
           "Quadro RTX 8000", "MX450", "MX550", "CMP 30HX", "CMP 40HX", "CMP 50HX"]),
    (80, &["A100", "A100D", "A100X", "A30", "A30X", "A800", "AX800", "PG506", "PG509", "CMP 170HX"]),
    (86, &["A2", "A10", "A10G", "A10M", "A16", "A40", "RTX 2050", "RTX 3050", "RTX 3060", "RTX 3070",
           "RTX 3080", "RTX 3090", "A400", "A500", "A1000", "A2000", "A3000", "A4000", "A4000H",
           "A4500", "A5000", "A5500", "A6000", "MX570", "MX570 A", "CMP 70HX", "CMP 90HX"]),
    (87, &["Orin"]),
    (89, &["L2", "L4", "L20", "L40", "L40S", "RTX 3050 A", "RTX 4050", "RTX 4060", "RTX 4070",
           "RTX 4080", "RTX 4090", "RTX 4090D", "RTX 500 Ada", "RTX 1000 Ada", "RTX 2000 Ada",
           "RTX 2000E Ada", "RTX 3000 Ada", "RTX 3500 Ada", "RTX 4000 Ada", "RTX 4500 Ada",
           "RTX 5000 Ada", "RTX 5880 Ada", "RTX 6000 Ada"]),
    (90, &["H100", "H100L", "H200", "H800", "H20", "GH200"]),
    (100, &["B100", "B200", "GB200"]),
    (103, &["B300", "GB300"]),
    (110, &["Thor", "T4000", "T5000"]),
    (120, &["RTX 5050", "RTX 5060", "RTX 5070", "RTX 5080", "RTX 5090", "RTX 5090D", "RTX 6000D",
            "RTX PRO 500", "RTX PRO 1000", "RTX PRO 2000", "RTX PRO 3000", "RTX PRO 4000",
            "RTX PRO 4500", "RTX PRO 5000", "RTX PRO 6000"]),
    (121, &["GB10", "DGX Spark"]),
];

/// Words of a product name that say nothing about the capability.
#[rustfmt::skip]
const TRIM_WORDS: &[&str] = &[
    // Brands.
    "nvidia", "geforce", "tesla", "quadro", "grid", "rtx", "jetson", "tegra", "igx", "dgx", "hgx",
    "blackwell", "generation", "gpu", "nvgpu",
    // Variants of one chip.
    "ti", "super", "agx", "nx", "nano", "3e", "v2", "oem", "mig", "h", "ls", "200", "210", "232",
    // Form factors and cooling.
    "laptop", "mobile", "embedded", "workstation", "server", "edition", "with", "max", "q", "design",
    "sff", "pcie", "fhhl", "dgxs", "active", "ac", "lc", "developer", "kit",
];

/// The most words that a name of the table is spread over, with trim words between its own.
const LONGEST_NAME: usize = 5;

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

    /// The GPU that `words` start with, and how many of them its name takes. The longest name wins.
    pub(super) fn leading(words: &[&str]) -> Option<(Self, usize)> {
        (1..=words.len().min(LONGEST_NAME)).rev().find_map(|count| {
            let gpu = Self::all().find(|gpu| gpu.is_spelt_by(&words[..count]))?;
            Some((gpu, count))
        })
    }

    /// Whether `words` are the name, with blanks anywhere and trim words inside, as in
    /// `RTX 4000 SFF Ada`. `Ti` may be joined to its end.
    fn is_spelt_by(self, words: &[&str]) -> bool {
        let name = self.name.replace(' ', "").to_ascii_lowercase();
        let mut rest = name.as_str();
        for (index, word) in words.iter().enumerate() {
            let word = word.to_ascii_lowercase();
            match rest.strip_prefix(&word) {
                _ if rest.is_empty() => return false,
                Some(after) => rest = after,
                None if word.strip_suffix("ti") == Some(rest) => rest = "",
                // `Quadro RTX 4000` is not `Quadro 4000`.
                None if index > 0 && is_trim(&word) && word != "rtx" => {}
                None => return false,
            }
        }
        rest.is_empty()
    }
}

/// The words of a product name, as slices of it.
pub(super) fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| c.is_whitespace() || "-_()".contains(c))
        .filter(|word| !word.is_empty())
        .collect()
}

/// Whether `word` is a brand, a form factor, a memory size, or the profile of a part of a GPU.
pub(super) fn is_trim(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    // `80GB` and `144G`; a virtual GPU's `24Q`; a MIG instance's `1g.10gb`.
    let is_size = |part: &str| {
        let unit = part.trim_start_matches(|c: char| c.is_ascii_digit());
        unit != part && ["gb", "g", "q", "c", "b", "a"].contains(&unit)
    };
    TRIM_WORDS.contains(&word.as_str())
        || ["sxm", "hbm", "nvl"].iter().any(|it| word.starts_with(it))
        || word.split('.').all(is_size)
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
            ("NVIDIA Jetson Orin Nano Developer Kit", Some(87)),
            ("NVIDIA Jetson Nano Developer Kit", Some(53)),
            ("RTX 6000", None),
        ] {
            assert_eq!(
                Gpu::of_model(model).map(|gpu| gpu.capability.number),
                number,
                "{model}"
            );
        }
    }

    #[test]
    fn no_name_is_read_as_another() {
        for gpu in Gpu::all() {
            assert_eq!(Gpu::of_model(gpu.name), Some(gpu));
        }
    }
}

//! The NVIDIA cards on the PCI bus that newer drivers ignore. Neither `nvidia-smi` nor the kernel
//! module lists a card that the driver has dropped, so the bus is the only place to see it.

use std::path::{Path, PathBuf};

use super::Machine;
use crate::cuda::Target;
use crate::system::files;

const NVIDIA: u32 = 0x10de;
/// The PCI class of display and 3D controllers.
const DISPLAY: u32 = 0x03;

/// A card of an architecture whose support has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OldCard {
    /// Its place on the bus, as `lspci` shows it.
    pub address: String,
    pub architecture: &'static str,
    /// The first capability of that architecture.
    pub generation: Target,
}

impl Machine<'_> {
    pub fn old_cards(&self) -> Vec<OldCard> {
        let number = |device: &Path, name| {
            let text = self.root.text(&device.join(name))?;
            u32::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
        };
        let card = |device: &PathBuf| {
            if number(device, "vendor")? != NVIDIA || number(device, "class")? >> 16 != DISPLAY {
                return None;
            }
            let (architecture, generation) = architecture(number(device, "device")?)?;
            Some(OldCard {
                address: files::name(device).to_owned(),
                architecture,
                generation: Target::plain(generation),
            })
        };
        let devices = self
            .root
            .glob(&self.root.system("sys/bus/pci/devices"), "*");
        devices.iter().filter_map(card).collect()
    }
}

/// The architecture of a PCI device id. NVIDIA gives them out in order, and Turing starts at 0x1e00.
fn architecture(device: u32) -> Option<(&'static str, u16)> {
    match device {
        0x0fc0..0x1040 | 0x1180..0x1200 | 0x1280..0x12c0 => Some(("Kepler", 30)),
        0x15f0..0x1600 | 0x1700..0x1740 | 0x1b00..0x1d80 => Some(("Pascal", 60)),
        0x1340..0x1800 => Some(("Maxwell", 50)),
        0x1d80..0x1e00 => Some(("Volta", 70)),
        _ => None,
    }
}

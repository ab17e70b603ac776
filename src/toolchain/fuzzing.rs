//! The fuzz targets' way in to the readers of version files.

use super::{Part, abilities, versions};

/// Gives `text` to each reader, as if it were that reader's file.
pub fn read_every_way(text: &str) {
    versions::Packages::of_version_json(text).version(Part::Nvcc);
    versions::Packages::of_store_paths([text.as_ref()].into_iter());
    versions::in_version_txt(text);
    versions::in_banner(text.as_bytes());
    versions::defined_number(text, "CUDA_VERSION");
    abilities::enforced_limit(text, "__GNUC__");
}

//! A name for any value that can be hashed.

use std::hash::{Hash, Hasher};

/// 32 hexadecimal digits for a value. They may differ between builds of cudrive.
pub fn fingerprint(value: &impl Hash) -> String {
    struct Blake3(blake3::Hasher);

    impl Hasher for Blake3 {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }

        fn finish(&self) -> u64 {
            u64::from_le_bytes(self.0.finalize().as_bytes().as_chunks().0[0])
        }
    }

    let mut hasher = Blake3(blake3::Hasher::new());
    value.hash(&mut hasher);
    hasher.0.finalize().to_hex()[..32].to_owned()
}

//! Stored step results: keys, manifests and the store.

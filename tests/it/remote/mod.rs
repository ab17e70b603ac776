//! Shared caches and remote steps, against real servers on loopback. Mocks serve only for faults.

pub mod servers;

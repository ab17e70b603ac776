//! Shared caches and remote steps, against real servers on loopback. Mocks serve only for faults.

mod ci;
mod doctor;
mod faults;
mod mock;
mod protocols;
pub mod servers;
mod small_build;
mod steps;

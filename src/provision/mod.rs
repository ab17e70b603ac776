//! What cudrive puts on the machine: views and installed toolkits.

mod install;
mod installer;
mod offer;
mod view;

pub use install::{Installation, Order, Shelf};
pub use view::View;

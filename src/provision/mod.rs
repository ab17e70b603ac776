//! What cudrive puts on the machine: views and installed toolkits.

mod view;

pub use view::View;

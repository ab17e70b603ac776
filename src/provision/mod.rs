//! What cudrive puts on the machine: views and installed toolkits.

//! Fatbins, cubins, PTX and host objects, read and written.

//! nvcc's option grammar.

//! What is said of `-arch=native` on a machine with no GPU.

/// nvcc's warning, after `nvcc warning : `.
pub const NO_GPU: &str = "Cannot find valid GPU for '-arch=native', default arch is used";

/// The line that cudrive adds under it.
pub const HINT: &str =
    "cudrive: to build for the GPUs that will run the code, name them: CUDRIVE_NATIVE=A100,H100\n";

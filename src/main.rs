fn main() -> std::process::ExitCode {
    cudrive::main()
}

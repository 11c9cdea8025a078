fn main() -> std::process::ExitCode {
    goliash::cli::main()
}

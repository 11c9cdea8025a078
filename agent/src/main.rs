use std::process::ExitCode;

fn main() -> ExitCode {
    goliash_agent::agent::main()
}

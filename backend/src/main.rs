/// The projections are millions of small values, which the system's allocator makes slower and larger.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    goliash::cli::main()
}

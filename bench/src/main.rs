//! The parts of the benchmark that must be fast themselves. `bench/driver` runs them, and reads their JSON.

mod generate;
mod handler;
mod ingest;
mod mixed;
mod model;
mod reporter;

use anyhow::Result;
use clap::Parser;

/// As in the server, so that the baseline is at no disadvantage.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// Fills an empty database with an estate and its history
    Generate(generate::Flags),
    /// Serves the bare handler that ingest is compared with
    Handler(handler::Flags),
    /// Sends snapshots as fast as they are taken
    Ingest(ingest::Flags),
    /// Keeps reporters, live viewers and time travellers at work, with a rebuild halfway
    Mixed(mixed::Flags),
}

#[tokio::main]
async fn main() -> Result<()> {
    let result = match Command::parse() {
        Command::Generate(flags) => generate::run(flags).await?,
        Command::Handler(flags) => return handler::run(flags).await,
        Command::Ingest(flags) => ingest::run(flags).await?,
        Command::Mixed(flags) => mixed::run(flags).await?,
    };
    println!("{result}");
    Ok(())
}

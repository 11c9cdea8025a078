mod database;
mod process;
mod waiting;
mod workload;
mod world;

pub use database::Scratch;
pub use process::{Server, fail, goliash, succeed};
pub use waiting::{eventually, rounds, within};
pub use workload::{Built, digest, gzip, service, workload};
pub use world::{Reply, T0, World, lines, text, time, with_secret_key};

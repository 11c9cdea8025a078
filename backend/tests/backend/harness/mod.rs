mod database;
mod patience;
mod process;
mod workload;
mod world;

pub use database::Scratch;
pub use patience::{eventually, rounds};
pub use process::{Server, fail, goliash, succeed};
pub use workload::{Built, digest, gzip, service, workload};
pub use world::{Reply, T0, World, text, time, with_secret_key};

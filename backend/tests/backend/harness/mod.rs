mod database;
mod process;
mod workload;
mod world;

pub use database::Scratch;
pub use process::{Server, fail, goliash, succeed};
pub use workload::{Built, digest, service, workload};
pub use world::{Reply, T0, World, text, time};

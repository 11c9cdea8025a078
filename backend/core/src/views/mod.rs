//! CheckRuns the projections into the API's answers. What depends on the clock or on settings is applied here.

mod board;
mod comparison;
pub mod configuration;
pub mod delivery;
pub mod history;
pub mod hygiene;
pub mod inbox;
pub mod inventory;
pub mod lanes;
mod lines;
pub mod metrics;
pub mod past;
pub mod releases;
pub mod rules;
pub mod services;
pub mod updates;
pub mod verify;
pub mod workloads;
mod yardstick;

pub use board::Board;
pub use comparison::recorded_drift;
pub use yardstick::{NO_PRODUCT, UpstreamComparison, is_older};

//! Turns the projections into the API's answers. What depends on the clock or on settings is applied here.

mod board;
mod comparison;
pub mod configuration;
pub mod history;
pub mod hygiene;
pub mod inbox;
pub mod inventory;
mod lens;
mod lines;
pub mod metrics;
pub mod rules;
pub mod services;
pub mod workloads;

pub use board::Board;
pub use comparison::recorded_drift;
pub use lens::Lens;
pub use lines::past_matrix;

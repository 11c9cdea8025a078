//! Joins what scanners have found in each digest with where that digest ran. No package is matched here.

pub mod announce;
pub mod coverage;
pub mod queue;
pub mod running;
pub mod uses;

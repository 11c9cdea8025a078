//! What to ask the outside world, and what its answers add to the log.

pub mod answer;
pub mod charts;
pub mod plan;
pub mod shrink;
pub mod tag_facts;

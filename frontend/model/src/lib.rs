//! What the pages show, worked out from the API's answers.
//!
//! Nothing here uses Leptos, the browser or a clock, so the tests run natively.

pub mod concern;
pub mod conflict;
pub mod estate;
#[cfg(test)]
mod fixtures;
pub mod inbox;
pub mod matrix;
pub mod platform_fields;
pub mod selection;
pub mod tally;
pub mod target;
pub mod text;
pub mod tiles;

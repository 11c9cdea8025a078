//! What image tags say about versions: which of two is newer, and which to offer as an update.
//!
//! A tag is read as a version, a pre-release stage, build revisions and a flavour. No rule names an
//! image. `docs/versions.md` describes the model.

mod order;
mod tag;
mod tokens;
mod words;

pub use order::{compare, is_exact, jump};

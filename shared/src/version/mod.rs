//! What image tags say about versions: which of two is newer, and which to offer as an update.
//!
//! A tag is read as a version, a pre-release stage, build revisions and a flavour. No rule names an
//! image. `docs/versions.md` describes the model.

mod exact;
mod family;
mod order;
mod release;
mod strays;
mod survey;
mod tag;
mod tokens;
mod verdict;
mod words;

pub use exact::exact_version;
pub use order::{compare, is_exact, jump};
pub use release::{is_floating, numbers, release_name, same_release};
pub use survey::{Policy, Standing, Survey, TagList};
pub use verdict::{Reason, Verdict};

//! What image tags say about versions: which of two is newer, and which to offer as an update.
//!
//! A tag is read as a version, a pre-release stage, build revisions and a flavour. No rule names an
//! image. `docs/versions.md` describes the model.

mod doubt;
mod exact;
mod facts;
mod family;
mod forms;
mod judge;
mod list;
mod moving;
mod neighbours;
mod numbering;
mod order;
mod policy;
mod previews;
mod published;
mod range;
mod release;
mod safe_step;
mod short_previews;
mod strays;
mod survey;
mod tag;
mod tokens;
mod verdict;
mod words;

pub use doubt::Doubt;
pub use exact::exact_version;
pub use facts::{Questions, TagFacts};
pub use list::TagList;
pub use order::{compare, is_exact, jump};
pub use policy::Policy;
pub use range::{Range, RangeError};
pub use release::{is_floating, major, numbers, release_name, same_release};
pub use safe_step::safe_step;
pub use survey::{Standing, Survey};
pub use verdict::{Reason, Verdict};

//! Learns outside facts from registries, endoflife.date, Git hosts and CISA.
//!
//! Each kind of fact implements [`fact::OutsideFact`] and is listed in [`kinds`]. The rest is shared: [`scheduler`]
//! runs the checks that are due, [`record`] stores the server's and the agents' results alike, and [`request`] lets
//! any process ask for a check at once. Release [`notes`] are no such fact, since a read fetches them.

mod ancestry;
mod cycles;
mod exploited;
mod fact;
mod kinds;
pub(crate) mod labels;
mod markdown;
pub mod notes;
mod products;
mod record;
pub mod request;
mod scheduler;
pub mod status;
mod tags;

pub use exploited::as_if_read;
pub(crate) use kinds::keep_checked;
pub use kinds::tick;
pub use tags::{as_if_checked, from_agent};

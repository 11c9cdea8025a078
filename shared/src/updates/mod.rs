//! How updates read, alike on the page, in the terminal, in a ticket and in a digest.

mod checklist;
mod wording;

pub use checklist::{change_checklist, line_checklist};
pub use wording::{Step, caption, source_text, steps, unchecked_summary, urgency_title};

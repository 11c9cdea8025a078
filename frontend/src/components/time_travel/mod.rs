//! Looking at a past moment.

mod export;
mod moment;
mod picker;
mod timeline;

pub use export::export_button;
pub use moment::TimeTravel;
pub use picker::{TimeTravelBar, TimeTravelButton};

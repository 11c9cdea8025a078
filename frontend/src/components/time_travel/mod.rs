//! Looking at a past moment.

mod moment;
mod picker;
mod timeline;

pub use moment::TimeTravel;
pub use picker::{TimeTravelBar, TimeTravelButton};

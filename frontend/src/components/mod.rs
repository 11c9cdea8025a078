//! The parts that pages are built from.

mod cell;
mod filters;
mod form;
mod icon;
mod logo;
mod overlay;
mod page;
mod secret;
mod status;
mod table;
mod text;
mod time_travel;

pub use cell::{CellView, cell_rows, explain_drift, stages};
pub use filters::{FilterSelect, SearchBox, Segments, Switch, named};
pub use form::{Choice, Field, Form, FormView, filled, whole_number};
pub use icon::{Icon, icon};
pub use logo::Logo;
pub use overlay::{Confirmation, Overlay, Overlays};
pub use page::{Empty, Loaded, Page, ProblemNotice, Section, Skeleton, set_title};
pub use secret::Secret;
pub use status::{badge, state_mark, state_word, status};
pub(crate) use table::{PAGE_SIZE, Pager, page_offset, paged, row, table};
pub use text::{ago, clipped, code, count, digits, icon_button, or_dash, sentence, service_link};
pub use time_travel::{TimeTravel, TimeTravelBar, TimeTravelButton};

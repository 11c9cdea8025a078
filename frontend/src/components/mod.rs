//! The parts that pages are built from.

mod bars;
mod cell;
mod filters;
mod form;
mod icon;
mod logo;
mod modal;
mod overlay;
mod page;
mod secret;
mod status;
mod table;
mod text;
mod time_travel;
mod timeline;
mod views;

pub use bars::deploy_bars;
pub use cell::{CellView, cell_rows, drift_view, explain_drift, stages};
pub use filters::{FilterSelect, SearchBox, Segments, Switch, named, option_views};
pub use form::{Choice, Field, Form, FormView, filled, whole_number};
pub use icon::{Icon, icon};
pub use logo::{Logo, logo_cell};
pub use modal::Modal;
pub use overlay::{Confirmation, Overlay, Overlays};
pub use page::{Empty, Loaded, Page, ProblemNotice, Section, Skeleton, set_title};
pub use secret::{Secret, copy_text};
pub use status::{badge, state_mark, state_shape, state_word, status};
pub(crate) use table::{PAGE_SIZE, Pager, page_offset, paged, row, table};
pub use text::{
    ago, app_caption, clipped, code, count, digits, icon_button, or_dash, sentence, service_link,
};
pub use time_travel::{TimeTravel, TimeTravelBar, TimeTravelButton};
pub use views::{ViewSwitch, home};

//! The parts that pages are built from.

mod bars;
mod cell;
mod commits;
mod confirm;
mod edit;
mod filters;
mod form;
mod icon;
mod logo;
mod modal;
mod overlay;
mod overlay_host;
mod page;
mod secret;
mod status;
mod table;
mod text;
mod time_travel;
mod tooltip;
mod view_switch;

pub use bars::deploy_bars;
pub use cell::{CellSetting, cell_view, drift_view, exploited_view, stages};
pub use commits::{
    commits_section, difference_commits, find_commit_button, promotion_commits, version_warnings,
    warning_list,
};
pub use confirm::Confirmation;
pub use edit::{Edit, one_of};
pub use filters::{FilterSelect, SearchBox, Segments, Switch, named, option_views, place_filters};
pub use form::{Choice, Field, Form, FormView, filled, listed, whole_number};
pub use icon::{Icon, icon};
pub use logo::{Logo, logo_cell};
pub use modal::Modal;
pub use overlay::Overlay;
pub use overlay_host::Overlays;
pub use page::{Empty, Loaded, Page, ProblemNotice, Section, Skeleton, set_title};
pub use secret::{Secret, copy_text};
pub use status::{badge, reason_button, state_mark, state_shape, state_word, status};
pub(crate) use table::{PAGE_SIZE, Pager, page_offset, paged, row, table};
pub use text::{
    ago, clipped, code, icon_button, line_link, or_dash, program_link, released, service_address,
    service_link,
};
pub use time_travel::{TimeTravel, TimeTravelBar, TimeTravelButton, export_button};
pub use view_switch::{ViewSwitch, home};

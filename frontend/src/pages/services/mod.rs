//! The list of services, and the page of one.

mod acknowledgements;
mod charts;
mod detail;
mod facts;
mod lanes;
mod list;
mod naming;
mod policy;
mod release_check;
mod releases;
mod route;
mod settings;
mod standings;
mod versions;

pub use charts::repository_button;
pub use detail::ServicePage;
pub use list::ServicesPage;

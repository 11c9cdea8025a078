//! Helm charts: their labels, their versions and the addresses of their repositories.

mod address;
mod version;

pub use address::{ChartAddress, is_chart_name, public_address, repository_address, web_page};
pub use version::{ChartLabel, ChartVersion};

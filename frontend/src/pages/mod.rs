//! A module per page.

mod agents;
mod dead_ends;
mod events;
mod hygiene;
mod inbox;
mod inventory;
mod matrix;
mod services;
mod settings;
mod sign_in;

pub use agents::AgentsPage;
pub use dead_ends::{NotFoundPage, Unreachable};
pub use events::EventsPage;
pub use hygiene::HygienePage;
pub use inbox::InboxPage;
pub use inventory::InventoryPage;
pub use matrix::MatrixPage;
pub use services::{ServicePage, ServicesPage};
pub use settings::SettingsPage;
pub use sign_in::{LoginPage, SetupPage};

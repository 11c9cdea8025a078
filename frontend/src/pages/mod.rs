//! A module per page.

mod agents;
mod audit;
mod compare;
mod dead_ends;
mod delivery;
mod events;
mod hygiene;
mod inbox;
mod inventory;
mod matrix;
mod notifications;
mod reference;
mod services;
mod settings;
mod sign_in;
mod target;
mod tiles;
mod updates;

pub use agents::AgentsPage;
pub use audit::AuditPage;
pub use compare::ComparePage;
pub use dead_ends::{NotFoundPage, RevokedDisplay, Unreachable};
pub use delivery::DeliveryPage;
pub use events::EventsPage;
pub use hygiene::HygienePage;
pub use inbox::InboxPage;
pub use inventory::InventoryPage;
pub use matrix::MatrixPage;
pub use notifications::NotificationsPage;
pub use reference::ReferencePage;
pub use services::{ServicePage, ServicesPage};
pub use settings::SettingsPage;
pub use sign_in::{InvitationPage, LoginPage, SetupPage};
pub use target::TargetPage;
pub use tiles::TilesPage;
pub use updates::UpdatesPage;

//! The pages, as the header, the search and the `g` shortcuts offer them.

use goliash_shared::api::Role;

pub struct Place {
    pub path: &'static str,
    pub title: &'static str,
    /// The letter that follows `g`.
    pub key: &'static str,
    /// The words in the header, or none for a page under More.
    pub tab: Option<&'static str>,
    needs: Role,
}

const fn place(path: &'static str, title: &'static str, key: &'static str) -> Place {
    Place { path, title, key, tab: None, needs: Role::Viewer }
}

/// The header has room for about nine of these.
const fn tab(path: &'static str, title: &'static str, key: &'static str) -> Place {
    Place { tab: Some(title), ..place(path, title, key) }
}

/// Those that the person signed in may open.
pub fn places() -> Vec<&'static Place> {
    PLACES.iter().filter(|place| super::may(place.needs)).collect()
}

const PLACES: &[Place] = &[
    tab("/", "Matrix", "m"),
    place("/tiles", "Tiles", "t"),
    tab("/updates", "Updates", "u"),
    tab("/services", "Services", "s"),
    tab("/inventory", "Inventory", "v"),
    place("/hygiene", "Image hygiene", "y"),
    tab("/events", "History", "h"),
    tab("/delivery", "Delivery", "d"),
    tab("/compare", "Compare", "c"),
    tab("/inbox", "Inbox", "i"),
    place("/agents", "Agents and targets", "a"),
    place("/notifications", "Notifications", "n"),
    place("/reference", "API reference", "r"),
    Place { needs: Role::Admin, ..place("/audit", "Audit trail", "l") },
    tab("/settings", "Settings", ","),
];

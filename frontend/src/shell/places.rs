//! The pages, as the header, the search and the `g` shortcuts offer them.

use goliash_shared::api::Role;

pub struct Place {
    pub path: &'static str,
    pub title: &'static str,
    /// The letter that follows `g`.
    pub key: &'static str,
    /// The words in the header, or none for a page that is reached from another.
    pub tab: Option<&'static str>,
    needs: Role,
}

const fn place(path: &'static str, title: &'static str, key: &'static str) -> Place {
    Place { path, title, key, tab: Some(title), needs: Role::Viewer }
}

/// Those that the person signed in may open.
pub fn places() -> Vec<&'static Place> {
    PLACES.iter().filter(|place| super::may(place.needs)).collect()
}

const PLACES: &[Place] = &[
    place("/", "Matrix", "m"),
    Place { tab: None, ..place("/tiles", "Tiles", "t") },
    place("/updates", "Updates", "u"),
    place("/services", "Services", "s"),
    place("/inventory", "Inventory", "v"),
    Place { tab: Some("Hygiene"), ..place("/hygiene", "Image hygiene", "y") },
    place("/events", "History", "h"),
    place("/delivery", "Delivery", "d"),
    place("/compare", "Compare", "c"),
    place("/inbox", "Inbox", "i"),
    place("/notifications", "Notifications", "n"),
    Place { tab: Some("Agents"), ..place("/agents", "Agents and targets", "a") },
    Place { tab: None, ..place("/reference", "API reference", "r") },
    Place { tab: None, needs: Role::Admin, ..place("/audit", "Audit trail", "l") },
    place("/settings", "Settings", ","),
];

//! The pages, as the header, the search and the `g` shortcuts offer them.

use goliash_shared::api::Role;

pub struct NavItem {
    pub path: &'static str,
    pub title: &'static str,
    /// The letter that follows `g`.
    pub key: &'static str,
    /// The words in the header, or none for a page under More.
    pub tab: Option<&'static str>,
    needs: Role,
}

const fn item(path: &'static str, title: &'static str, key: &'static str) -> NavItem {
    NavItem { path, title, key, tab: None, needs: Role::Viewer }
}

/// The header has room for about nine of these.
const fn tab(path: &'static str, title: &'static str, key: &'static str) -> NavItem {
    NavItem { tab: Some(title), ..item(path, title, key) }
}

/// Those that the person signed in may open.
pub fn nav_items() -> Vec<&'static NavItem> {
    NAV_ITEMS.iter().filter(|item| crate::server::may(item.needs)).collect()
}

const NAV_ITEMS: &[NavItem] = &[
    tab("/", "Matrix", "m"),
    item("/tiles", "Tiles", "t"),
    tab("/updates", "Updates", "u"),
    tab("/services", "Services", "s"),
    tab("/inventory", "Inventory", "v"),
    item("/vulnerabilities", "Vulnerabilities", "w"),
    item("/exposure", "Exposure", "x"),
    item("/hygiene", "Image hygiene", "y"),
    tab("/events", "History", "h"),
    tab("/delivery", "Delivery", "d"),
    tab("/compare", "Compare", "c"),
    tab("/inbox", "Inbox", "i"),
    item("/agents", "Agents and targets", "a"),
    item("/notifications", "Notifications", "n"),
    item("/reference", "API reference", "r"),
    NavItem { needs: Role::Admin, ..item("/audit", "Audit trail", "l") },
    tab("/settings", "Settings", ","),
];

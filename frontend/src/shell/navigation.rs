//! The pages, as the header, the search and the `g` shortcuts offer them.

use goliash_shared::api::Role;

/// The pages that answer one question.
pub struct NavGroup {
    pub title: &'static str,
    items: &'static [NavItem],
}

pub struct NavItem {
    pub path: &'static str,
    pub title: &'static str,
    /// The letter that follows `g`.
    pub key: &'static str,
    pub about: &'static str,
    needs: Role,
}

const fn item(path: &'static str, title: &'static str, key: &'static str, about: &'static str) -> NavItem {
    NavItem { path, title, key, about, needs: Role::Viewer }
}

impl NavGroup {
    /// Those that the person signed in may open.
    pub fn items(&self) -> impl Iterator<Item = &'static NavItem> + use<> {
        self.items.iter().filter(|item| crate::server::may(item.needs))
    }
}

pub fn nav_items() -> Vec<&'static NavItem> {
    NAV_GROUPS.iter().flat_map(NavGroup::items).collect()
}

pub const NAV_GROUPS: &[NavGroup] = &[
    NavGroup {
        title: "What runs",
        items: &[
            item("/", "Matrix", "m", "Every version in every environment"),
            item("/tiles", "Tiles", "t", "The same at a glance, or on a wall"),
            item("/services", "Services", "s", "Owners and policies"),
            item("/inventory", "Inventory", "v", "Every container, now or in the past"),
        ],
    },
    NavGroup {
        title: "What to update",
        items: &[
            item("/updates", "Updates", "u", "Charts, images and platforms"),
            item("/delivery", "Delivery", "d", "Waiting promotions and lead times"),
        ],
    },
    NavGroup {
        title: "What changed",
        items: &[
            item("/events", "History", "h", "Deploys, rollbacks and releases"),
            item("/compare", "Compare", "c", "Two moments, or two environments"),
            NavItem {
                needs: Role::Admin,
                ..item("/audit", "Audit trail", "l", "Who changed Goliash's settings")
            },
        ],
    },
    NavGroup {
        title: "What is at risk",
        items: &[
            item("/vulnerabilities", "Vulnerabilities", "w", "What scanners found in what runs"),
            item("/exposure", "Exposure", "x", "Where a version ran, and when"),
            item("/hygiene", "Image hygiene", "y", "Moving tags and untrusted registries"),
        ],
    },
    NavGroup {
        title: "Setup",
        items: &[
            item("/inbox", "Inbox", "i", "Workloads with no service yet"),
            item("/agents", "Agents and targets", "a", "What is watched"),
            item("/notifications", "Notifications", "n", "Channels and rules"),
            item("/settings", "Settings", ",", "People, tokens and links"),
            item("/reference", "API reference", "r", "Every route"),
        ],
    },
];

//! Preferences that stay in this browser. Where it refuses storage, nothing is remembered.

use leptos::prelude::window;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::json;

pub fn load<T: DeserializeOwned>(key: &str) -> Option<T> {
    json::read(&window().local_storage().ok()??.get_item(key).ok()??).ok()
}

pub fn save(key: &str, value: &impl Serialize) {
    if let (Ok(Some(storage)), Ok(text)) = (window().local_storage(), serde_json::to_string(value)) {
        _ = storage.set_item(key, &text);
    }
}

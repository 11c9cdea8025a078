//! The API's routes under a service.

use goliash_view_model::selection::Selection;

use crate::browser::address::{child, with_query};

/// A route that takes `component` and `tag`.
pub fn program_route(selection: &Selection, path: &str, tag: &str) -> String {
    let query = [("component", selection.component.as_deref().unwrap_or_default()), ("tag", tag)];
    with_query(&(child("services", &selection.service) + path), &query)
}

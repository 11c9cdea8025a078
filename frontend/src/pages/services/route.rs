//! The API's routes under a service.

use goliash_shared::api::Service;
use goliash_view_model::selection::Selection;

use crate::browser::address::{child, with_query};
use crate::components::{Edit, Form};
use crate::server::Call;

/// A route that takes `component` and `tag`.
pub fn program_route(selection: &Selection, path: &str, tag: &str) -> String {
    let query = [("component", selection.component.as_deref().unwrap_or_default()), ("tag", tag)];
    with_query(&(child("services", &selection.service) + path), &query)
}

/// An edit of the service, or of the program that is chosen.
pub fn edit_of(form: Form, service: Service, selection: Selection) -> Edit<Service> {
    let reload = move |service: &Service| {
        let (call, selection) = (Call::get(child("services", &service.name)), selection.clone());
        async move { Ok(selection.narrow(call.read().await?)) }
    };
    Edit::new(form, Some(service), |service| &service.etag, reload)
}

//! One entry of the route table.

use std::sync::Arc;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};

use super::Access;
use super::operation::Operation;
use super::signature::Signature;
use crate::app::App;

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub access: Access,
    /// Empty for a route that is no part of the OpenAPI document.
    pub(super) summary: &'static str,
    pub(super) section: &'static str,
    pub(super) descriptions: Vec<fn(&mut Operation<'_>)>,
    pub(super) handler: MethodRouter<Arc<App>>,
}

/// A route for browsers and probes rather than for programs.
pub(super) fn route<T: 'static>(
    method: Method,
    path: &'static str,
    access: Access,
    handler: impl Handler<T, Arc<App>>,
) -> Route {
    let filter = MethodFilter::try_from(method.clone()).expect("the table holds only standard methods");
    Route {
        method,
        path,
        access,
        summary: "",
        section: "",
        descriptions: Vec::new(),
        handler: on(filter, handler),
    }
}

macro_rules! documented {
    ($($name:ident = $method:ident),+) => {$(
        pub(super) fn $name<T: 'static, A, H>(path: &'static str, access: Access, handler: H, summary: &'static str) -> Route
        where
            H: Handler<T, Arc<App>> + Signature<A>,
        {
            Route { summary, ..route(Method::$method, path, access, handler) }.also(H::describe)
        }
    )+};
}

documented!(get = GET, post = POST, put = PUT, patch = PATCH, delete = DELETE);

/// Routes that stand under one heading of the document.
pub(super) fn section(section: &'static str, routes: impl IntoIterator<Item = Route>) -> Vec<Route> {
    routes.into_iter().map(|route| Route { section, ..route }).collect()
}

impl Route {
    /// Says what the handler's signature does not.
    pub(super) fn also(mut self, describe: fn(&mut Operation<'_>)) -> Self {
        self.descriptions.push(describe);
        self
    }
}

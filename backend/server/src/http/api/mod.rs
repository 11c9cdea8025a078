//! The handlers of `/api/v1`, a file per resource. The types in `shared/src/api` describe each route.

pub mod agents;
pub mod applications;
pub mod archive;
pub mod audit;
pub mod badges;
pub mod charts;
pub mod commits;
pub mod comparisons;
pub mod delivery;
pub mod displays;
mod download;
pub mod enrolments;
pub mod environments;
pub mod exposure;
pub mod inventory;
pub mod live;
pub mod mapping;
pub mod namespaces;
pub mod notifications;
pub mod platforms;
pub mod releases;
pub mod report;
pub mod reports;
pub mod services;
pub mod targets;
pub mod tokens;
pub mod updates;
pub mod users;
pub mod vulnerabilities;
pub mod workspace;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;

use crate::access::Principal;
use crate::failure::Failure;
use crate::http::Answer;

type Who = Extension<Principal>;
type Created<T> = WithStatus<201, T>;

/// JSON with a status other than 200, which is part of its type so that the OpenAPI document knows it.
pub struct WithStatus<const STATUS: u16, T>(pub T);

impl<const STATUS: u16, T> WithStatus<STATUS, T> {
    pub const STATUS: StatusCode = match StatusCode::from_u16(STATUS) {
        Ok(status) => status,
        Err(_) => panic!("this is no HTTP status"),
    };
}

impl<const STATUS: u16, T: Serialize> IntoResponse for WithStatus<STATUS, T> {
    fn into_response(self) -> Response {
        (Self::STATUS, Json(self.0)).into_response()
    }
}

fn created<T>(value: T) -> Created<T> {
    WithStatus(value)
}

/// For a read that saves what it fetches, which a client that hangs up must not cut short.
async fn to_the_end<T: Send + 'static>(
    read: impl Future<Output = Answer<T>> + Send + 'static,
) -> Answer<Json<T>> {
    Ok(Json(tokio::spawn(read).await.map_err(|error| Failure::Bug(error.to_string()))??))
}

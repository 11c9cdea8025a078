//! The handlers of `/api/v1`, a file per resource. The types in `shared/src/api` describe each route.

pub mod agents;
pub mod comparisons;
pub mod displays;
pub mod environments;
pub mod inventory;
pub mod live;
pub mod mapping;
pub mod reports;
pub mod services;
pub mod targets;
pub mod tokens;
pub mod updates;
pub mod upstream;
pub mod workspace;

use axum::http::StatusCode;
use axum::{Extension, Json};

use crate::access::Principal;

type Who = Extension<Principal>;
type Created<T> = (StatusCode, Json<T>);

fn created<T>(value: T) -> Created<T> {
    (StatusCode::CREATED, Json(value))
}

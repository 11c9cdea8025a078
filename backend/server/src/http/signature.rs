//! Reads what a route takes and answers from its handler's own signature, so that the two cannot differ.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::{Extension, Json};
use schemars::JsonSchema;

use super::api::WithStatus;
use super::extract::{Delivery, Message, Named, Payload, Query};
use super::operation::Operation;
use crate::failure::Failure;

/// An argument or a result of a handler.
pub trait Described {
    fn describe(_: &mut Operation<'_>) {}
}

pub trait Signature<Arguments> {
    fn describe(operation: &mut Operation<'_>);
}

macro_rules! signatures {
    ($(($($argument:ident),+))+) => {$(
        impl<F, Reply, $($argument: Described),+> Signature<($($argument,)+)> for F
        where
            F: Fn($($argument),+) -> Reply,
            Reply: Future<Output: Described>,
        {
            fn describe(operation: &mut Operation<'_>) {
                $($argument::describe(operation);)+
                Reply::Output::describe(operation);
            }
        }
    )+};
}

signatures!((A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E));

impl<T> Described for State<T> {}
impl<T> Described for Extension<T> {}
impl Described for HeaderMap {}
/// Its name is in the route's path.
impl<T> Described for Named<T> {}
/// The route table says what a hand-made answer holds.
impl Described for Response {}

impl<T: JsonSchema> Described for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<T>();
    }
}

macro_rules! bodies {
    ($($extractor:ident),+) => {$(
        impl<T: JsonSchema> Described for $extractor<T> {
            fn describe(operation: &mut Operation<'_>) {
                operation.body::<T>();
            }
        }
    )+};
}

bodies!(Payload, Message, Delivery);

impl<T: Described> Described for Result<T, Failure> {
    fn describe(operation: &mut Operation<'_>) {
        T::describe(operation);
    }
}

impl<T: JsonSchema> Described for Json<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.answers::<T>(StatusCode::OK);
    }
}

impl<const STATUS: u16, T: JsonSchema> Described for WithStatus<STATUS, T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.answers::<T>(Self::STATUS);
    }
}

impl Described for StatusCode {
    fn describe(operation: &mut Operation<'_>) {
        operation.answers_nothing(StatusCode::NO_CONTENT);
    }
}

use gloo_net::http::{Headers, Method, RequestBuilder};
use goliash_shared::api::Problem;
use leptos::prelude::window;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::UnwrapThrowExt;

use crate::browser::{address, json};

pub const API: &str = "/api/v1";

/// One request. A route that does not start with a slash is under [`API`].
#[derive(Clone)]
pub struct Call {
    method: Method,
    route: String,
    body: Option<String>,
}

/// A successful answer.
pub struct Answer {
    pub headers: Headers,
    pub body: String,
}

impl Call {
    pub fn get(route: impl Into<String>) -> Self {
        Self::new(Method::GET, route.into())
    }

    pub fn post(route: impl Into<String>) -> Self {
        Self::new(Method::POST, route.into())
    }

    pub fn put(route: impl Into<String>) -> Self {
        Self::new(Method::PUT, route.into())
    }

    pub fn patch(route: impl Into<String>) -> Self {
        Self::new(Method::PATCH, route.into())
    }

    pub fn delete(route: impl Into<String>) -> Self {
        Self::new(Method::DELETE, route.into())
    }

    fn new(method: Method, route: String) -> Self {
        Self { method, route, body: None }
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        Self { body: Some(serde_json::to_string(body).unwrap_throw()), ..self }
    }

    pub async fn read<T: DeserializeOwned>(self) -> Result<T, Problem> {
        self.answer().await?.parse()
    }

    /// For a call whose answer says nothing that is needed.
    pub async fn send(self) -> Result<(), Problem> {
        self.answer().await.map(drop)
    }

    pub async fn answer(self) -> Result<Answer, Problem> {
        let in_api = !self.route.starts_with('/');
        let url = if in_api { format!("{API}/{}", self.route) } else { self.route };
        let builder = RequestBuilder::new(&url).method(self.method);
        let request = match self.body {
            Some(body) => builder.header("content-type", "application/json").body(body),
            None => builder.build(),
        };
        let response = request.map_err(unreachable)?.send().await.map_err(unreachable)?;
        let body = response.text().await.map_err(unreachable)?;
        if response.ok() {
            return Ok(Answer { headers: response.headers(), body });
        }
        let status = response.status();
        if status == 401 && in_api {
            sign_in_again();
        }
        // A proxy in between answers in a format of its own.
        Err(json::read(&body).unwrap_or_else(|_| {
            failure(format!("The server answered with status {status}. Try again in a moment."))
        }))
    }
}

impl Answer {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        json::read(&self.body).map_err(|error| {
            failure(format!("The server's answer is unreadable ({error}). Reload the page."))
        })
    }
}

/// What is wrong with a field, found before anything was sent.
pub fn refusal(field: &str, reason: impl ToString) -> Problem {
    Problem { field: Some(field.to_owned()), ..failure(reason.to_string()) }
}

fn failure(detail: String) -> Problem {
    Problem { status: 0, title: String::new(), detail, field: None }
}

fn unreachable(_: gloo_net::Error) -> Problem {
    failure("The server cannot be reached. Check your connection, then try again.".to_owned())
}

fn sign_in_again() {
    let location = window().location();
    let here = location.pathname().unwrap_or_default() + &location.search().unwrap_or_default();
    address::load(&address::with_query("/login", &[("next", &here)]));
}

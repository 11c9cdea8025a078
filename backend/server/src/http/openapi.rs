//! The OpenAPI document, generated from the route table, the handlers' signatures and the types' comments.

use std::sync::{LazyLock, OnceLock};

use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::Response;
use goliash_shared::api::Problem;
use regex::Regex;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::listing::Paging;
use super::operation::{JSON, Operation};
use super::{Access, Route, caching};
use crate::encoded::Encoded;

pub async fn serve(headers: HeaderMap, routes: fn() -> Vec<Route>) -> Response {
    static DOCUMENT: OnceLock<Encoded> = OnceLock::new();
    caching::tagged(&headers, DOCUMENT.get_or_init(|| Encoded::json(&document(&routes()))))
}

/// Whether the route answers a list, and leaves paging it to the layer that does so for all.
pub fn needs_paging(route: &Route) -> bool {
    let settings = SchemaSettings::default().with(|settings| settings.definitions_path = "".into());
    route.method == Method::GET && Operation::of(route, &mut settings.into_generator()).is_unpaged_list()
}

fn document(routes: &[Route]) -> Value {
    let mut generator = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let (mut paths, mut tags) = (json!({}), Vec::new());
    for route in routes.iter().filter(|route| !route.summary.is_empty()) {
        paths[route.path][route.method.as_str().to_lowercase()] =
            Operation::of(route, &mut generator).finish(route);
        tags.push(json!({"name": route.section}));
    }
    tags.dedup();
    let bearer = |description: &str| json!({"type": "http", "scheme": "bearer", "description": description});
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Goliash",
            "version": crate::VERSION,
            "description": "Lists are bare arrays, errors are problem+json, and JSON reads have an ETag.",
        },
        "tags": tags,
        "paths": paths,
        "components": {
            "schemas": generator.take_definitions(true),
            "securitySchemes": {"api": bearer("An API token, glsh_api_…"), "agent": bearer("An agent token, glsh_agent_…"),
                "enrolment": bearer("An enrolment token, glsh_enrol_…")},
        },
    });
    drop_rust_links(&mut document);
    document
}

impl<'a> Operation<'a> {
    fn of(route: &Route, generator: &'a mut SchemaGenerator) -> Self {
        let variables =
            route.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameter = |name: &str| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string", "minLength": 1}});
        let mut operation =
            Self { generator, entry: json!({"parameters": variables.map(parameter).collect::<Value>()}) };
        route.descriptions.iter().for_each(|describe| describe(&mut operation));
        operation
    }

    fn is_unpaged_list(&self) -> bool {
        let mut parameters = self.entry["parameters"].as_array().into_iter().flatten();
        self.entry["responses"]["200"]["content"][JSON]["schema"]["type"] == "array"
            && parameters.all(|one| one["name"] != "limit")
    }

    fn finish(mut self, route: &Route) -> Value {
        if route.method == Method::GET && self.is_unpaged_list() {
            self.query::<Paging>();
        }
        if route.method == Method::GET && self.entry["responses"]["200"]["content"][JSON].is_object() {
            self.answers_nothing(StatusCode::NOT_MODIFIED);
        }
        let problem =
            json!({"application/problem+json": {"schema": self.generator.subschema_for::<Problem>()}});
        for (class, description) in [
            ("4XX", "Refused, and nothing changed"),
            ("503", "The database is unavailable, or the log is damaged"),
        ] {
            self.entry["responses"][class] = json!({"description": description, "content": problem});
        }
        let (scheme, who) = match route.access {
            Access::Role(role) => ("api", role.as_str()),
            Access::Enrolment => ("enrolment", "agent"),
            _ => ("agent", "agent"),
        };
        let words: Vec<&str> = route
            .path
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .skip(2)
            .collect();
        self.entry["operationId"] =
            json!(format!("{}_{}", route.method.as_str().to_lowercase(), words.join("_")));
        self.entry["summary"] = json!(route.summary);
        self.entry["tags"] = json!([route.section]);
        self.entry["security"] = json!([{scheme: []}]);
        self.entry["x-role"] = json!(who);
        self.entry
    }
}

/// Doc comments link to Rust items, as in ``[`Line`](super::Line)``.
fn drop_rust_links(value: &mut Value) {
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[`(?:\w+::)*([^`]+)`\](\([^)]*\))?").expect("the pattern is valid"));
    match value {
        Value::String(text) => *text = LINK.replace_all(text, "`$1`").into_owned(),
        Value::Array(items) => items.iter_mut().for_each(drop_rust_links),
        Value::Object(fields) => fields.values_mut().for_each(drop_rust_links),
        _ => {}
    }
}

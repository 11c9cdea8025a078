//! The OpenAPI document, generated from the route table, the handlers' signatures and the types' comments.

mod signature;

use std::sync::LazyLock;

use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::Response;
use goliash_shared::api::Problem;
use regex::Regex;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

pub use signature::Signature;

use super::listing::Paging;
use super::{Access, Route, caching, routes};
use crate::encoded::Encoded;

const JSON: &str = "application/json";

/// One route's entry, as it is being filled in.
pub struct Operation<'a> {
    generator: &'a mut SchemaGenerator,
    entry: Value,
}

pub async fn serve(headers: HeaderMap) -> Response {
    static DOCUMENT: LazyLock<Encoded> = LazyLock::new(|| Encoded::json(&document()));
    caching::tagged(&headers, &DOCUMENT)
}

/// Whether the route answers a list, and leaves paging it to the layer that does so for all.
pub fn needs_paging(route: &Route) -> bool {
    let settings = SchemaSettings::default().with(|settings| settings.definitions_path = "".into());
    route.method == Method::GET && Operation::of(route, &mut settings.into_generator()).is_unpaged_list()
}

fn document() -> Value {
    let mut generator = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let (mut paths, mut tags) = (json!({}), Vec::new());
    for route in routes().iter().filter(|route| !route.summary.is_empty()) {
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
            "securitySchemes": {"api": bearer("An API token, glsh_api_…"), "agent": bearer("An agent token, glsh_agent_…")},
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

    pub fn query<T: JsonSchema>(&mut self) {
        let schema = T::json_schema(self.generator).to_value();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let required =
                schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
            let mut parameter = json!({"name": name, "in": "query", "required": required, "schema": without_null(field.clone())});
            if let Some(description) = field.get("description") {
                parameter["description"] = description.clone();
            }
            self.entry["parameters"]
                .as_array_mut()
                .into_iter()
                .for_each(|parameters| parameters.push(parameter.clone()));
        }
    }

    pub fn body<T: JsonSchema>(&mut self) {
        self.entry["requestBody"] =
            json!({"required": true, "content": {JSON: {"schema": self.generator.subschema_for::<T>()}}});
    }

    pub fn answers<T: JsonSchema>(&mut self, status: StatusCode) {
        let schema = self.generator.subschema_for::<T>();
        self.response(status)["content"][JSON] = json!({"schema": schema});
    }

    /// A body that is not one JSON value.
    pub fn streams(&mut self, media_type: &str) {
        self.response(StatusCode::OK)["content"][media_type] = json!({});
    }

    pub fn answers_nothing(&mut self, status: StatusCode) {
        self.response(status);
    }

    fn response(&mut self, status: StatusCode) -> &mut Value {
        let response = &mut self.entry["responses"][status.as_str()];
        response["description"] = json!(status.canonical_reason());
        response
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
        for (class, description) in
            [("4XX", "Refused, and nothing changed"), ("503", "The database or the log is in trouble")]
        {
            self.entry["responses"][class] = json!({"description": description, "content": problem});
        }
        let (scheme, who) = match route.access {
            Access::Role(role) => ("api", role.as_str()),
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

/// A query has no way to say null: an optional parameter is left out.
fn without_null(mut schema: Value) -> Value {
    if let Some(inner) = schema.pointer_mut("/anyOf/0") {
        return inner.take();
    }
    if let Some(kind) = schema.pointer_mut("/type/0") {
        schema["type"] = kind.take();
    }
    schema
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

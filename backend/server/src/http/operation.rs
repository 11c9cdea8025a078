//! One route's entry in the OpenAPI document.

use axum::http::StatusCode;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

pub const JSON: &str = "application/json";

pub struct Operation<'a> {
    pub generator: &'a mut SchemaGenerator,
    pub entry: Value,
}

impl Operation<'_> {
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

//! The API's reference, drawn from its OpenAPI document.

use goliash_shared::matrix::Filter;
use leptos::prelude::*;
use serde_json::Value;

use crate::browser::address::typed_param;
use crate::components::{Empty, Icon, Loaded, Page, SearchBox, icon};
use crate::server::Remote;

/// How many levels of nested types open under a route. Some types hold themselves.
const DEPTH: usize = 4;

#[component]
pub fn ReferencePage() -> impl IntoView {
    let (document, words) = (Remote::<Value>::once(|| Some("openapi.json".to_owned())), typed_param("q"));
    let sections = move |document: Value| {
        let filter = Filter::new(&words.read());
        let schemas = StoredValue::new(document["components"]["schemas"].clone());
        let section = |tag: &Value| {
            let routes = fields(&document["paths"]).flat_map(|(path, methods)| {
                fields(methods).map(move |(method, entry)| (method, path, entry))
            });
            let routes = routes.filter(|(method, path, entry)| {
                entry["tags"][0] == tag["name"]
                    && filter.accepts(&format!("{method} {path} {}", text(&entry["summary"])).to_lowercase())
            });
            let routes: Vec<AnyView> =
                routes.map(|(method, path, entry)| operation(method, path, entry.clone(), schemas)).collect();
            (!routes.is_empty()).then(|| view! { <section class="section"><h2>{text(&tag["name"])}</h2><div class="panel">{routes}</div></section> })
        };
        let sections: Vec<_> = items(&document["tags"]).filter_map(section).collect();
        match sections.is_empty() {
            true => view! { <Empty symbol=Icon::Search title="No match" text="No route fits the filter." /> }
                .into_any(),
            false => sections.into_any(),
        }
    };
    let actions = || view! { <a class="button" href="/api/v1/openapi.json" download="goliash-openapi.json">{icon(Icon::Download)} "OpenAPI document"</a> };
    view! {
        <Page title="API reference" lead="Send a token as Authorization: Bearer. Lists are bare arrays, and errors are problem+json." narrow=true actions>
            <div class="toolbar"><SearchBox label="Filter the routes" value=words main=true /></div>
            <div class="reference"><Loaded remote=document children=sections /></div>
        </Page>
    }
}

/// Its details are drawn only once it is opened, as all of them together are many thousands of nodes.
fn operation(method: &str, path: &str, entry: Value, schemas: StoredValue<Value>) -> AnyView {
    let (opened, summary, role) = (RwSignal::new(false), text(&entry["summary"]), text(&entry["x-role"]));
    let details = move || {
        let schemas = &*schemas.read_value();
        let parameter = |one: &Value| {
            field(
                &text(&one["name"]),
                one["required"] == true,
                &one["schema"],
                &one["description"],
                schemas,
                DEPTH,
            )
        };
        let parameters: Vec<AnyView> = items(&entry["parameters"]).map(parameter).collect();
        let content = |title: String, content: &Value| {
            let one = |(kind, media): (&String, &Value)| {
                let name = if media["schema"].is_null() {
                    kind.clone()
                } else {
                    type_name(&media["schema"], schemas)
                };
                view! { <code class="muted">{name}</code> {members(&media["schema"], schemas, DEPTH)} }
            };
            view! { <h3>{title}</h3> {fields(content).map(one).collect_view()} }
        };
        let answers = fields(&entry["responses"]).filter(|(status, _)| status.starts_with('2'));
        view! {
            <div>
                {(!parameters.is_empty()).then(|| view! { <h3>"Parameters"</h3><ul>{parameters}</ul> })}
                {entry.get("requestBody").map(|body| content("Request".to_owned(), &body["content"]))}
                {answers.map(|(status, answer)| content(format!("Answer {status}"), &answer["content"])).collect_view()}
            </div>
        }
    };
    view! {
        <details on:toggle=move |_| opened.set(true)>
            <summary>
                <code class="method">{method.to_uppercase()}</code>
                <code>{path.to_owned()}</code>
                <span class="muted">{summary}</span>
                <span class="note">{role}</span>
            </summary>
            {move || opened.get().then(&details)}
        </details>
    }
    .into_any()
}

fn members(schema: &Value, schemas: &Value, depth: usize) -> Option<AnyView> {
    let schema = innermost(schema, schemas);
    let variants = items(&schema["oneOf"]).filter_map(|variant| members(variant, schemas, depth));
    let is_required = |name: &str| items(&schema["required"]).any(|required| required == name);
    let member = |(name, own): (&String, &Value)| {
        field(name, is_required(name), own, &own["description"], schemas, depth)
    };
    let own = (depth > 0 && schema["properties"].is_object())
        .then(|| view! { <ul>{fields(&schema["properties"]).map(member).collect_view()}</ul> }.into_any());
    let lists: Vec<AnyView> = own.into_iter().chain(variants).collect();
    (!lists.is_empty()).then(|| lists.into_any())
}

fn field(
    name: &str,
    required: bool,
    schema: &Value,
    description: &Value,
    schemas: &Value,
    depth: usize,
) -> AnyView {
    view! {
        <li>
            <code>{name.to_owned()}</code>
            <code class="muted">{type_name(schema, schemas)}</code>
            {(!required).then(|| view! { <span class="note">"optional"</span> })}
            <span class="note">{text(description).replace('`', "")}</span>
            {members(schema, schemas, depth - 1)}
        </li>
    }
    .into_any()
}

/// The type behind references, lists, maps and optional values.
fn innermost<'a>(schema: &'a Value, schemas: &'a Value) -> &'a Value {
    let inner = ["/items", "/anyOf/0", "/additionalProperties"]
        .into_iter()
        .find_map(|path| schema.pointer(path).filter(|inner| inner.is_object()));
    reference(schema).map(|name| &schemas[name]).or(inner).map_or(schema, |inner| innermost(inner, schemas))
}

fn type_name(schema: &Value, schemas: &Value) -> String {
    if let Some(name) = reference(schema) {
        let words: Vec<String> = items(&schemas[name]["enum"]).map(text).collect();
        return if words.is_empty() { name.to_owned() } else { words.join(" | ") };
    }
    match (schema.get("items"), schema.pointer("/anyOf/0"), schema.get("const")) {
        (Some(item), ..) => format!("[{}]", type_name(item, schemas)),
        (_, Some(first), _) => type_name(first, schemas),
        (.., Some(word)) => word.to_string(),
        _ => text(schema.pointer("/type/0").unwrap_or(&schema["type"])),
    }
}

fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

//! Reads JSON with the browser's parser. Rust's would be compiled once for every type that it reads.

use serde::de::DeserializeOwned;
use serde_wasm_bindgen::{Error, from_value};
use wasm_bindgen::JsValue;

pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    from_value(parse(text)?).map_err(reason)
}

fn parse(text: &str) -> Result<JsValue, String> {
    js_sys::JSON::parse(text).map_err(|_| "it is not JSON".to_owned())
}

fn reason(error: Error) -> String {
    js_sys::Error::from(JsValue::from(error)).message().into()
}

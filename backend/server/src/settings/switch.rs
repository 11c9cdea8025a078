//! Settings that are true or false.

use anyhow::{Result, anyhow};

pub(super) fn read(setting: &impl Fn(&str) -> Result<Option<String>>, name: &str) -> Result<Option<bool>> {
    let checked = |typed: String| {
        parse(&typed).ok_or_else(|| anyhow!("GOLIASH_{name} is {typed:?}; set it to true or false"))
    };
    setting(name)?.map(checked).transpose()
}

pub(super) fn parse(typed: &str) -> Option<bool> {
    match typed.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}

//! Prints answers: tables for people, JSON for programs. Results go to standard output, remarks to standard error.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use axum::body::Body;
use comfy_table::{Table, presets};
use futures::TryStreamExt;
use goliash_shared::api::IssuedToken;
use goliash_shared::time::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Answers arrive as JSON values, so that `-json` also passes on the fields of a newer server.
#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn show<T: DeserializeOwned>(
        self,
        answer: Value,
        for_people: impl FnOnce(T) -> Result<()>,
    ) -> Result<()> {
        match self.json {
            true => bytes(format!("{answer:#}\n").as_bytes()),
            false => for_people(serde_json::from_value(answer)?),
        }
    }

    /// `none` is the remark for an empty list.
    pub fn list<T: DeserializeOwned, const N: usize>(
        self,
        answer: Value,
        none: &str,
        header: [&str; N],
        row: impl Fn(T) -> [String; N],
    ) -> Result<()> {
        self.show(answer, |items: Vec<T>| {
            table(none, &header, items.into_iter().map(|item| row(item).to_vec()))
        })
    }

    /// Confirms a change.
    pub fn done<T: DeserializeOwned>(self, answer: Value, sentence: impl FnOnce(T) -> String) -> Result<()> {
        self.show(answer, |value| line(sentence(value)))
    }

    /// The secret stands alone on standard output, so that a script can capture it.
    pub fn secret(self, answer: Value) -> Result<()> {
        self.show(answer, |issued: IssuedToken| {
            eprintln!("The token of {}. It is shown only this once.", printable(&issued.name));
            line(issued.token)
        })
    }
}

pub fn table(none: &str, header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().map(|title| printable(title)));
    table.add_rows(rows.map(|row| {
        row.into_iter().map(|cell| if cell.is_empty() { "-".to_owned() } else { printable(&cell) })
    }));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    if table.is_empty() {
        eprintln!("{none}");
        return Ok(());
    }
    bytes(format!("{}\n", table.trim_fmt()).as_bytes())
}

pub fn line(text: impl Display) -> Result<()> {
    bytes(format!("{}\n", printable(&text.to_string())).as_bytes())
}

pub fn bytes(bytes: &[u8]) -> Result<()> {
    write(bytes).map(drop)
}

pub async fn stream(export: Body) -> Result<()> {
    let mut chunks = export.into_data_stream();
    while let Some(chunk) = chunks.try_next().await.context("the export broke off, and is incomplete")? {
        if !write(&chunk)? {
            break;
        }
    }
    Ok(())
}

/// Whether anyone still reads. A reader such as `head` may leave early, and a check must still end with its verdict.
fn write(bytes: &[u8]) -> Result<bool> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true).context("cannot write to standard output"),
    }
}

/// A workload's name must not be able to steer the terminal, or to forge a row.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

pub fn optional(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn to_the_second(moment: Timestamp) -> String {
    Timestamp::from_seconds(moment.seconds()).to_string()
}

pub fn put_off_until(until_version: Option<&str>, until: Option<Timestamp>) -> String {
    let version = until_version.map(|version| format!("up to {version}"));
    let time = until.map(|until| format!("until {}", to_the_second(until)));
    version.into_iter().chain(time).collect::<Vec<String>>().join(", ")
}

/// In place of the environment that a preview does not have.
pub fn preview() -> String {
    "(preview)".to_owned()
}

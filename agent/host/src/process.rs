//! What both binaries need from the operating system: settings, logging, signals and the clock.

use std::io::IsTerminal;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use goliash_shared::time::Timestamp;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// The only read of the wall clock, to the millisecond.
#[allow(clippy::disallowed_methods)]
pub fn now() -> Timestamp {
    let millis = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    Timestamp::from_micros(i64::try_from(millis * 1000).unwrap_or(i64::MAX))
}

/// `GOLIASH_<name>`, else the content of the file that `GOLIASH_<name>_FILE` names. Empty is `None`.
pub fn setting(name: &str) -> Result<Option<String>> {
    let variable = |key: String| std::env::var_os(key).and_then(|value| non_blank(&value.to_string_lossy()));
    if let Some(value) = variable(format!("GOLIASH_{name}")) {
        return Ok(Some(value));
    }
    let Some(path) = variable(format!("GOLIASH_{name}_FILE")) else { return Ok(None) };
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {path}, which GOLIASH_{name}_FILE names"))?;
    Ok(non_blank(&text))
}

/// A value without the byte order mark and the white space that editors add. Blank is `None`.
pub fn non_blank(text: &str) -> Option<String> {
    Some(text.trim_start_matches('\u{feff}').trim().to_owned()).filter(|value| !value.is_empty())
}

/// Logs to standard error as `GOLIASH_LOG_LEVEL` and `GOLIASH_LOG_FORMAT` ask.
pub fn init_logging() {
    let word = |name: &str| setting(name).ok().flatten().map(|word| word.to_ascii_lowercase());
    let level = word("LOG_LEVEL").map(|word| word.replace("warning", "warn").parse::<LevelFilter>());
    let format = word("LOG_FORMAT");
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match format.as_deref() {
        Some("json") => lines.json().flatten_event(true).boxed(),
        _ => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
    };
    // Client libraries log whole replies, secrets included, so only our own crates are logged.
    let chosen = level.clone().and_then(Result::ok).unwrap_or(LevelFilter::INFO);
    let ours = Targets::new().with_target("goliash", chosen);
    // This fails only when a logger is already installed.
    let _ = tracing_subscriber::registry().with(lines).with(ours).try_init();
    if matches!(level, Some(Err(_))) {
        tracing::warn!("GOLIASH_LOG_LEVEL is not error, warn, info, debug or trace; using info");
    }
    if !matches!(format.as_deref(), None | Some("text" | "json")) {
        tracing::warn!("GOLIASH_LOG_FORMAT is not text or json; using text");
    }
}

/// Resolves on Ctrl+C or SIGTERM.
pub async fn shutdown_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = terminate.recv() => return,
            Ok(()) = tokio::signal::ctrl_c() => return,
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}

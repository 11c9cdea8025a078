use crate::api::{CellDrift, DriftKind, RolloutStatus, State};

pub const STALE_BADGE: &str = "stale data";
pub const DECLARED_ONLY_BADGE: &str = "declared only";

/// A drift in a few words, such as `behind staging` or `1.27.3 released`, which suits a team's own builds too.
pub fn drift_badge(drift: &CellDrift) -> String {
    let detail = &drift.detail;
    let (words, subject) = match drift.kind {
        DriftKind::Env => ("behind", detail.other_in.as_deref().or(Some("env"))),
        DriftKind::Upstream => (detail.other.as_deref().unwrap_or("newer version"), Some("released")),
        DriftKind::Inconsistent => ("targets disagree", None),
        DriftKind::Declared => ("declared", detail.other.as_deref()),
        DriftKind::Eol => ("end of life", detail.eol.as_deref()),
        DriftKind::Rollout if detail.status == Some(RolloutStatus::Stuck) => ("rollout stuck", None),
        DriftKind::Rollout => (detail.reason.as_deref().unwrap_or("failing"), None),
    };
    subject.map_or_else(|| words.to_owned(), |subject| format!("{words} {subject}"))
}

/// Such as `exploited CVE-2025-1974`.
pub fn exploited_badge(ids: &[String]) -> Option<String> {
    let more = if ids.len() > 1 { format!(" +{}", ids.len() - 1) } else { String::new() };
    ids.first().map(|id| format!("exploited {id}{more}"))
}

pub fn state_title(state: State) -> &'static str {
    match state {
        State::Attention => "Needs attention",
        State::Behind => "Behind",
        State::Unknown => "Unknown",
        State::Current => "Up to date",
    }
}

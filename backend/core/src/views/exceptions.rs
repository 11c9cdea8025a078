//! The acknowledgements and put-offs that held at any time in a period, withdrawn ones too.

use goliash_shared::api::line_title;
use goliash_shared::time::Timestamp;

use crate::estate::{Acknowledgement, EnvironmentId, Estate, PutOff, same_name};

pub struct Exception<'a> {
    /// Such as `acknowledgement 7`.
    pub id: String,
    pub kind: &'a str,
    pub subject: String,
    pub app: Option<&'a str>,
    pub environment: Option<&'a str>,
    pub vulnerability: Option<&'a str>,
    pub reason: Option<&'a str>,
    pub created_at: Timestamp,
    pub until_version: Option<&'a str>,
    pub until: Option<Timestamp>,
    pub withdrawn_at: Option<Timestamp>,
}

/// Every one ever made, with its id and when it was withdrawn.
pub(super) fn acknowledgements(
    estate: &Estate,
) -> impl Iterator<Item = (u32, &Acknowledgement, Option<Timestamp>)> {
    let withdrawn =
        estate.upstreams.withdrawn_acknowledgements.iter().map(|(id, one, at)| (*id, one, Some(*at)));
    estate.upstreams.acknowledgements.iter().map(|(id, one)| (*id, one, None)).chain(withdrawn)
}

/// Oldest first.
pub fn between<'a>(
    estate: &'a Estate,
    from: Timestamp,
    to: Timestamp,
    environment: Option<&str>,
) -> Vec<Exception<'a>> {
    let acknowledged = acknowledgements(estate).map(|(id, one, withdrawn_at)| Exception {
        id: format!("acknowledgement {id}"),
        kind: one.kind.as_str(),
        subject: line_title(&estate.service(one.service).name, one.component.as_deref(), None),
        app: one.terms.app.as_deref(),
        environment: one.terms.environment.map(|id| estate.config.environment_name(EnvironmentId(id))),
        vulnerability: one.vulnerability.as_deref(),
        reason: one.reason.as_deref(),
        created_at: one.created_at,
        until_version: one.terms.until_version.as_deref(),
        until: one.terms.until,
        withdrawn_at,
    });
    let withdrawn = estate.upstreams.withdrawn_put_offs.iter().map(|(id, one, at)| (*id, one, Some(*at)));
    let put_offs = estate.upstreams.put_offs.iter().map(|(id, one)| (*id, one, None)).chain(withdrawn);
    let put_off = put_offs.map(|(id, PutOff { terms, reason, created_at }, withdrawn_at)| Exception {
        id: format!("put-off {id}"),
        kind: "update",
        subject: terms.title.clone(),
        app: None,
        environment: None,
        vulnerability: None,
        reason: reason.as_deref(),
        created_at: *created_at,
        until_version: terms.until_version.as_deref(),
        until: terms.until,
        withdrawn_at,
    });
    let held = |one: &Exception<'_>| {
        one.created_at <= to
            && one.until.into_iter().chain(one.withdrawn_at).all(|end| end > from)
            && environment.zip(one.environment).is_none_or(|(wanted, own)| same_name(own, wanted))
    };
    let mut all: Vec<Exception<'a>> = acknowledged.chain(put_off).filter(held).collect();
    all.sort_by_key(|one| one.created_at);
    all
}

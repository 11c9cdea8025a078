//! Putting off a release or a drift, or accepting a vulnerability.

use goliash_shared::api::{AcknowledgementKind, NewAcknowledgement};
use goliash_shared::image::{is_tag, short_digest};
use goliash_shared::redact;
use goliash_shared::scan::advisory_id;
use goliash_shared::time::Timestamp;
use goliash_shared::version::{is_floating, numbers};

use super::names;
use crate::drift::UpstreamComparison;
use crate::drift::acknowledgements::has_same_major;
use crate::estate::{Estate, PRESENT, WorkloadAt, same_name};
use crate::lines::{self, LineFinder, LineMembers};
use crate::log::event::Event;
use crate::log::published::{Terms, UpstreamEvent};
use crate::refusal::Refusal;

const MAX_REASON_LENGTH: usize = 1000;

/// Its id, and its event unless the very same is already there.
pub fn add(estate: &Estate, new: &NewAcknowledgement, now: Timestamp) -> Result<(u32, Vec<Event>), Refusal> {
    let service = names::service(estate, &new.service).map_err(|refusal| refusal.in_field("service"))?;
    let given = |field: &Option<String>| {
        field.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
    };
    let environment = given(&new.environment).map(|name| names::environment(estate, &name));
    let lines = lines::of_service(estate, service, PRESENT);
    let line = given(&new.component).map(|typed| names::component(&lines, &typed)).transpose()?;
    let component = line.map(|line| line.name.program());
    let app = given(&new.app).map(|wanted| {
        let mut finder = LineFinder::new(estate);
        let mut apps = estate.workloads_of(service, PRESENT).filter_map(|seen| finder.application(&seen));
        let found = apps.find(|app| same_name(app.name, &wanted) || same_name(app.given_name, &wanted));
        found
            .map(|app| if same_name(app.name, &wanted) { app.name } else { app.given_name }.to_owned())
            .ok_or_else(|| Refusal::invalid("app", format!("no application {wanted:?} runs this service")))
    });
    let terms = Terms {
        kind: new.kind.to_string(),
        app: app.transpose()?,
        environment: environment
            .transpose()
            .map_err(|refusal| refusal.in_field("environment"))?
            .map(|id| id.0),
        until_version: given(&new.until_version),
        until: new.until.or(new.duration.map(|duration| now + duration)),
    };
    let (vulnerability, reason) =
        (vulnerability(new, given(&new.vulnerability))?, reason(new.reason.as_deref())?);
    // The matrix shows a pin as the start of its digest.
    let is_pin = |text: &str| text.starts_with("sha256:") && short_digest(text) == text;
    let is_in_use = |text: &str| {
        let workloads = lines.iter().flat_map(|line| &line.workloads);
        workloads.flat_map(WorkloadAt::main_images).any(|image| image.tag == Some(text))
    };
    let is_version = |text: &str| {
        is_pin(text) || (is_tag(text) && (numbers(text).is_some() || !is_floating(text) || is_in_use(text)))
    };
    match (&terms.until_version, terms.until) {
        _ if new.until.is_some() && new.duration.is_some() => {
            Err(Refusal::invalid("for", "give a time or a duration, not both"))
        }
        (Some(_), _) if vulnerability.is_some() => Err(Refusal::invalid(
            "until_version",
            "a vulnerability is accepted for a time, not up to a version",
        )),
        (None, None) => {
            Err(Refusal::invalid("until", "say when it ends: at a version, at a time or after a duration"))
        }
        (Some(version), _) if !is_version(version) => Err(Refusal::invalid(
            "until_version",
            format!("{version:?} is no tag with a version, and nothing runs it"),
        )),
        (Some(version), _)
            if component.is_none()
                && !lines.is_empty()
                && !lines.iter().any(|line| may_mean(line, version, now)) =>
        {
            Err(Refusal::invalid(
                "component",
                format!("the service has several programs; say which one {version} is a version of"),
            ))
        }
        (_, Some(until)) if until <= now => {
            Err(Refusal::invalid("until", format!("{until} is not in the future")))
        }
        _ => Ok(()),
    }?;
    let mut known = estate.upstreams.acknowledgements.iter();
    if let Some((id, _)) = known.find(|(_, known)| {
        (known.service, known.component.as_deref()) == (service, component)
            && (&known.terms, &known.vulnerability, &known.reason) == (&terms, &vulnerability, &reason)
    }) {
        return Ok((*id, Vec::new()));
    }
    let (id, service) = (estate.upstreams.last_acknowledgement + 1, estate.service(service).name.clone());
    let event = Event::Upstream(UpstreamEvent::Acknowledged { id, service, terms }).for_component(component);
    Ok((id, vec![event.annotated(reason, vulnerability)]))
}

fn vulnerability(new: &NewAcknowledgement, typed: Option<String>) -> Result<Option<String>, Refusal> {
    match (new.kind, typed) {
        (AcknowledgementKind::Vulnerability, typed) => {
            typed.as_deref().and_then(advisory_id).map(Some).ok_or_else(|| {
                Refusal::invalid("vulnerability", "give the advisory's id, such as CVE-2025-1974")
            })
        }
        (_, Some(_)) => Err(Refusal::invalid("vulnerability", "it goes with the kind vulnerability")),
        (_, None) => Ok(None),
    }
}

/// One line, without the mail addresses and the URLs' credentials that the log must not hold.
pub(super) fn reason(typed: Option<&str>) -> Result<Option<String>, Refusal> {
    let line = typed.unwrap_or_default().split_whitespace().collect::<Vec<&str>>().join(" ");
    match line.chars().count() {
        0 => Ok(None),
        length if length > MAX_REASON_LENGTH => Err(Refusal::invalid(
            "reason",
            format!("it has {length} characters, and the limit is {MAX_REASON_LENGTH}"),
        )),
        _ => Ok(Some(redact::label(&line.replace(char::is_control, "")).into_owned())),
    }
}

/// Whether an acknowledgement up to `version` that names no program would cover the line.
fn may_mean(line: &LineMembers<'_>, version: &str, now: Timestamp) -> bool {
    let latest = UpstreamComparison::new(line, now).latest(line.images()).map(|(tag, _)| tag);
    !line.name.has_siblings
        || line
            .images()
            .filter_map(|image| image.tag)
            .chain(latest.as_deref())
            .any(|tag| has_same_major(tag, version))
}

pub fn withdraw(estate: &Estate, typed: &str) -> Result<Vec<Event>, Refusal> {
    let id = typed.trim().parse().ok().filter(|id| estate.upstreams.acknowledgements.contains_key(id));
    let id = id.ok_or_else(|| Refusal::no_such("acknowledgement", typed))?;
    Ok(vec![Event::Upstream(UpstreamEvent::AcknowledgementWithdrawn { id })])
}

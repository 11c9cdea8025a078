//! Makes a workload's text fit for the log: within its limits, without credentials, and with names that the API takes.
//!
//! Nothing here refuses a snapshot. What had to be left out is noted, and shows in the target's status.

use std::collections::BTreeMap;

use goliash_shared::image::{ImageRef, is_digest};
use goliash_shared::protocol::{
    Container, MAX_CONTAINERS, MAX_LABEL_BYTES, MAX_LABELS, MAX_TEXT_BYTES, Workload, kind, role,
};
use goliash_shared::redact;
use sha2::{Digest, Sha256};

use super::names;
use crate::mapping::{built_in_label_keys, is_namespace_label_key};

/// A label this short, in printable ASCII, needs no closer look.
const SHORT_LABEL_BYTES: usize = 100;

/// Gives each container's image, where that was a valid reference as sent, and what it had to leave out or cut.
pub fn workload(sent: &mut Workload) -> (Vec<Option<ImageRef>>, Vec<String>) {
    let mut faults = Vec::new();
    let texts = [("id", &sent.id), ("kind", &sent.kind), ("name", &sent.name)].into_iter();
    let texts = texts.chain(sent.namespace.iter().map(|text| ("namespace", text)));
    for (what, text) in
        texts.chain(sent.containers.iter().map(|container| ("container's name", &container.name)))
    {
        if text.len() > MAX_TEXT_BYTES {
            faults.push(format!("its {what} is cut to the limit of {MAX_TEXT_BYTES} bytes"));
        }
    }
    id(&mut sent.id);
    let containers = sent.containers.iter_mut().map(|container| &mut container.name);
    containers.chain([&mut sent.kind, &mut sent.name]).for_each(shown_text);
    // These become the names of applications.
    let job = (sent.kind == kind::NOMAD_JOB).then_some(&mut sent.name);
    sent.namespace.iter_mut().chain(job).for_each(|text| *text = name(text));
    if sent.containers.len() > MAX_CONTAINERS {
        faults.push(format!("only {MAX_CONTAINERS} of its {} containers are kept", sent.containers.len()));
        sent.containers.truncate(MAX_CONTAINERS);
    }
    let images = sent.containers.iter_mut().map(|one| container(one, &mut faults)).collect();
    let is_built_in = |key: &str| built_in_label_keys().any(|own| own.eq_ignore_ascii_case(key));
    if sent.labels.len() > MAX_LABELS {
        faults.push(format!("only {MAX_LABELS} of its {} labels are kept", sent.labels.len()));
        let mut room = MAX_LABELS.saturating_sub(sent.labels.keys().filter(|key| is_built_in(key)).count());
        sent.labels
            .retain(|key, _| is_built_in(key) || room.checked_sub(1).map(|left| room = left).is_some());
    }
    faults.extend(labels(&mut sent.labels, is_built_in));
    (images, faults)
}

/// Keeps only the labels that mapping reads. Gives what it had to leave out of those.
pub fn namespace(sent_name: &mut String, sent_labels: &mut BTreeMap<String, String>) -> Vec<String> {
    *sent_name = name(sent_name);
    sent_labels.retain(|key, _| is_namespace_label_key(key));
    labels(sent_labels, |_| true)
}

/// Two ids that differ still do afterwards.
fn id(text: &mut String) {
    let shown = redact::links(text);
    if shown != *text || text.len() > MAX_TEXT_BYTES {
        *text = with_hash(&shown, text);
    }
}

fn shown_text(text: &mut String) {
    if is_ordinary(text) {
        return;
    }
    // PostgreSQL takes no NUL in text, as in a waiting notification.
    let shown = redact::links(&text.replace('\0', " ")).into_owned();
    *text = if shown.len() > MAX_TEXT_BYTES {
        redact::links(&with_hash(&shown, text)).into_owned()
    } else {
        shown
    };
}

/// The nearest text that can stand in the API's paths.
pub fn name(text: &str) -> String {
    let mut shown = printable(text);
    shown_text(&mut shown);
    shown
}

fn container(sent: &mut Container, faults: &mut Vec<String>) -> Option<ImageRef> {
    sent.role.take_if(|word| word.len() > role::SIDECAR.len() * 2);
    let image = (sent.image.len() <= MAX_TEXT_BYTES).then(|| sent.image.trim().parse().ok()).flatten();
    // From a reference with a login in it, collectors take whatever follows the `@` for a digest.
    sent.digest.take_if(|digest| match image.is_some() {
        true => digest.len() > MAX_TEXT_BYTES || digest.trim().contains(|c: char| c == '@' || c.is_control()),
        false => !is_digest(digest.trim()),
    });
    if image.is_some() {
        return image;
    }
    sent.image = redact::image(&sent.image.trim().replace('\0', " ")).into_owned();
    if sent.image.len() > MAX_TEXT_BYTES {
        sent.image = "unknown (too long)".to_owned();
        faults.push(format!("an image is over the limit of {MAX_TEXT_BYTES} bytes"));
    }
    None
}

/// A label that `is_name` gives a service, an environment, an application or an owner. Others are rarely read, so
/// leaving one out is not worth a word.
fn labels(sent: &mut BTreeMap<String, String>, is_name: impl Fn(&str) -> bool) -> Vec<String> {
    let mut faults = Vec::new();
    sent.retain(|key, value| {
        if holds_a_login(key) && !is_name(key) {
            redact::MASK.clone_into(value);
        }
        if key.len() > MAX_TEXT_BYTES || is_ordinary(value) {
            return key.len() <= MAX_TEXT_BYTES;
        }
        let admitted = label(value, is_name(key));
        if let Some(reason) = admitted.as_ref().err().filter(|_| is_name(key)) {
            faults.push(format!("its label {key} is left out: {reason}"));
        }
        admitted.map(|shown| *value = shown).is_ok()
    });
    faults
}

/// Traefik and Caddy are configured by labels, passwords included.
fn holds_a_login(key: &str) -> bool {
    let has = |word: &str| {
        key.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    };
    ["basicauth", "basic_auth", "digestauth", "password"].into_iter().any(has)
}

fn label(value: &str, is_name: bool) -> Result<String, String> {
    if value.len() > MAX_LABEL_BYTES {
        return Err(format!("it is over the limit of {} KiB", MAX_LABEL_BYTES >> 10));
    }
    if is_name {
        let name = names::optional("label", &redact::label(value)).map_err(|refusal| refusal.reason)?;
        return Ok(name.unwrap_or_default());
    }
    // The workspace can make any label name the application.
    Ok(printable(&redact::label(&printable(value))))
}

fn is_ordinary(text: &str) -> bool {
    text.len() <= SHORT_LABEL_BYTES
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'@' && byte != b':')
        && !is_dots(text.trim())
}

/// Browsers and HTTP clients remove these from a URL's path.
fn is_dots(text: &str) -> bool {
    text == "." || text == ".."
}

fn printable(text: &str) -> String {
    match text.replace(char::is_control, " ").trim() {
        dots if is_dots(dots) => format!("({dots})"),
        shown => shown.to_owned(),
    }
}

fn with_hash(shown: &str, whole: &str) -> String {
    let mark = format!(" ({})", hex::encode(&Sha256::digest(whole)[..6]));
    shown[..shown.floor_char_boundary(MAX_TEXT_BYTES - mark.len())].to_owned() + &mark
}

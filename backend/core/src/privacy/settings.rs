//! Masks the secrets in a target's settings, and puts them back into settings that were read with masks.

use goliash_shared::redact::{self, MASK};
use goliash_shared::settings::{Secrets, TargetSettings};
use url::Url;

/// Fit for the log and for viewers.
pub fn without_secrets(settings: &TargetSettings) -> TargetSettings {
    masked(&Secrets::of(settings)).put_into(settings.clone())
}

pub fn masked(secrets: &Secrets) -> Secrets {
    Secrets {
        addresses: secrets.addresses.iter().map(|address| masked_address(address)).collect(),
        variables: secrets.variables.keys().map(|name| (name.clone(), MASK.to_owned())).collect(),
    }
}

/// `sent` with what each of its masks stands for in `stored`. The error gives a setting's key and the reason.
pub fn restored(mut sent: Secrets, stored: &Secrets) -> Result<Secrets, (Option<&'static str>, String)> {
    for (name, value) in sent.variables.iter_mut().filter(|(_, value)| *value == MASK) {
        let unknown = || {
            (
                Some("variables"),
                format!("{name} is `{MASK}`, but has no stored value to keep; give its value"),
            )
        };
        value.clone_from(stored.variables.get(name).ok_or_else(unknown)?);
    }
    let as_sent = sent.addresses.clone();
    for (index, address) in sent.addresses.iter_mut().enumerate().filter(|(_, address)| has_mask(address)) {
        // Addresses that look alike when masked are told apart by their order.
        let alike: Vec<&String> =
            stored.addresses.iter().filter(|own| masked_address(own) == *address).collect();
        let repeats = |among: &[String]| among.iter().filter(|other| **other == as_sent[index]).count();
        let whole = match alike.len() == repeats(&as_sent) {
            true => Some(alike[repeats(&as_sent[..index])].clone()),
            false => with_stored_parts(address, &stored.addresses),
        };
        *address = whole.ok_or_else(|| {
            let reason = format!(
                "`{MASK}` in {} keeps a stored secret only on the same scheme, host and port, and only if there is \
                 just one; give the whole address",
                masked_address(address)
            );
            (None, reason)
        })?;
    }
    Ok(sent)
}

fn masked_address(typed: &str) -> String {
    match Url::parse(typed).ok().filter(Url::has_host) {
        Some(url) => Some(redact::address(url.as_str())).filter(|shown| shown != url.as_str()),
        // A path, unless it is a URL that lacks its scheme.
        None => typed.contains([':', '?']).then(|| redact::image(typed).into_owned()),
    }
    .unwrap_or_else(|| typed.to_owned())
}

fn has_mask(address: &str) -> bool {
    let is_masked = |url: Url| {
        let mut parts =
            url.path().split('/').chain([url.username()]).chain(url.query()).chain(url.fragment());
        parts.any(|part| part == MASK)
    };
    match Url::parse(address).ok().filter(Url::has_host) {
        Some(url) => is_masked(url),
        None => address.starts_with(&format!("{MASK}@")) || address.ends_with(&format!("?{MASK}")),
    }
}

/// For an address that was edited around its masks. A secret never goes to another site than it was given for.
fn with_stored_parts(address: &str, stored: &[String]) -> Option<String> {
    let mut url = Url::parse(address).ok()?;
    let site = |url: &Url| (url.scheme().to_owned(), url.host_str().map(str::to_lowercase), url.port());
    let stored: Vec<Url> =
        stored.iter().filter_map(|own| Url::parse(own).ok()).filter(|own| site(own) == site(&url)).collect();
    let only = |part: &dyn Fn(&Url) -> Option<String>| {
        let mut found = stored.iter().filter_map(part);
        found.next().filter(|first| found.all(|other| other == *first))
    };
    if url.username() == MASK {
        let login = only(&|own| Some(own.authority().rsplit_once('@')?.0.to_owned()))?;
        let (user, password) =
            login.split_once(':').map_or((&*login, None), |(user, password)| (user, Some(password)));
        let password = url.password().or(password).map(str::to_owned);
        url.set_username(user).and(url.set_password(password.as_deref())).ok()?;
    }
    let part_at = |url: &Url, index: usize| url.path().split('/').nth(index).map(str::to_owned);
    let secret_at = |own: &Url, index: usize| {
        let public = Url::parse(&redact::address(own.as_str())).ok()?;
        part_at(own, index).filter(|_| part_at(&public, index).as_deref() == Some(MASK))
    };
    let parts = url.path().split('/').enumerate().map(|(index, part)| match part {
        MASK => only(&|own| secret_at(own, index)),
        _ => Some(part.to_owned()),
    });
    let path = parts.collect::<Option<Vec<String>>>()?.join("/");
    url.set_path(&path);
    if url.query() == Some(MASK) {
        url.set_query(Some(&only(&|own| own.query().map(str::to_owned))?));
    }
    if url.fragment() == Some(MASK) {
        url.set_fragment(Some(&only(&|own| own.fragment().map(str::to_owned))?));
    }
    Some(url.into())
}

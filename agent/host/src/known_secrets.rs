//! Finds a target's own secrets in its errors, whatever they look like.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use goliash_shared::redact::{self, MASK};
use goliash_shared::settings::{Platform, Secrets, TargetSettings};
use percent_encoding::percent_decode_str;
use url::{Url, form_urlencoded};

use crate::{Host, credentials, kubernetes};

const SECRET_VARIABLES: [&str; 3] = ["NOMAD_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
const ADDRESS_VARIABLES: [&str; 8] = [
    "DOCKER_HOST",
    "NOMAD_ADDR",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
];
/// Anything shorter would be found in ordinary words.
const SHORTEST_PASSWORD: usize = 4;
/// Most variables and parameters are no secret, and hiding `prod` or `1.3.0` would garble a message.
const SHORTEST_VALUE: usize = 8;
/// A message may have been cut in the middle of a secret.
const TELLING_START: usize = 12;

/// Each secret in every form that it is sent in.
#[derive(Default)]
pub struct KnownSecrets(Vec<String>);

impl KnownSecrets {
    /// Those in a target's settings, which the server knows too.
    pub fn in_settings(settings: &TargetSettings) -> Self {
        let (mut known, Secrets { addresses, variables }) = (Self::default(), Secrets::of(settings));
        addresses.iter().for_each(|address| known.add_address(address));
        variables.values().for_each(|value| known.add(value, SHORTEST_VALUE));
        known
    }

    /// Those, and the ones that this host presents for the target.
    pub async fn on_host(host: &Host, platform: Option<Platform>, settings: &TargetSettings) -> Self {
        let mut known = Self::in_settings(settings);
        ADDRESS_VARIABLES
            .iter()
            .filter_map(|name| host.variable(name))
            .for_each(|address| known.add_address(address));
        let mut held: Vec<String> =
            SECRET_VARIABLES.iter().filter_map(|name| host.variable(name)).map(str::to_owned).collect();
        match (platform, &settings.credentials_ref) {
            (Some(Platform::Kubernetes), _) => held.extend(kubernetes::kubeconfig_secrets(host)),
            (Some(Platform::Nomad | Platform::Compose), Some(name)) => {
                let secret = credentials::read(host, name).await.ok().flatten();
                held.extend(secret.map(|secret| secret.expose().to_owned()));
            }
            _ => {}
        }
        held.iter().for_each(|secret| known.add(secret, SHORTEST_PASSWORD));
        known
    }

    pub fn hidden_in(&self, text: &str) -> String {
        // The longest first, since one secret can be the start of another.
        let mut secrets: Vec<&String> = self.0.iter().collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.into_iter().fold(text.to_owned(), |text, secret| without(&text, secret))
    }

    fn add(&mut self, secret: &str, shortest: usize) {
        if secret.len() >= shortest && secret != MASK {
            let in_query = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            let in_json = secret.escape_debug().to_string().replace("\\'", "'");
            self.0.extend([secret.to_owned(), in_query, in_json, STANDARD_NO_PAD.encode(secret)]);
        }
    }

    fn add_address(&mut self, address: &str) {
        let Ok(url) = Url::parse(address) else { return };
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = (url.username(), url.password().unwrap_or_default());
        let public = redact::address(url.as_str());
        let path = url.path().split('/').filter(|part| !public.split('/').any(|shown| shown == *part));
        let pairs = url.query().unwrap_or_default().split('&');
        let values = pairs.map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
        // A token can stand in the user's place.
        let others = path.chain(values).chain([user]).map(|text| (text, SHORTEST_VALUE));
        for (text, shortest) in others.chain([(password, SHORTEST_PASSWORD)]) {
            self.add(text, shortest);
            self.add(&decoded(text), shortest);
        }
        self.add(&format!("{}:{}", decoded(user), decoded(password)), SHORTEST_PASSWORD);
    }
}

fn without(mut text: &str, secret: &str) -> String {
    let (start, mut shown) = (&secret[..secret.ceil_char_boundary(TELLING_START)], String::new());
    while let Some(at) = text.find(start) {
        let same = text[at..].chars().zip(secret.chars()).take_while(|(own, other)| own == other);
        shown.extend([&text[..at], MASK]);
        let rest = &text[at + same.map(|(own, _)| own.len_utf8()).sum::<usize>()..];
        // The whole word goes, or a guess in a target's address would show how far it is right.
        text = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_-".contains(c));
    }
    shown + text
}

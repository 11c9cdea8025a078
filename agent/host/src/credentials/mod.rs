//! Secrets that a target names and the collecting host holds. None is handed out without its destination.

mod allowed_hosts;
mod bindings;

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use url::Url;

pub use bindings::{Bindings, PinStore};

use crate::Host;
use crate::process::non_blank;
use crate::tls::Identity;

/// The one credential that has a variable of its own, and that targets use without naming it.
pub const NOMAD_TOKEN: &str = "NOMAD_TOKEN";

const DEFAULT_DIRECTORY: &str = "/etc/goliash-agent/credentials";
const VARIABLE_PREFIX: &str = "GOLIASH_CREDENTIAL_";

/// Text that must reach no log, error or snapshot, so it has neither `Debug` nor `Display`.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// A server's message without this secret, which some servers echo.
    pub fn hidden_in(&self, text: &str) -> String {
        text.replace(&self.0, "[secret]")
    }
}

/// Where a credential is about to be sent.
pub struct Destination {
    pub url: Url,
    /// This host's own settings chose it, so no admin of the server could.
    pub is_set_locally: bool,
}

/// The secret called `name`, if it may go to `destination`. It is read afresh, so a rotated file needs no restart.
pub async fn resolve(host: &Host, name: &str, destination: &Destination) -> Result<Secret> {
    let secret = read(host, name).await?.with_context(|| {
        format!(
            "the credential {name:?} is not on this host; set {} or write it to {}",
            variable_name(name),
            directory(host).join(name).display()
        )
    })?;
    host.bindings.check(host, name, destination).await?;
    Ok(secret)
}

/// The secret called `name`, for the registry at `authority`. None if there is no such secret.
pub async fn for_registry(host: &Host, name: &str, authority: &str) -> Result<Option<Secret>> {
    let Some(secret) = read(host, name).await? else { return Ok(None) };
    // A file's name is exact, where one variable's can stand for several hosts.
    let is_set_locally = name == authority && host.variable(&variable_name(name)).is_none();
    let destination = Destination { url: format!("https://{authority}").parse()?, is_set_locally };
    host.bindings.check(host, name, &destination).await?;
    Ok(Some(secret))
}

/// The AWS profile that the credential named after an ECR registry holds. It only picks a key, and is sent nowhere.
pub async fn aws_profile(host: &Host, registry: &str) -> Result<Option<String>> {
    Ok(read(host, registry).await?.map(|profile| profile.0))
}

/// `NOMAD_TOKEN`, if it is set and may go to `destination`.
pub async fn nomad_token(host: &Host, destination: &Destination) -> Result<Option<Secret>> {
    let Some(token) = host.variable(NOMAD_TOKEN) else { return Ok(None) };
    host.bindings.check(host, NOMAD_TOKEN, destination).await?;
    Ok(Some(Secret::new(token)))
}

pub async fn exists(host: &Host, name: &str) -> bool {
    matches!(read(host, name).await, Ok(Some(_)))
}

/// For no destination, so nothing that it gives may be sent.
pub(crate) async fn read(host: &Host, name: &str) -> Result<Option<Secret>> {
    if let Some(value) = host.variable(&variable_name(name)) {
        return Ok(Some(Secret::new(value)));
    }
    ensure!(
        !name.contains(['/', '\\']) && !matches!(name, "" | "." | ".."),
        "the credential name {name:?} is a path; use the name of a file in the credentials directory"
    );
    let directory = directory(host);
    let path = directory.join(name);
    let unreadable = || format!("cannot read the credential {name:?} from {}", path.display());
    // Kubernetes mounts each key of a secret as a link, so links are followed as long as they stay inside.
    let file = match tokio::fs::canonicalize(&path).await {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.with_context(unreadable)?,
    };
    if !file.starts_with(tokio::fs::canonicalize(directory).await.with_context(unreadable)?) {
        bail!("the credential {name:?} links to a file outside {}", directory.display());
    }
    let text = tokio::fs::read_to_string(file).await.with_context(unreadable)?;
    let value =
        non_blank(&text).with_context(|| format!("the credential file {} is empty", path.display()))?;
    Ok(Some(Secret(value)))
}

/// TLS settings that present the certificate which `client_cert_ref` names, if any.
pub async fn tls_config(
    host: &Host,
    client_cert_ref: &str,
    destination: &Destination,
) -> Result<rustls::ClientConfig> {
    let Some(name) = non_blank(client_cert_ref) else { return host.tls_config(None) };
    let identity = Identity::from_pem(resolve(host, &name, destination).await?.expose().as_bytes())
        .with_context(|| {
            format!("the credential {name:?} must hold a PEM certificate and its unencrypted private key")
        })?;
    host.tls_config(Some(identity)).with_context(|| format!("cannot use the client certificate {name:?}"))
}

fn directory(host: &Host) -> &Path {
    Path::new(host.variable("GOLIASH_CREDENTIALS_DIR").unwrap_or(DEFAULT_DIRECTORY))
}

/// The names of the files in the directory. One that cannot be listed can still be read by name.
async fn file_names(host: &Host) -> Vec<String> {
    let Ok(mut entries) = tokio::fs::read_dir(directory(host)).await else { return Vec::new() };
    let mut names = Vec::new();
    while let Ok(Some(entry)) = entries.next_entry().await {
        // Kubernetes keeps its own folders beside a secret's keys.
        names.extend(entry.file_name().into_string().ok().filter(|name| !name.starts_with("..")));
    }
    names
}

fn variable_name(name: &str) -> String {
    format!("{VARIABLE_PREFIX}{}", key(name))
}

/// What all the spellings of one credential's name have in common.
fn key(name: &str) -> String {
    let spell = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { '_' };
    name.chars().map(spell).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[tokio::test]
    async fn a_name_resolves_from_the_environment_then_from_inside_the_directory() {
        let root = tempfile::tempdir().unwrap();
        let (inside, outside) = (root.path().join("credentials"), root.path().join("outside"));
        fs::create_dir_all(inside.join("..data")).unwrap();
        fs::write(&outside, "private").unwrap();
        fs::write(inside.join("nomad.prod-1"), "shadowed").unwrap();
        fs::write(inside.join("..data/git"), "\u{feff}from-file\r\n").unwrap();
        symlink("..data/git", inside.join("git")).unwrap();
        symlink(&outside, inside.join("link")).unwrap();
        let host = Host::from_variables([
            ("GOLIASH_CREDENTIALS_DIR", inside.to_str().unwrap()),
            ("GOLIASH_CREDENTIAL_NOMAD_PROD_1", "from-variable"),
        ])
        .unwrap();
        let to = Destination { url: "https://git.test".parse().unwrap(), is_set_locally: false };

        assert_eq!(resolve(&host, "nomad.prod-1", &to).await.unwrap().expose(), "from-variable");
        assert_eq!(resolve(&host, "git", &to).await.unwrap().expose(), "from-file");
        for (name, cause) in [
            ("../outside", "is a path"),
            (outside.to_str().unwrap(), "is a path"),
            ("..", "is a path"),
            ("link", "outside"),
            ("absent", "set GOLIASH_CREDENTIAL_ABSENT"),
        ] {
            let error = resolve(&host, name, &to).await.err().unwrap().to_string();
            assert!(error.contains(cause), "{name}: {error}");
        }
    }
}

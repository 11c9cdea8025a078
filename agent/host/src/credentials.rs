//! Secrets that a target names and the collecting host holds.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::Host;
use crate::process::tidy;

const DEFAULT_DIRECTORY: &str = "/etc/goliash-agent/credentials";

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

    /// A server's words without this secret, which some servers echo.
    pub fn hidden_in(&self, text: &str) -> String {
        text.replace(&self.0, "[secret]")
    }
}

/// The secret called `name`. It is read afresh each time, so a rotated file needs no restart.
pub async fn resolve(host: &Host, name: &str) -> Result<Secret> {
    find(host, name).await?.with_context(|| {
        format!(
            "the credential {name:?} is not on this host; set {} or write it to {}",
            variable_name(name),
            directory(host).join(name).display()
        )
    })
}

pub async fn find(host: &Host, name: &str) -> Result<Option<Secret>> {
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
    let value = tidy(&text).with_context(|| format!("the credential file {} is empty", path.display()))?;
    Ok(Some(Secret(value)))
}

/// A client for a platform, which presents the certificate that `client_cert_ref` names, if any.
pub async fn client_builder(host: &Host, client_cert_ref: &str) -> Result<reqwest::ClientBuilder> {
    // A redirect would carry a token in a custom header to wherever it points.
    let builder = host.http_builder()?.redirect(reqwest::redirect::Policy::none());
    let name = client_cert_ref.trim();
    if name.is_empty() {
        return Ok(builder);
    }
    let pem = resolve(host, name).await?;
    let identity = reqwest::Identity::from_pem(pem.expose().as_bytes()).ok().with_context(|| {
        format!("the credential {name:?} must hold a PEM certificate and its unencrypted private key")
    })?;
    Ok(builder.identity(identity))
}

fn directory(host: &Host) -> &Path {
    Path::new(host.variable("GOLIASH_CREDENTIALS_DIR").unwrap_or(DEFAULT_DIRECTORY))
}

fn variable_name(name: &str) -> String {
    let spell = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_ascii_uppercase() } else { '_' };
    format!("GOLIASH_CREDENTIAL_{}", name.chars().map(spell).collect::<String>())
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

        assert_eq!(resolve(&host, "nomad.prod-1").await.unwrap().expose(), "from-variable");
        assert_eq!(resolve(&host, "git").await.unwrap().expose(), "from-file");
        for (name, cause) in [
            ("../outside", "is a path"),
            (outside.to_str().unwrap(), "is a path"),
            ("..", "is a path"),
            ("link", "outside"),
            ("absent", "set GOLIASH_CREDENTIAL_ABSENT"),
        ] {
            let error = resolve(&host, name).await.err().unwrap().to_string();
            assert!(error.contains(cause), "{name}: {error}");
        }
    }
}

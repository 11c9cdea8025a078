//! Secrets that a target names and the collecting host holds.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::Host;
use crate::process::non_blank;
use crate::tls::Identity;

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

    /// A server's message without this secret, which some servers echo.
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
    let value =
        non_blank(&text).with_context(|| format!("the credential file {} is empty", path.display()))?;
    Ok(Some(Secret(value)))
}

/// TLS settings that present the certificate which `client_cert_ref` names, if any.
pub async fn tls_config(host: &Host, client_cert_ref: &str) -> Result<rustls::ClientConfig> {
    let Some(name) = non_blank(client_cert_ref) else { return host.tls_config(None) };
    let identity =
        Identity::from_pem(resolve(host, &name).await?.expose().as_bytes()).with_context(|| {
            format!("the credential {name:?} must hold a PEM certificate and its unencrypted private key")
        })?;
    host.tls_config(Some(identity)).with_context(|| format!("cannot use the client certificate {name:?}"))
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

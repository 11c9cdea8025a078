//! What an agent with an enrolment token says of itself, and the token of its own that it keeps.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use goliash_host::Host;
use goliash_host::credentials::Secret;
use goliash_host::errors::describe;
use goliash_host::known_secrets::KnownSecrets;
use goliash_host::process::setting;
use goliash_shared::protocol::Enrol;
use goliash_shared::redact;
use goliash_shared::settings::Platform;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::atomic_file::write_atomically;
use crate::standing;

pub struct Enrolment {
    host: Host,
    name: String,
    platform: Platform,
    file: PathBuf,
    saved: Saved,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    /// The server and the name that the rest is for. A cloned machine has the same folder under another name.
    holder: (String, String),
    /// Its identity where the platform gives none.
    random: String,
    token: Option<String>,
}

impl Enrolment {
    pub fn open(host: &Host, server: &str, file: PathBuf) -> Result<Self> {
        let name = setting("AGENT_NAME")?
            .context("an enrolment token needs a name for this agent in GOLIASH_AGENT_NAME")?;
        let holder = (server.to_owned(), name.clone());
        let saved = fs::read(&file).ok().and_then(|json| serde_json::from_slice::<Saved>(&json).ok());
        let new = || Saved {
            holder: holder.clone(),
            random: format!("{}{}", Uuid::now_v7(), Uuid::now_v7()),
            token: None,
        };
        let saved = saved.filter(|saved| saved.holder == holder).unwrap_or_else(new);
        Ok(Self { host: host.clone(), name, platform: standing::platform(host)?, file, saved })
    }

    pub fn token(&self) -> Option<Secret> {
        self.saved.token.clone().map(Secret::new)
    }

    pub fn keep(&mut self, token: Option<String>) {
        self.saved.token = token;
        let json = serde_json::to_vec(&self.saved).map_err(std::io::Error::from);
        if let Err(error) = json.and_then(|json| write_atomically(&self.file, &json)) {
            tracing::warn!(%error, "cannot save this agent's token; it will ask for it at its next start");
        }
    }

    pub async fn request(&mut self) -> Result<Enrol> {
        // First, since the server may take a request whose answer is lost.
        self.keep(None);
        let of_platform = match standing::identities(&self.host, self.platform).await {
            Ok(identities) => identities,
            Err(error) => {
                let secrets =
                    KnownSecrets::on_host(&self.host, Some(self.platform), &Default::default()).await;
                let cause = redact::message(&secrets.hidden_in(&describe(&error)));
                return Err(anyhow!("cannot read {} in order to enrol: {cause}", self.platform.title()));
            }
        };
        let lasting: Vec<String> = setting("AGENT_IDENTITY")?.into_iter().chain(of_platform).collect();
        if lasting.is_empty() {
            tracing::warn!(
                "only its data folder proves who this agent is; set GOLIASH_AGENT_IDENTITY to outlast that"
            );
        }
        let hashed =
            |identity: &String| hex::encode(Sha256::digest(format!("goliash enrolment\n{identity}")));
        let scope = setting("AGENT_SCOPE")?.unwrap_or_default();
        Ok(Enrol {
            name: self.name.clone(),
            platform: self.platform,
            scope: scope.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect(),
            identities: lasting.iter().chain([&self.saved.random]).map(hashed).collect(),
        })
    }
}

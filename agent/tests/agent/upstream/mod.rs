//! The registry, endoflife.date and GitHub clients, against a real registry and stand-ins on loopback.

mod credentials;
mod docker_registry;
mod faults;
mod labels;
mod outside;
mod quirks;
mod real;
mod reporting;
mod tag_details;

use goliash_host::Host;
use goliash_registry::{Access, CheckError, Registries};
use goliash_shared::protocol::{RegistryCheck, RegistryResult};

use crate::rig::{Call, Reply};

fn host(variables: &[(&str, &str)]) -> Host {
    Host::from_variables([&[("GOLIASH_OFFLINE", "true")], variables].concat()).unwrap()
}

fn registries(variables: &[(&str, &str)]) -> Registries {
    Registries::new(host(variables)).unwrap()
}

fn check_of(repository: &str) -> RegistryCheck {
    RegistryCheck { repository: repository.to_owned(), ..RegistryCheck::default() }
}

async fn tags(registries: &Registries, repository: &str) -> Result<Vec<String>, CheckError> {
    let result: RegistryResult = registries.check(&check_of(repository), Access::Credentials).await?;
    Ok(result.tags.into_iter().map(|tag| tag.name).collect())
}

fn reply(status: u16, headers: &[(&'static str, &str)], body: impl ToString) -> Reply {
    headers.iter().fold(Reply::status(status, body), |reply, (name, value)| reply.header(name, value))
}

fn tag_list(tags: &[impl serde::Serialize], headers: &[(&'static str, &str)]) -> Reply {
    reply(200, headers, serde_json::json!({"name": "any", "tags": tags}))
}

/// Sends the client to `/token` on the same server.
fn challenge(call: &Call) -> Reply {
    let realm = format!("http://{}/token", call.header("host"));
    let header =
        format!(r#"Negotiate, bearer realm="{realm}",service="stand-in",scope="repository:x:pull,list""#);
    reply(401, &[("www-authenticate", &header)], r#"{"errors":[{"code":"UNAUTHORIZED"}]}"#)
}

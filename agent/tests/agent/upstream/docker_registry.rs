//! Runs `docker-registry`, which `scripts/test` installs, on loopback.

use std::process::Stdio;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

pub const ACCOUNT: (&str, &str) = ("reader", "s3cret:pass");
const HTPASSWD: &str = "reader:$2y$04$xQOwgSAVGNBAMrapcOtzeeiXSrVvrlOhZuZF7BxAB0IGlSHAFqdkK";
const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const INDEX: &str = "application/vnd.oci.image.index.v1+json";

pub struct DockerRegistry {
    pub host: String,
    client: reqwest::Client,
    folder: tempfile::TempDir,
    _process: Child,
}

pub struct Pushed {
    pub index: String,
    pub platforms: [String; 2],
}

impl DockerRegistry {
    pub async fn start(with_password: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let mut config = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": path("data")}},
            "http": {"addr": "127.0.0.1:0"},
            "log": {"accesslog": {"disabled": true}},
        });
        if with_password {
            std::fs::write(path("htpasswd"), HTPASSWD).unwrap();
            config["auth"] = json!({"htpasswd": {"realm": "test", "path": path("htpasswd")}});
        }
        std::fs::write(path("config.yml"), config.to_string()).unwrap();
        let mut command = Command::new("docker-registry");
        let process =
            command.arg("serve").arg(path("config.yml")).stderr(Stdio::piped()).kill_on_drop(true).spawn();
        let mut process = process.expect("docker-registry is not installed; scripts/test installs it");
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines();
        let host = loop {
            let line = log.next_line().await.unwrap().expect("docker-registry ended");
            if let Some((_, rest)) = line.split_once("listening on ") {
                break rest.split(['"', ',']).next().unwrap().to_owned();
            }
        };
        tokio::spawn(async move { while let Ok(Some(_)) = log.next_line().await {} });
        Self { host, client: super::host(&[]).http_client().unwrap(), folder, _process: process }
    }

    /// Pushes an image for two platforms under each of `tags`.
    pub async fn push(&self, repository: &str, tags: &[&str]) -> Pushed {
        let mut platforms = Vec::new();
        for architecture in ["amd64", "arm64"] {
            let labels = json!({"org.opencontainers.image.source": "https://github.com/acme/api", "org.opencontainers.image.revision": tags[0]});
            let config = json!({"architecture": architecture, "os": "linux", "created": "2024-05-06T07:08:09Z", "config": {"Labels": labels}});
            let config = self.blob(repository, &config).await;
            let manifest = json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": []});
            let mut platform = describe(MANIFEST, &manifest);
            self.put(repository, platform["digest"].as_str().unwrap(), MANIFEST, &manifest).await;
            platform["platform"] = json!({"architecture": architecture, "os": "linux"});
            platforms.push(platform);
        }
        let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": platforms});
        for tag in tags {
            self.put(repository, tag, INDEX, &index).await;
        }
        let digest = |descriptor: &Value| descriptor["digest"].as_str().unwrap().to_owned();
        Pushed {
            index: digest(&describe(INDEX, &index)),
            platforms: [digest(&platforms[0]), digest(&platforms[1])],
        }
    }

    /// Writes a tag straight into the storage, which is far quicker than a push.
    pub fn link(&self, repository: &str, tag: &str, digest: &str) {
        let path = format!("data/docker/registry/v2/repositories/{repository}/_manifests/tags/{tag}/current");
        let folder = self.folder.path().join(path);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("link"), digest).unwrap();
    }

    async fn blob(&self, repository: &str, content: &Value) -> Value {
        let descriptor = describe("application/vnd.oci.image.config.v1+json", content);
        let upload =
            send(self.client.post(format!("http://{}/v2/{repository}/blobs/uploads/", self.host))).await;
        let request = self.client.put(upload.headers()["location"].to_str().unwrap());
        send(request.query(&[("digest", descriptor["digest"].as_str())]).body(content.to_string())).await;
        descriptor
    }

    async fn put(&self, repository: &str, reference: &str, kind: &str, manifest: &Value) {
        let request = self.client.put(format!("http://{}/v2/{repository}/manifests/{reference}", self.host));
        send(request.header("content-type", kind).body(manifest.to_string())).await;
    }
}

async fn send(request: reqwest::RequestBuilder) -> reqwest::Response {
    request.basic_auth(ACCOUNT.0, Some(ACCOUNT.1)).send().await.unwrap().error_for_status().unwrap()
}

fn describe(kind: &str, content: &Value) -> Value {
    let text = content.to_string();
    json!({"mediaType": kind, "size": text.len(), "digest": format!("sha256:{}", hex::encode(Sha256::digest(&text)))})
}

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::{Value, json};

/// A workload as an agent would send it.
#[derive(Clone, Debug, Serialize)]
pub struct Built(pub Value);

/// A deployment with one container of its own name, and no labels.
pub fn workload(name: &str, image: &str, running: u32) -> Built {
    Built(json!({"id": name, "kind": "deployment", "name": name, "labels": {}, "containers": []}))
        .with(name, image, running)
}

/// The same, mapped by a label, with an image from `ghcr.io/acme`.
pub fn service(name: &str, tag: &str, running: u32) -> Built {
    workload(name, &format!("ghcr.io/acme/{name}:{tag}"), running).label("goliash.service", name)
}

pub fn digest(seed: u8) -> String {
    format!("sha256:{}", hex::encode([seed; 32]))
}

impl Built {
    pub fn with(mut self, container: &str, image: &str, running: u32) -> Self {
        self.0["containers"]
            .as_array_mut()
            .unwrap()
            .push(json!({"name": container, "image": image, "running": running}));
        self
    }

    /// For the container added last.
    pub fn digest(mut self, seed: u8) -> Self {
        self.0["containers"].as_array_mut().unwrap().last_mut().unwrap()["digest"] = digest(seed).into();
        self
    }

    /// Fields of the container added last, such as `ready` or `role`.
    pub fn having(mut self, fields: Value) -> Self {
        let container = self.0["containers"].as_array_mut().unwrap().last_mut().unwrap();
        container.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self
    }

    pub fn crashing(self) -> Self {
        self.having(json!({"ready": 0, "reason": "CrashLoopBackOff"}))
    }

    /// A replica of another version of its own image, which cannot be pulled.
    pub fn pulling(self, tag: &str) -> Self {
        let name = self.0["name"].as_str().unwrap().to_owned();
        self.with(&name, &format!("ghcr.io/acme/{name}:{tag}"), 0)
            .having(json!({"pending": 1, "reason": "ImagePullBackOff"}))
    }

    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.0["labels"][key] = value.into();
        self
    }

    pub fn set(mut self, field: &str, value: impl Serialize) -> Self {
        self.0[field] = json!(value);
        self
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

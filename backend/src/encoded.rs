//! A response body that is encoded, compressed and tagged once, however often it is sent.

use std::io::Write;
use std::sync::OnceLock;

use axum::body::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use sha2::{Digest, Sha256};

pub struct Encoded {
    pub body: Bytes,
    /// From the body, so that every server gives the same one for the same answer.
    pub etag: String,
    gzip: OnceLock<Bytes>,
}

impl Encoded {
    pub fn json(value: &impl Serialize) -> Self {
        Self::new(serde_json::to_vec(value).expect("API types have only text for map keys").into())
    }

    pub fn new(body: Bytes) -> Self {
        let etag = format!("\"{}\"", hex::encode(&Sha256::digest(&body)[..16]));
        Self { body, etag, gzip: OnceLock::new() }
    }

    pub fn gzip(&self) -> &Bytes {
        self.gzip.get_or_init(|| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder
                .write_all(&self.body)
                .and_then(|()| encoder.finish())
                .expect("writing to memory cannot fail")
                .into()
        })
    }
}

//! A response body that is encoded, compressed and tagged once, however often it is sent.

use std::io::Write;
use std::sync::OnceLock;

use axum::body::Bytes;
use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_128;

const ALWAYS_JSON: &str = "API types have only text for map keys";

pub struct Encoded {
    pub body: Bytes,
    /// From the body, so that every server gives the same one for the same answer.
    pub etag: String,
    gzip: OnceLock<Bytes>,
}

impl Encoded {
    pub fn json(value: &impl Serialize) -> Self {
        Self::new(serde_json::to_vec(value).expect(ALWAYS_JSON).into())
    }

    pub fn new(body: Bytes) -> Self {
        Self { etag: format!("\"{:032x}\"", xxh3_128(&body)), body, gzip: OnceLock::new() }
    }

    pub fn is_compressed(&self) -> bool {
        self.gzip.get().is_some()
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

/// What begins a gzip stream, which [`deflated`] pieces then continue for as long as it lasts.
pub const GZIP_HEADER: &[u8] = &[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// Blocks that rest on no earlier ones and end on a byte, so that any stream can carry them.
pub fn deflated(pieces: &[Bytes], level: u32) -> Bytes {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(level));
    let written = pieces.iter().try_for_each(|piece| encoder.write_all(piece));
    written.and_then(|()| encoder.flush()).expect("writing to memory cannot fail");
    std::mem::take(encoder.get_mut()).into()
}

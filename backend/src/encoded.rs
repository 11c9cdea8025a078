//! A response body that is encoded, compressed and tagged once, however often it is sent.

use std::io::Write;
use std::sync::OnceLock;

use axum::body::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_128;

const SOURCES_PER_TASK: usize = 64;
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

    /// The JSON of `frame`, whose last list is empty, with the items of each source in that list.
    ///
    /// They are made and written on every core, and none outlives its own writing.
    pub fn long_json<T: Sync, I: IntoIterator<Item: Serialize>>(
        frame: &impl Serialize,
        sources: &[T],
        items: impl Fn(&T) -> I + Sync,
    ) -> Self {
        let write = |sources: &[T]| {
            let mut piece = Vec::new();
            for item in sources.iter().flat_map(&items) {
                piece.push(b',');
                serde_json::to_writer(&mut piece, &item).expect(ALWAYS_JSON);
            }
            piece
        };
        let pieces: Vec<Vec<u8>> = sources.par_chunks(SOURCES_PER_TASK).map(write).collect();
        let frame = serde_json::to_string(frame).expect(ALWAYS_JSON);
        let (head, tail) = frame.as_bytes().split_at(frame.rfind(']').expect("a frame has a list"));
        let mut pieces = pieces.iter().map(Vec::as_slice).filter(|piece| !piece.is_empty());
        let first = pieces.next().map(|piece| &piece[1..]);
        let all: Vec<&[u8]> = [head].into_iter().chain(first).chain(pieces).chain([tail]).collect();
        Self::new(all.concat().into())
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_list_is_written_as_serde_would_write_it() {
        // Sources with no items come first, between and last.
        let items = |source: &u32| if (100..200).contains(source) { vec![*source, 0] } else { Vec::new() };
        for count in [0, 1, 101, 400] {
            let sources: Vec<u32> = (0..count).collect();
            let all: Vec<u32> = sources.iter().flat_map(items).collect();
            let long = Encoded::long_json(&json!({"a": ["]"], "b": []}), &sources, items);
            assert_eq!(long.body, json!({"a": ["]"], "b": all}).to_string());
        }
    }
}

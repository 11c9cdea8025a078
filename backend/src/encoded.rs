//! A response body that is encoded, compressed and tagged once, however often it is sent.

use std::io::Write;
use std::sync::OnceLock;

use axum::body::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3Default;

const SOURCES_PER_TASK: usize = 64;
/// Enough for most tasks. What stays unwritten takes no memory.
const BYTES_PER_TASK: usize = 128 << 10;
const ALWAYS_JSON: &str = "API types have only text for map keys";

pub struct Encoded {
    /// The body as it was written. Joining it would cost a copy of megabytes.
    pub pieces: Vec<Bytes>,
    /// From the body, so that every server gives the same one for the same answer.
    pub etag: String,
    gzip: OnceLock<Bytes>,
}

impl Encoded {
    pub fn json(value: &impl Serialize) -> Self {
        Self::new(vec![serde_json::to_vec(value).expect(ALWAYS_JSON).into()])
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
            let mut piece = Vec::with_capacity(BYTES_PER_TASK);
            for item in sources.iter().flat_map(&items) {
                piece.push(b',');
                serde_json::to_writer(&mut piece, &item).expect(ALWAYS_JSON);
            }
            Bytes::from(piece)
        };
        let pieces: Vec<Bytes> = sources.par_chunks(SOURCES_PER_TASK).map(write).collect();
        let mut head = serde_json::to_string(frame).expect(ALWAYS_JSON);
        let tail = head.split_off(head.rfind(']').expect("a frame has a list"));
        let mut pieces = pieces.into_iter().filter(|piece| !piece.is_empty());
        let first = pieces.next().map(|piece| piece.slice(1..));
        Self::new([head.into()].into_iter().chain(first).chain(pieces).chain([tail.into()]).collect())
    }

    pub fn new(pieces: Vec<Bytes>) -> Self {
        let mut hash = Xxh3Default::new();
        pieces.iter().for_each(|piece| hash.update(piece));
        Self { etag: format!("\"{:032x}\"", hash.digest128()), pieces, gzip: OnceLock::new() }
    }

    pub fn is_compressed(&self) -> bool {
        self.gzip.get().is_some()
    }

    pub fn gzip(&self) -> &Bytes {
        self.gzip.get_or_init(|| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            self.pieces
                .iter()
                .try_for_each(|piece| encoder.write_all(piece))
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
            let whole = Encoded::json(&json!({"a": ["]"], "b": all}));
            assert_eq!((long.pieces.concat(), long.etag), (whole.pieces.concat(), whole.etag));
        }
    }
}

//! The present matrix with its JSON, which every reader of the same matrix shares.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use axum::body::Bytes;
use goliash_core::state::EstateAt;
use goliash_core::views::Board;
use goliash_shared::api::{Line, LiveMessage};
use serde::Serialize;

use crate::encoded::Encoded;

pub struct SharedBoard {
    board: Board,
    encoded: OnceLock<Encoded>,
    hello: OnceLock<Bytes>,
}

/// A `Matrix` that borrows its lines, since copying them takes longer than writing them.
#[derive(Serialize)]
struct BorrowedMatrix<'a> {
    environments: &'a [String],
    unmapped: usize,
    services: Vec<&'a Line>,
}

impl SharedBoard {
    /// `previous` itself if nothing has changed.
    pub fn refreshed(previous: Option<&Arc<Self>>, view: &EstateAt<'_>) -> Arc<Self> {
        previous.filter(|previous| previous.is_current(view)).cloned().unwrap_or_else(|| {
            let board = Board::new(previous.map(|previous| &previous.board), view);
            Arc::new(Self { board, encoded: OnceLock::new(), hello: OnceLock::new() })
        })
    }

    pub fn encoded(&self) -> &Encoded {
        self.encoded.get_or_init(|| {
            let (environments, unmapped) = (&self.board.environments, self.board.unmapped);
            Encoded::json(&BorrowedMatrix { environments, unmapped, services: self.lines().collect() })
        })
    }

    pub fn is_compressed(&self) -> bool {
        self.encoded.get().is_some_and(Encoded::is_compressed)
    }

    /// The first event of a live stream.
    pub fn hello(&self, build: String) -> &Bytes {
        self.hello.get_or_init(|| live_event(&LiveMessage::Hello { build, matrix: self.matrix() }))
    }
}

impl Deref for SharedBoard {
    type Target = Board;

    fn deref(&self) -> &Board {
        &self.board
    }
}

/// A message as a server-sent event.
pub fn live_event(message: &LiveMessage) -> Bytes {
    format!("data: {}\n\n", serde_json::to_string(message).expect("API types have only text for map keys"))
        .into()
}

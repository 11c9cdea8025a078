//! The present matrix with its JSON, which every reader of the same matrix shares.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use axum::body::Bytes;
use goliash_core::estate::PRESENT;
use goliash_core::state::{EstateAt, WorkspaceState};
use goliash_core::views::Board;
use goliash_shared::api::{Line, LiveMessage};
use goliash_shared::time::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use crate::encoded::{Encoded, deflated};

/// The first event of a stream is sent many times, and is most of a first visit on a large estate.
const HELLO_LEVEL: u32 = 3;

pub struct SharedBoard {
    board: Board,
    /// The last commit, switch and time for which it was found to be current.
    confirmed: Mutex<Option<(i64, u64, Timestamp)>>,
    encoded: OnceLock<Encoded>,
    deflated_hello: OnceLock<Bytes>,
}

/// A `Matrix` that borrows its lines, since copying them takes longer than writing them.
#[derive(Serialize)]
struct BorrowedMatrix<'a> {
    environments: &'a [String],
    unmapped: usize,
    unreported: &'a [String],
    services: Vec<&'a Line>,
}

impl SharedBoard {
    /// `previous` itself if nothing has changed.
    pub fn refreshed(previous: Option<&Arc<Self>>, view: &EstateAt<'_>) -> Arc<Self> {
        previous.filter(|previous| previous.is_current(view)).cloned().unwrap_or_else(|| {
            let board = Board::new(previous.map(|previous| &previous.board), view);
            Arc::new(Self {
                board,
                confirmed: Mutex::new(None),
                encoded: OnceLock::new(),
                deflated_hello: OnceLock::new(),
            })
        })
    }

    /// Whether it is current. That reads every target and check, and a busy server is asked many times a millisecond.
    pub fn still_shows(&self, state: &WorkspaceState, now: Timestamp) -> bool {
        let asked = Some((state.revision, state.switches, now));
        if *self.confirmed.lock() == asked {
            return true;
        }
        let is_current = self.is_current(&EstateAt::new(state, PRESENT, now));
        *self.confirmed.lock() = asked.filter(|_| is_current);
        is_current
    }

    pub fn encoded(&self) -> &Encoded {
        self.encoded.get_or_init(|| {
            let Board { environments, unmapped, unreported, .. } = &self.board;
            Encoded::json(&BorrowedMatrix {
                environments,
                unmapped: *unmapped,
                unreported,
                services: self.lines().collect(),
            })
        })
    }

    pub fn is_compressed(&self) -> bool {
        self.encoded.get().is_some_and(Encoded::is_compressed)
    }

    /// The first event of a live stream, in pieces: a [`LiveMessage::Hello`] around the JSON that is there already.
    pub fn hello(&self, build: &str) -> [Bytes; 3] {
        let start = format!(r#"data: {{"hello":{{"build":"{build}","matrix":"#);
        [start.into(), self.encoded().body.clone(), Bytes::from_static(b"}}\n\n")]
    }

    pub fn deflated_hello(&self, build: &str) -> Bytes {
        self.deflated_hello.get_or_init(|| deflated(&self.hello(build), HELLO_LEVEL)).clone()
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

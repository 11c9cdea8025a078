//! Reads request bodies within their limits, and within a budget of memory that all requests share.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::body::BodyDataStream;
use axum::extract::Request;
use axum::http::header::CONTENT_ENCODING;
use flate2::read::MultiGzDecoder;
use futures::TryStreamExt;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::protocol::{MAX_SNAPSHOT_INFLATED_BYTES, MAX_SNAPSHOT_SENT_BYTES};
use goliash_shared::scan::MAX_DOCUMENT_BYTES;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::Answer;
use crate::threads::{blocking, blocking_if};

/// A body no longer than this takes nothing from the budgets, so a flood of large ones cannot delay it.
const FREE_BYTES: usize = 16 << 10;
/// Tiny values take many times their text once parsed. They are counted by their commas.
const MAX_VALUES: usize = 2_000_000;
/// What a value counts as in the budgets, where that comes to more than its text.
const BYTES_PER_VALUE: usize = 50;
/// A larger body waits for a budget of its own, and so never holds up the others.
const LARGE_BYTES: usize = 4 << 20;
const QUICKLY_PARSED_BYTES: usize = 256 << 10;
const WORKING_BYTES: usize = 16 << 20;
const SEND_TIMEOUT: Duration = Duration::from_secs(60);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(3);
const BUDGET_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Limits {
    sent: usize,
    inflated: usize,
    values: usize,
    /// Bytes of bodies that are still arriving.
    arriving: Semaphore,
    /// Bytes of JSON that are being parsed, or whose request is still under way. Each takes several bytes of memory.
    working: Semaphore,
    /// The same for large bodies. It holds just one of the largest size.
    working_large: Semaphore,
}

/// The budgets are separate, so that requests with no credentials cannot crowd out snapshots.
pub static ORDINARY: Limits = Limits::new(1 << 20, 1 << 20, 16 << 20);
pub static DELIVERIES: Limits = Limits::new(MAX_SNAPSHOT_SENT_BYTES, MAX_SNAPSHOT_INFLATED_BYTES, 50 << 20);
/// Most of a scanner's report is skipped while it is parsed, so its values are not counted.
pub static REPORTS: Limits =
    Limits::new(MAX_DOCUMENT_BYTES, MAX_DOCUMENT_BYTES, 2 * MAX_DOCUMENT_BYTES).with_any_values();

/// A request's share of the budget. Whoever attaches it keeps a copy until the request is answered.
#[derive(Clone, Default)]
pub struct BudgetShare(Arc<Mutex<Option<SemaphorePermit<'static>>>>);

impl Limits {
    const fn new(sent: usize, inflated: usize, budget: usize) -> Self {
        Self {
            sent,
            inflated,
            values: MAX_VALUES,
            arriving: Semaphore::const_new(budget),
            working: Semaphore::const_new(WORKING_BYTES),
            working_large: Semaphore::const_new(inflated),
        }
    }

    const fn with_any_values(mut self) -> Self {
        self.values = usize::MAX;
        self
    }

    pub async fn read<T: Send + 'static>(
        &'static self,
        request: Request,
        parse: fn(Vec<u8>) -> Result<T, Refusal>,
    ) -> Answer<T> {
        let encoding =
            request.headers().get(CONTENT_ENCODING).map(|value| value.as_bytes().to_ascii_lowercase());
        let is_gzip = match encoding.as_deref() {
            None | Some(b"identity") => false,
            Some(b"gzip" | b"x-gzip") => true,
            Some(_) => {
                return Err(
                    Refusal::unreadable("the only Content-Encoding that Goliash reads is gzip").into()
                );
            }
        };
        let share = request.extensions().get::<BudgetShare>().cloned().unwrap_or_default();
        let slow = |_| {
            Refusal::new(
                RefusalKind::TooSlow,
                format!("the body took over {} seconds to arrive", SEND_TIMEOUT.as_secs()),
            )
        };
        let mut chunks = request.into_body().into_data_stream();
        let received = timeout(SEND_TIMEOUT, self.receive(&mut chunks)).await.map_err(slow)?;
        if received.is_err() {
            // Closing on a client that is still sending resets the connection, and it never reads the refusal.
            drop(timeout(DISCARD_TIMEOUT, chunks.try_for_each(async |_| Ok(()))).await);
        }
        let (sent, _arrived) = received?;

        // Measuring takes no memory, so a body asks the budget for just what it needs, and a bomb for nothing.
        let (size, sent) = match Size::of(&sent, is_gzip, QUICKLY_PARSED_BYTES)? {
            size if size.bytes <= QUICKLY_PARSED_BYTES => (size, sent),
            _ => blocking(move || Size::of(&sent, is_gzip, self.inflated).map(|size| (size, sent))).await??,
        };
        if size.bytes > self.inflated {
            return Err(too_large("the inflated body", self.inflated).into());
        }
        if size.values > self.values {
            let reason = format!("the body is over the limit of {} values", self.values);
            return Err(Refusal::new(RefusalKind::TooLarge, reason).into());
        }
        let weight = size.values.saturating_mul(BYTES_PER_VALUE).clamp(size.bytes, self.inflated);
        let budget = if weight > LARGE_BYTES { &self.working_large } else { &self.working };
        let room = timeout(BUDGET_TIMEOUT, budget.acquire_many(charge(weight))).await;
        *share.0.lock() = Some(room.ok().and_then(Result::ok).ok_or_else(busy)?);
        let read = blocking_if(size.bytes > QUICKLY_PARSED_BYTES, move || {
            if !is_gzip {
                return parse(sent);
            }
            let mut text = Vec::with_capacity(size.bytes);
            MultiGzDecoder::new(&sent[..]).read_to_end(&mut text).map_err(not_gzip)?;
            parse(text)
        });
        Ok(read.await??)
    }

    async fn receive(
        &'static self,
        chunks: &mut BodyDataStream,
    ) -> Result<(Vec<u8>, Vec<SemaphorePermit<'static>>), Refusal> {
        let (mut sent, mut held) = (Vec::new(), Vec::new());
        while let Some(chunk) =
            chunks.try_next().await.map_err(|_| Refusal::unreadable("the body broke off"))?
        {
            let length = sent.len() + chunk.len();
            if length > self.sent {
                return Err(too_large("the body", self.sent));
            }
            // Waiting here could deadlock bodies that each hold a part of the budget.
            held.push(
                self.arriving.try_acquire_many(charge(length) - charge(sent.len())).map_err(|_| busy())?,
            );
            held.pop_if(|permit| permit.num_permits() == 0);
            sent.extend_from_slice(&chunk);
        }
        Ok((sent, held))
    }
}

#[derive(Clone, Copy, Default)]
struct Size {
    bytes: usize,
    values: usize,
}

impl Size {
    /// Of a body once it is inflated. It stops just past `limit` bytes.
    fn of(mut sent: &[u8], is_gzip: bool, limit: usize) -> Result<Self, Refusal> {
        let mut size = Self::default();
        let text: &mut dyn Read = if is_gzip { &mut MultiGzDecoder::new(sent) } else { &mut sent };
        io::copy(&mut text.take(limit as u64 + 1), &mut size).map_err(not_gzip)?;
        Ok(size)
    }
}

impl Write for Size {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.bytes += text.len();
        self.values += memchr::memchr_iter(b',', text).count();
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn not_gzip(error: io::Error) -> Refusal {
    Refusal::unreadable(format!("the body is not valid gzip: {error}"))
}

fn charge(bytes: usize) -> u32 {
    u32::try_from(bytes.saturating_sub(FREE_BYTES)).unwrap_or(u32::MAX)
}

fn busy() -> Refusal {
    Refusal::new(RefusalKind::Overloaded, "too many large requests are under way; send it again shortly")
}

fn too_large(what: &str, limit: usize) -> Refusal {
    Refusal::new(RefusalKind::TooLarge, format!("{what} is over the limit of {} MiB", limit >> 20))
}

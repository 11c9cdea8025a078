//! The inventory, as JSON or as a CSV download, with the place in the log that reproduces it.

use std::sync::Arc;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use goliash_core::estate::{Estate, Run, WorkloadAt};
use goliash_core::log::Link;
use goliash_core::refusal::Refusal;
use goliash_core::state::EstateAt;
use goliash_core::state::Silences;
use goliash_core::views::inventory::{self, CSV_HEADER, csv_fields};
use goliash_shared::api::{
    EXPORTED_AT_HEADER, InventoryFormat, InventoryQuery, InventoryRow, LOG_HASH_HEADER, LOG_POSITION_HEADER,
    Role, TOTAL_COUNT_HEADER,
};
use goliash_shared::time::Timestamp;
use rayon::prelude::*;

use super::Who;
use crate::app::App;
use crate::encoded::Encoded;
use crate::http::extract::Query;
use crate::http::{Answer, Shared, caching};
use crate::proof::REPRODUCING;
use crate::threads::blocking;

const ROWS_PER_CHUNK: usize = 500;

struct Export {
    rows: Rows,
    total: usize,
    link: Link,
    at: Timestamp,
    silences: Silences,
}

enum Rows {
    Json(Encoded),
    Csv(Vec<std::io::Result<Vec<u8>>>),
}

pub async fn list(
    app: Shared,
    who: Who,
    headers: HeaderMap,
    Query(query): Query<InventoryQuery>,
) -> Answer<Response> {
    if query.as_recorded == Some(true) {
        who.require(Role::Admin)?;
        query.position.ok_or_else(|| Refusal::invalid("as_recorded", "it goes with `position`"))?;
    }
    let moment = app.moment("at", query.at)?;
    let Export { rows, total, link, at, .. } = match (query.position, query.exported_at) {
        (Some(position), _) => reproduce(&app, position, moment, query).await?,
        (None, Some(_)) => return Err(Refusal::invalid("exported_at", "it goes with `position`").into()),
        (None, None) => export(&app, moment, query).await?,
    };
    let (hash, shown) =
        (hex::encode(link.hash), whole_second(moment.min(at)).to_string().replace(['-', ':'], ""));
    let disposition =
        format!("attachment; filename=\"goliash-inventory-{shown}-{}-{}.csv\"", link.position, &hash[..12]);
    let origin = [
        (TOTAL_COUNT_HEADER, total.to_string()),
        (LOG_POSITION_HEADER, link.position.to_string()),
        (LOG_HASH_HEADER, hash),
        (EXPORTED_AT_HEADER, at.to_string()),
    ];
    let csv = match rows {
        Rows::Json(json) => {
            return blocking(move || (origin, caching::tagged(&headers, &json)).into_response()).await;
        }
        Rows::Csv(pieces) => stream::iter(pieces),
    };
    let download = [(CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()), (CONTENT_DISPOSITION, disposition)];
    let header = stream::iter([Ok(format!("{}\n", CSV_HEADER.join(",")).into_bytes())]);
    Ok((origin, download, Body::from_stream(header.chain(csv))).into_response())
}

async fn export(app: &Arc<App>, moment: Timestamp, query: InventoryQuery) -> Answer<Export> {
    // One page for the UI does not count as an export.
    let is_whole = query.limit.is_none();
    let checked = move |view: &EstateAt<'_>| {
        let export = Export::of(view, &query)?;
        if query.format == Some(InventoryFormat::Csv) && export.total == 0 {
            inventory::check_moment(view, &query)?;
        }
        Ok::<Export, Refusal>(export)
    };
    let export = app.read_whole(moment, checked).await??;
    // A full disk must not keep an auditor from the data.
    if is_whole
        && let Err(error) = app.store.note_export(export.link.position, export.at, &export.silences).await
    {
        tracing::warn!("an export's stale column may not be reproducible: {error}");
    }
    Ok(export)
}

async fn reproduce(
    app: &Arc<App>,
    position: u64,
    moment: Timestamp,
    query: InventoryQuery,
) -> Answer<Export> {
    let last = app.read(|view| view.estate.link.position).await?;
    if position > last {
        return Err(Refusal::invalid("position", format!("the log ends at {last}")).into());
    }
    let _permit = REPRODUCING.acquire().await;
    let silences = app.store.silences_of_export(position, query.exported_at).await?;
    let empty = if query.as_recorded == Some(true) { Estate::as_recorded() } else { Estate::default() };
    let (state, at) = (app.store.state_at(position, empty).await?, query.exported_at.unwrap_or(app.now()));
    Ok(blocking(move || Export::of(&EstateAt::with_silences(&state, moment, at, silences), &query)).await??)
}

impl Export {
    fn of(view: &EstateAt<'_>, query: &InventoryQuery) -> Result<Self, Refusal> {
        inventory::check_places(view.estate, query)?;
        let (page, total) = inventory::page(view, query)?;
        let row = |(seen, run): &(WorkloadAt<'_>, &Run)| inventory::row(view, seen, run);
        let rows = match query.format {
            Some(InventoryFormat::Csv) => {
                Rows::Csv(page.par_chunks(ROWS_PER_CHUNK).map(|chunk| csv(chunk.iter().map(row))).collect())
            }
            _ => Rows::Json(Encoded::json(&page.par_iter().map(row).collect::<Vec<InventoryRow>>())),
        };
        Ok(Self {
            rows,
            total,
            link: view.estate.link,
            at: whole_second(view.now),
            silences: view.silences.clone(),
        })
    }
}

fn whole_second(moment: Timestamp) -> Timestamp {
    Timestamp::from_seconds(moment.seconds())
}

fn csv(rows: impl Iterator<Item = InventoryRow>) -> std::io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(csv_fields(&row).iter().map(|field| field.as_bytes()))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

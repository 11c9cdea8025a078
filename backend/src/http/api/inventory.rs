//! The inventory, as JSON or as a CSV download.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use goliash_shared::api::{
    InventoryFormat, InventoryQuery, InventoryRow, LOG_HASH_HEADER, LOG_POSITION_HEADER, TOTAL_COUNT_HEADER,
};
use goliash_shared::time::Timestamp;

use crate::http::extract::Query;
use crate::http::{Answer, Shared};
use crate::views::inventory::{self, CSV_HEADER, csv_fields};

const ROWS_PER_CHUNK: usize = 500;

pub async fn list(State(app): Shared, Query(query): Query<InventoryQuery>) -> Answer<Response> {
    let (moment, format) = (app.moment("at", query.at)?, query.format);
    let read = app.read_at(moment, move |lens| {
        inventory::check_places(lens.estate, &query)
            .map(|()| (inventory::rows(lens, &query), lens.estate.link))
    });
    let ((rows, total), link) = read.await??;
    let hash = hex::encode(link.hash);
    let shown = Timestamp::from_seconds(moment.min(app.now()).seconds()).to_string().replace(['-', ':'], "");
    let disposition =
        format!("attachment; filename=\"goliash-inventory-{shown}-{}-{}.csv\"", link.position, &hash[..12]);
    let origin = [
        (TOTAL_COUNT_HEADER, total.to_string()),
        (LOG_POSITION_HEADER, link.position.to_string()),
        (LOG_HASH_HEADER, hash),
    ];
    if format != Some(InventoryFormat::Csv) {
        return Ok((origin, Json(rows)).into_response());
    }
    let download = [(CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()), (CONTENT_DISPOSITION, disposition)];
    let header = stream::iter([Ok(format!("{}\n", CSV_HEADER.join(",")).into_bytes())]);
    let chunks = stream::iter(rows).chunks(ROWS_PER_CHUNK).map(|rows| csv(&rows));
    Ok((origin, download, Body::from_stream(header.chain(chunks))).into_response())
}

fn csv(rows: &[InventoryRow]) -> std::io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(csv_fields(row).iter().map(|field| field.as_bytes()))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

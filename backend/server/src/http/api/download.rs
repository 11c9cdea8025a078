//! An answer as a CSV file.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use crate::failure::Failure;
use crate::http::Answer;
use crate::threads::blocking;

/// The file is called `goliash-NAME.csv`.
pub async fn csv<R>(
    name: &str,
    header: &'static [&str],
    rows: impl Iterator<Item = R> + Send + 'static,
) -> Answer<Response>
where
    R: Iterator<Item = String>,
{
    let encode = move || {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(header)?;
        rows.into_iter().try_for_each(|row| writer.write_record(row))?;
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    };
    let body = blocking(encode).await?.map_err(|error| Failure::Bug(error.to_string()))?;
    let disposition = format!("attachment; filename=\"goliash-{name}.csv\"");
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()), (CONTENT_DISPOSITION, disposition)], body)
        .into_response())
}

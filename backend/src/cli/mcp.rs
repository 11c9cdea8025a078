//! `goliash mcp`: the Model Context Protocol on standard input and output.

use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use goliash_server::mcp::Mcp;
use rmcp::ServiceExt;

use crate::client::Client;

/// Runs until its client closes the input.
pub async fn run(api: Client) -> Result<()> {
    let api = Arc::new(api);
    let mcp = Mcp::new(move |route| {
        let api = Arc::clone(&api);
        async move { api.get(&route).await }.boxed()
    });
    mcp.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

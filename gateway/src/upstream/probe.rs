//! Trying a server once.

use std::path::Path;
use std::sync::Arc;

use super::connection::{Connection, ConnectionOptions};
use super::fault::Fault;
use super::target::Target;
use crate::config::Launch;
use crate::protocol::Capabilities;

/// Starts the server, lists its tools and stops it. Nothing is cached. `config` is the file that names it.
pub async fn probe(name: &str, config: &Path, launch: &Launch) -> Result<(), Fault> {
    let options = ConnectionOptions {
        offered: Capabilities::ALL,
        fixed_roots: Some(serde_json::json!({"roots": []})),
        standing_client: None,
        on_notice: Arc::new(drop),
    };
    let connection = Connection::open(&Arc::new(Target::new(name, config, launch)), &options).await?;
    let listed = connection.list_tools().await;
    connection.close().await;
    listed.map(drop)
}

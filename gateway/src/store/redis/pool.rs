//! Connections to the server, and whether it is up. While it is down, nobody waits for it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::anyhow;
use redis::{Client, Connection, ConnectionInfo, RedisError, RedisResult};

/// For connecting, and for each read and write.
const TIMEOUT: Duration = Duration::from_secs(1);

pub(in crate::store) struct Pool {
    client: Client,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    idle: Vec<Connection>,
    /// Why the server is down. Only [`Pool::probe`] clears it.
    outage: Option<String>,
}

impl Pool {
    pub fn new(server: &ConnectionInfo) -> RedisResult<Self> {
        let settings = server.tcp_settings().clone().set_nodelay(true);
        Ok(Self { client: Client::open(server.clone().set_tcp_settings(settings))?, state: Mutex::default() })
    }

    pub fn is_up(&self) -> bool {
        self.state().outage.is_none()
    }

    /// Runs `work`, unless the server is known to be down.
    pub fn run<T>(&self, work: impl Fn(&mut Connection) -> RedisResult<T>) -> anyhow::Result<T> {
        if let Some(outage) = &self.state().outage {
            return Err(anyhow!("{outage}"));
        }
        self.attempt(work).map_err(|error| {
            let cause = self.explain(&error);
            if error.is_io_error() {
                self.state().outage = Some(cause.clone());
            }
            anyhow!(cause)
        })
    }

    /// Finds out whether the server is up, and says why not. It writes `key`, since a server that is full or
    /// read-only still answers a ping.
    pub fn probe(&self, key: &str) -> Option<String> {
        let answer = self.attempt(|server| redis::cmd("SET").arg((key, 1, "PX", 1_000)).exec(server));
        let outage = answer.err().map(|error| self.explain(&error));
        self.state().outage.clone_from(&outage);
        outage
    }

    /// A connection that gave any error is not used again: a late reply would answer the next command, and
    /// after a failover it would stay with the old primary.
    fn attempt<T>(&self, work: impl Fn(&mut Connection) -> RedisResult<T>) -> RedisResult<T> {
        let on = |mut connection| work(&mut connection).inspect(|_| self.state().idle.push(connection));
        let idle = self.state().idle.pop();
        match idle.map(on) {
            // The server closed it while it was idle, most likely. If a swap did arrive, its repeat
            // reports no change, and every caller takes that as a reason not to act.
            Some(Err(error)) if error.is_connection_dropped() => self.state().idle.clear(),
            Some(result) => return result,
            None => {}
        }
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        on(connection)
    }

    fn explain(&self, error: &RedisError) -> String {
        let cause = if error.is_timeout() {
            format!("no answer in {} s", TIMEOUT.as_secs())
        } else if error.kind() == redis::ErrorKind::AuthenticationFailed || error.code() == Some("NOAUTH") {
            "it wants another user or password than those in `store`".to_owned()
        } else if error.code() == Some("OOM") {
            "it is full; raise its `maxmemory`".to_owned()
        } else if error.code() == Some("READONLY") {
            "it is a read-only replica; point `store` at the primary".to_owned()
        } else {
            error.to_string()
        };
        format!("cannot use Redis at {}: {cause}", self.client.get_connection_info().addr())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

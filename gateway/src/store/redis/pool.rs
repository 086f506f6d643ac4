//! Connections to the server, and whether it is up. While it is down, nobody waits for it.

use std::convert::Infallible;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::anyhow;
use redis::{Client, Connection, ConnectionInfo, RedisError, RedisResult};

/// For connecting, and for each read and write.
const TIMEOUT: Duration = Duration::from_secs(1);
/// More than the store's operations at once, with the probe and the usage log.
const MAX_CONNECTIONS: u32 = 32;

pub(super) struct Pool {
    client: Client,
    connections: r2d2::Pool<LazyConnections>,
    /// Why the server is down. Only [`Pool::probe`] clears it.
    outage: Mutex<Option<String>>,
}

/// A connection is opened by its first user. r2d2 would retry in the background until its timeout, and keep only
/// the text of the error, where a refused connection or a wrong password has to fail at once and by its kind.
struct LazyConnections;

impl r2d2::ManageConnection for LazyConnections {
    type Connection = Option<Connection>;
    type Error = Infallible;

    fn connect(&self) -> Result<Self::Connection, Infallible> {
        Ok(None)
    }

    fn is_valid(&self, _: &mut Self::Connection) -> Result<(), Infallible> {
        Ok(())
    }

    fn has_broken(&self, connection: &mut Self::Connection) -> bool {
        connection.is_none()
    }
}

impl Pool {
    pub fn new(server: &ConnectionInfo) -> RedisResult<Self> {
        let settings = server.tcp_settings().clone().set_nodelay(true);
        let client = Client::open(server.clone().set_tcp_settings(settings))?;
        let connections = r2d2::Pool::builder()
            .max_size(MAX_CONNECTIONS)
            .min_idle(Some(0))
            .connection_timeout(TIMEOUT)
            .build_unchecked(LazyConnections);
        Ok(Self { client, connections, outage: Mutex::default() })
    }

    pub fn is_up(&self) -> bool {
        self.outage().is_none()
    }

    /// Runs `work`, unless the server is known to be down.
    pub fn run<T>(&self, work: impl Fn(&mut Connection) -> RedisResult<T>) -> anyhow::Result<T> {
        if let Some(outage) = &*self.outage() {
            return Err(anyhow!("{outage}"));
        }
        self.attempt(work).map_err(|error| {
            let cause = self.explain(&error);
            if error.is_io_error() {
                *self.outage() = Some(cause.clone());
            }
            anyhow!(cause)
        })
    }

    /// Finds out whether the server is up, and says why not. It writes `key`, since a server that is full or
    /// read-only still answers a ping.
    pub fn probe(&self, key: &str) -> Option<String> {
        let answer = self.attempt(|server| redis::cmd("SET").arg((key, 1, "PX", 1_000)).exec(server));
        let outage = answer.err().map(|error| self.explain(&error));
        self.outage().clone_from(&outage);
        outage
    }

    /// A connection that gave any error is not used again: a late reply would answer the next command, and
    /// after a failover it would stay with the old primary.
    fn attempt<T>(&self, work: impl Fn(&mut Connection) -> RedisResult<T>) -> RedisResult<T> {
        let mut pooled = self.connections.get().map_err(|_| io::Error::from(io::ErrorKind::TimedOut))?;
        let idle = pooled.take();
        let mut on = |mut connection| work(&mut connection).inspect(|_| *pooled = Some(connection));
        match idle.map(&mut on) {
            // The server closed it while it was idle, most likely. If a swap did arrive, its repeat
            // reports no change, and every caller takes that as a reason not to act.
            Some(Err(error)) if error.is_connection_dropped() => on(self.connect()?),
            Some(result) => result,
            None => on(self.connect()?),
        }
    }

    fn connect(&self) -> RedisResult<Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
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

    fn outage(&self) -> MutexGuard<'_, Option<String>> {
        self.outage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! Connections, from accepting them to draining them. `axum::serve` has no timeouts and no bound.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::header::CONNECTION;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use toolcrib_catalog::text::counted;

use super::limits::{self, Limits};
use super::observe;

/// For a connection that is only told to go away, and for the rest of a refused body.
const BRIEFLY: Duration = Duration::from_secs(2);

/// With a longer backlog than the usual 128, which a burst of clients overflows, each then waiting a second.
pub(super) fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(4_096)
}

/// Serves until `draining` is cancelled and the requests in flight have ended or run out of time.
pub(super) async fn serve(
    mut listener: TcpListener,
    routes: Router,
    limits: Limits,
    draining: CancellationToken,
    keyed_calls: TaskTracker,
) {
    let full = Router::new().fallback(async || limits::busy("connections"));
    let [routes, full] = [routes, full].map(|routes| {
        let draining = draining.clone();
        let mark = move |response| std::future::ready(mark_last(response, draining.is_cancelled()));
        routes.layer(axum::middleware::map_response(mark)).layer(axum::middleware::from_fn(observe::request))
    });
    let places = Arc::new(Semaphore::new(limits.max_connections.get() as usize));
    let (connections, closing) = (TaskTracker::new(), CancellationToken::new());
    let accept = async {
        loop {
            // axum's `accept` waits and tries again when the process is out of file descriptors.
            let (mut stream, _) = Listener::accept(&mut listener).await;
            let place = places.clone().try_acquire_owned();
            let (routes, patience) =
                if place.is_ok() { (routes.clone(), limits.client_timeout) } else { (full.clone(), BRIEFLY) };
            let (tracked, closing) = (connections.token(), closing.clone());
            tokio::spawn(async move {
                converse(&mut stream, routes, patience, &closing).await;
                drop((tracked, place));
                let _ = timeout(BRIEFLY, linger(stream)).await;
            });
        }
    };
    let delay = async {
        draining.cancelled().await;
        tracing::info!("draining; a second signal ends it at once");
        sleep(limits.drain_delay).await;
    };
    tokio::select! {
        () = accept => {}
        () = delay => {}
    }
    drop(listener);
    closing.cancel();
    connections.close();
    keyed_calls.close();
    let ended = async {
        connections.wait().await;
        keyed_calls.wait().await;
    };
    if timeout(limits.drain_timeout, ended).await.is_err() {
        let (open, running) =
            (counted(connections.len(), "connection"), counted(keyed_calls.len(), "keyed call"));
        tracing::warn!("cut off {open} and {running} at --drain-timeout");
    }
}

/// Answers one connection's requests. An error is the client's: it left, or was too slow, or does not speak HTTP.
async fn converse(stream: &mut TcpStream, routes: Router, patience: Duration, closing: &CancellationToken) {
    let _ = stream.set_nodelay(true);
    // hyper times reads alone.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&*stream).set_tcp_user_timeout(Some(patience));
    let mut http = http1::Builder::new();
    // This timer also runs between requests.
    http.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(64 << 10);
    let mut connection =
        std::pin::pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)));
    if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// Tells the client when its connection will close, so that it sends no request into the closing.
fn mark_last(mut response: Response, draining: bool) -> Response {
    let body_may_be_unread = [
        StatusCode::UNAUTHORIZED,
        StatusCode::FORBIDDEN,
        StatusCode::REQUEST_TIMEOUT,
        StatusCode::PAYLOAD_TOO_LARGE,
        StatusCode::TOO_MANY_REQUESTS,
        StatusCode::SERVICE_UNAVAILABLE,
    ];
    if draining || body_may_be_unread.contains(&response.status()) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// Closing on unread bytes resets the connection, and a client that is still sending would lose the refusal.
async fn linger(mut stream: TcpStream) -> std::io::Result<u64> {
    let _ = stream.shutdown().await;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

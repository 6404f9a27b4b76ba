//! Keeping other sites out, and too many calls.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::Semaphore;

use super::call::Refusal;

pub const MOST_CALLS: usize = 128;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// A foreign `Host` is a site whose name has been pointed at this machine. Its port may be that
/// of a tunnel, as with `ssh -L`.
fn is_own(headers: &HeaderMap, path: &str) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = text("host").unwrap_or_default();
    let name =
        host.rsplit_once(':').filter(|it| it.1.parse::<u16>().is_ok()).map_or(host, |it| it.0);
    // A link from elsewhere may open the page, and no more.
    let is_from_here =
        matches!(text("sec-fetch-site"), None | Some("same-origin" | "none")) || path == "/";
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|own| own.eq_ignore_ascii_case(name))
        && text("origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
        && is_from_here
}

pub async fn guard(State(calls): State<Arc<Semaphore>>, request: Request, next: Next) -> Response {
    let mut response = match (is_own(request.headers(), request.uri().path()), calls.try_acquire())
    {
        (true, Ok(_in_flight)) => next.run(request).await,
        (true, Err(_)) => {
            let busy = format!("{MOST_CALLS} calls are in flight; wait for some of them");
            Refusal(StatusCode::TOO_MANY_REQUESTS, busy).into_response()
        }
        (false, _) => {
            Refusal(StatusCode::FORBIDDEN, "this server answers only its own page".into())
                .into_response()
        }
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

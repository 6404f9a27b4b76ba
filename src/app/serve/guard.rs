//! Keeping other sites out.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::call::Refusal;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// A foreign `Host` is a site whose name has been pointed at this machine.
fn is_own(headers: &HeaderMap, path: &str, port: u16) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = text("host").unwrap_or_default();
    let (name, named_port) = host.split_once(':').unwrap_or((host, "80"));
    // A link from elsewhere may open the page, and no more.
    let is_from_here =
        matches!(text("sec-fetch-site"), None | Some("same-origin" | "none")) || path == "/";
    ["127.0.0.1", "localhost"].iter().any(|own| own.eq_ignore_ascii_case(name))
        && named_port == port.to_string()
        && text("origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
        && is_from_here
}

pub async fn guard(State(port): State<u16>, request: Request, next: Next) -> Response {
    let mut response = match is_own(request.headers(), request.uri().path(), port) {
        true => next.run(request).await,
        false => Refusal(StatusCode::FORBIDDEN, "this server answers only its own page".into())
            .into_response(),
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

//! What goes into a route and what comes out, and the thread on which its work is done.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::body::{Bytes, HttpBody, to_bytes};
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequest, FromRequestParts, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use tokio::sync::Semaphore;

use super::App;
use crate::{Error, ErrorKind, Monitor};

pub type Shared = State<Arc<App>>;
pub type Answer<T> = Result<Json<T>, Refusal>;

#[derive(Serialize)]
pub struct Nothing {}

impl From<()> for Nothing {
    fn from((): ()) -> Self {
        Self {}
    }
}

/// PGN for the browser to save.
pub fn download(name: &str, body: impl Into<axum::body::Body>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/x-chess-pgn".to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"plywood-{name}.pgn\"")),
    ];
    (headers, body.into()).into_response()
}

/// The parts of the path that vary.
#[derive(FromRequestParts)]
#[from_request(via(axum::extract::Path), rejection(Refusal))]
pub struct Ids<T>(pub T);

/// A body of at most so many megabytes. One that says it is larger is not waited for.
pub struct Limited<const MEGABYTES: usize>(pub Bytes);

impl<const MEGABYTES: usize, S: Sync> FromRequest<S> for Limited<MEGABYTES> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let too_large =
            || Refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("the limit is {MEGABYTES} MB"));
        let (body, limit) = (request.into_body(), MEGABYTES * 1_000_000);
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large());
        }
        to_bytes(body, limit).await.map(Self).map_err(|_| too_large())
    }
}

/// JSON whatever its content type, since `curl -d` sends another. It may be left out.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let Limited::<1>(bytes) = Limited::from_request(request, state).await?;
        let json = Json::from_bytes(if bytes.is_empty() { b"{}" } else { &bytes });
        json.map(|it| Self(it.0)).map_err(|cause| invalid(cause.body_text()).into())
    }
}

#[derive(Debug)]
pub struct Refusal(pub StatusCode, pub String);

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.1)
    }
}

impl std::error::Error for Refusal {}

pub fn invalid(message: impl Into<String>) -> anyhow::Error {
    Refusal(StatusCode::BAD_REQUEST, message.into()).into()
}

pub fn missing(message: impl Into<String>) -> anyhow::Error {
    Refusal(StatusCode::NOT_FOUND, message.into()).into()
}

pub fn conflict(message: impl Into<String>) -> anyhow::Error {
    Refusal(StatusCode::CONFLICT, message.into()).into()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

impl From<PathRejection> for Refusal {
    fn from(_: PathRejection) -> Self {
        missing("there is no such route").into()
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        let by_kind = match error.downcast_ref::<Error>().map(Error::kind) {
            Some(ErrorKind::InvalidInput | ErrorKind::NoGames) => StatusCode::BAD_REQUEST,
            Some(ErrorKind::NotFound) => StatusCode::NOT_FOUND,
            Some(ErrorKind::InvalidState) => StatusCode::CONFLICT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(error.downcast_ref::<Self>().map_or(by_kind, |it| it.0), format!("{error:#}"))
    }
}

struct CancelOnDrop(Monitor);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Does a route's work off the server's thread. The monitor cancels when the caller hangs up.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&Monitor) -> Result<T> + Send + 'static,
) -> Answer<T> {
    let waiting = CancelOnDrop(Monitor::new());
    let monitor = waiting.0.clone();
    Ok(Json(
        tokio::task::spawn_blocking(move || work(&monitor)).await.map_err(anyhow::Error::new)??,
    ))
}

/// The same for work whose memory grows with the call, which must wait its turn.
pub async fn in_turn<T: Send + 'static>(
    work: impl FnOnce(&Monitor) -> Result<T> + Send + 'static,
) -> Answer<T> {
    static TURNS: Semaphore = Semaphore::const_new(4);
    let turn = TURNS.acquire().await;
    // The work keeps it, since that may outlast a caller who has hung up.
    blocking(move |monitor| work(monitor).inspect(|_| drop(turn))).await
}

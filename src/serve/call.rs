//! A route as a plain function, which runs off the server's thread.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use axum::body::{Bytes, HttpBody, to_bytes};
use axum::extract::{RawPathParams, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::App;
use crate::{Error, ErrorKind, Monitor};

const UPLOAD_MEGABYTES: usize = 100;
const JSON_MEGABYTES: usize = 1;

pub type Route = fn(&Arc<App>, &Call) -> Result<Value>;

pub struct Call {
    /// The parts of the path that vary.
    pub ids: Vec<String>,
    pub body: Bytes,
    /// Cancelled when the caller hangs up.
    pub monitor: Monitor,
}

impl Call {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let body = if self.body.is_empty() { b"{}" } else { &*self.body };
        serde_json::from_slice(body)
            .map_err(|cause| invalid(format!("the request's JSON: {cause}")))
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

fn answer(status: StatusCode, body: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        answer(self.0, &json!({ "error": self.1 }))
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        let by_kind = match error.downcast_ref::<Error>().map(Error::kind) {
            Some(ErrorKind::InvalidInput | ErrorKind::NoGames) => StatusCode::BAD_REQUEST,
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

pub fn endpoint(method: MethodFilter, route: Route, is_upload: bool) -> MethodRouter<Arc<App>> {
    let megabytes = if is_upload { UPLOAD_MEGABYTES } else { JSON_MEGABYTES };
    on(
        method,
        move |State(app): State<Arc<App>>, parts: RawPathParams, request: Request| async move {
            let too_large =
                || Refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("the limit is {megabytes} MB"));
            let (body, limit) = (request.into_body(), megabytes * 1_000_000);
            if body.size_hint().lower() > limit as u64 {
                return Err(too_large());
            }
            let body = to_bytes(body, limit).await.map_err(|_| too_large())?;
            let ids = parts.iter().map(|(_, id)| id.to_owned()).collect();
            let waiting = CancelOnDrop(Monitor::new());
            let call = Call { ids, body, monitor: waiting.0.clone() };
            let done = tokio::task::spawn_blocking(move || route(&app, &call)).await;
            Ok(answer(StatusCode::OK, &done.map_err(anyhow::Error::new)??))
        },
    )
}

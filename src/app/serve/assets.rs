//! The page's files, built in.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use super::call::Refusal;
use crate::piece_svg;

#[derive(rust_embed::Embed)]
#[folder = "web/page"]
struct Page;

pub async fn asset(uri: Uri) -> Response {
    let name = Some(uri.path().trim_start_matches('/'))
        .filter(|it| !it.is_empty())
        .unwrap_or("index.html");
    let letter = name.strip_prefix("pieces/").and_then(|it| it.strip_suffix(".svg")?.parse().ok());
    if let Some(svg) = letter.and_then(piece_svg) {
        let headers = [
            (header::CONTENT_TYPE, "image/svg+xml"),
            // The artwork has its colours in `style` attributes.
            (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'"),
            (header::CACHE_CONTROL, "max-age=86400"),
        ];
        return (headers, svg).into_response();
    }
    match Page::get(name) {
        Some(file) => {
            let kind = format!("{}; charset=utf-8", file.metadata.mimetype());
            ([(header::CONTENT_TYPE, kind)], file.data).into_response()
        }
        None => Refusal(StatusCode::NOT_FOUND, "there is no such route".into()).into_response(),
    }
}

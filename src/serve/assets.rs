//! The page's files, built in.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use super::call::Refusal;
use crate::piece_svg;

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../web/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "index.html",
    "board.css",
    "style.css",
    "api.js",
    "arrows.js",
    "board.js",
    "chart.js",
    "clock.js",
    "controls.js",
    "dom.js",
    "drill.js",
    "explore.js",
    "findings.js",
    "job.js",
    "main.js",
    "moves.js",
    "people.js",
    "play.js",
    "promotion.js",
    "reviews.js",
    "setup.js",
    "table.js",
    "tree.js",
    "upload.js"
];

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
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "text/html; charset=utf-8",
    };
    match FILES.iter().find(|file| file.0 == name) {
        Some(&(_, text)) => ([(header::CONTENT_TYPE, kind)], text).into_response(),
        None => Refusal(StatusCode::NOT_FOUND, "there is no such route".into()).into_response(),
    }
}

//! `plywood serve`: the page in `web/page/`, and the JSON routes of docs/routes.md.

mod assets;
mod call;
mod collection;
mod games;
mod guard;
mod jobs;
mod opponents;
mod positions;
mod preparations;
mod reviews;
mod studies;
mod train;
mod uploads;

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::routing::{delete, get, post};
use axum::serve::ListenerExt;

use tokio::sync::Semaphore;

use self::call::{Refusal, missing};
use crate::home::Home;
use crate::{Model, Search};

const MOST_THREADS: usize = 16;
const USUAL_PORT: u16 = 8064;

fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/position", post(positions::position))
        .route("/import", post(positions::import))
        .route("/predict", post(positions::predict))
        .route("/explore", post(positions::explore))
        .route("/games", get(games::list).post(games::create))
        .route("/games/{id}", get(games::show).delete(games::delete))
        .route("/games/{id}/{action}", post(games::act))
        .route("/uploads", post(uploads::create))
        .route("/collection", get(collection::overview).post(collection::import))
        .route("/collection/search", post(collection::search))
        .route("/collection/forget", post(collection::forget))
        .route("/collection/export", get(collection::export))
        .route("/collection/{id}", get(collection::show).delete(collection::delete))
        .route("/opponents", get(opponents::list).post(opponents::create))
        .route("/opponents/{id}", delete(opponents::delete))
        .route("/opponents/{id}/games", get(opponents::games))
        .route("/reviews", get(reviews::list).post(reviews::create))
        .route("/reviews/{id}", get(reviews::show).delete(reviews::delete))
        .route("/reviews/{id}/drills", get(reviews::drills))
        .route("/reviews/{id}/drills/{index}", post(reviews::answer))
        .route("/train", post(train::queue))
        .route("/train/export", get(train::export))
        .route("/train/{id}", post(train::answer))
        .route("/puzzles", post(train::find_puzzles))
        .route("/studies", get(studies::list).post(studies::create))
        .route("/studies/{id}", get(studies::show).post(studies::update).delete(studies::delete))
        .route("/preparations", get(preparations::list).post(preparations::create))
        .route("/preparations/{id}", get(preparations::show).delete(preparations::delete))
        .route("/job", get(jobs::show).delete(jobs::cancel))
}

/// What the routes share.
struct App {
    home: Home,
    jobs: jobs::Jobs,
    uploads: uploads::Uploads,
}

pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    port: u16,
}

impl Server {
    pub fn new(model: Model, home: &Path, port: Option<u16>) -> Result<Self> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind);
        let listener =
            listener.with_context(|| format!("cannot listen on port {}", port.unwrap_or(0)))?;
        listener.set_nonblocking(true)?;
        let (jobs, uploads) = Default::default();
        let app = App { home: Home::open(home, model)?, jobs, uploads };
        Ok(Self { app: app.into(), port: listener.local_addr()?.port(), listener })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    pub fn run(self) -> Result<()> {
        let guard = axum::middleware::from_fn_with_state(
            Arc::new(Semaphore::new(guard::MOST_CALLS)),
            guard::guard,
        );
        let router = (Router::new().nest("/api/v1", routes()).fallback(assets::asset))
            .method_not_allowed_fallback(|| async {
                Refusal::from(missing("there is no such route"))
            })
            .with_state(self.app)
            .layer(guard);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MOST_THREADS)
            .thread_stack_size(Search::STACK_BYTES)
            .build()?;
        Ok(runtime.block_on(async {
            // An answer would otherwise wait for the browser to acknowledge the one before.
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
        })?)
    }
}

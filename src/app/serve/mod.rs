//! `plywood serve`: the page in `web/page/`, and the JSON routes of docs/routes.md.

mod assets;
mod call;
mod drills;
mod games;
mod guard;
mod home;
mod jobs;
mod opponents;
mod positions;
mod reviews;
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
        .route("/opponents", get(opponents::list).post(opponents::create))
        .route("/opponents/{id}", delete(opponents::delete))
        .route("/reviews", get(reviews::list).post(reviews::create))
        .route("/reviews/{id}", get(reviews::show).delete(reviews::delete))
        .route("/reviews/{id}/drills", get(drills::list))
        .route("/reviews/{id}/drills/{index}", post(drills::answer))
        .route("/job", get(jobs::show).delete(jobs::cancel))
}

/// What the routes share.
struct App {
    model: Model,
    home: home::Home,
    jobs: jobs::Jobs,
    uploads: uploads::Uploads,
    fitted: opponents::Loaded,
    players: games::Players,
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
        let app = App {
            model,
            home: home::Home::open(home)?,
            jobs: Default::default(),
            uploads: Default::default(),
            fitted: Default::default(),
            players: Default::default(),
        };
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

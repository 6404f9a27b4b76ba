//! `plywood serve`: the page in `web/`, and the JSON routes of docs/routes.md.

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
mod sitting;
mod uploads;

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use axum::Router;
use axum::routing::MethodFilter;
use axum::serve::ListenerExt;

use self::call::{Route, endpoint};
use crate::Model;

const USUAL_PORT: u16 = 8064;
/// A request's thread may run a search.
const STACK_BYTES: usize = 16 << 20;

const ROUTES: &[(MethodFilter, &str, Route)] = &[
    (MethodFilter::POST, "position", positions::position),
    (MethodFilter::POST, "import", positions::import),
    (MethodFilter::POST, "predict", positions::predict),
    (MethodFilter::POST, "explore", positions::explore),
    (MethodFilter::GET, "games", games::list),
    (MethodFilter::POST, "games", games::create),
    (MethodFilter::GET, "games/{id}", games::show),
    (MethodFilter::DELETE, "games/{id}", games::delete),
    (MethodFilter::POST, "games/{id}/{action}", games::act),
    (MethodFilter::POST, "uploads", uploads::create),
    (MethodFilter::GET, "opponents", opponents::list),
    (MethodFilter::POST, "opponents", opponents::create),
    (MethodFilter::DELETE, "opponents/{id}", opponents::delete),
    (MethodFilter::GET, "reviews", reviews::list),
    (MethodFilter::POST, "reviews", reviews::create),
    (MethodFilter::GET, "reviews/{id}", reviews::show),
    (MethodFilter::DELETE, "reviews/{id}", reviews::delete),
    (MethodFilter::GET, "reviews/{id}/drills", drills::list),
    (MethodFilter::POST, "reviews/{id}/drills/{index}", drills::answer),
    (MethodFilter::GET, "job", jobs::show),
    (MethodFilter::DELETE, "job", jobs::cancel),
];

/// What the routes share.
struct App {
    model: Model,
    home: home::Home,
    jobs: jobs::Jobs,
    uploads: uploads::Uploads,
    fitted: opponents::Loaded,
    turns: games::Turns,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
            turns: Default::default(),
        };
        Ok(Self { app: app.into(), port: listener.local_addr()?.port(), listener })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/", self.port)
    }

    pub fn run(self) -> Result<()> {
        let routes = ROUTES.iter().fold(Router::new(), |all, &(method, path, route)| {
            all.route(&format!("/api/v1/{path}"), endpoint(method, route, path == "uploads"))
        });
        let guard = axum::middleware::from_fn_with_state(self.port, guard::guard);
        let router = routes.fallback(assets::asset).with_state(self.app).layer(guard);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .thread_stack_size(STACK_BYTES)
            .build()?;
        Ok(runtime.block_on(async {
            // An answer would otherwise wait for the browser to acknowledge the one before.
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).await
        })?)
    }
}

//! `plywood serve`

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::options::ModelFlag;
use super::output;
use crate::app::serve::Server;

#[derive(clap::Parser)]
pub struct Args {
    /// 0 for any that is free [default: 8064, or any if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Do not open the browser
    #[arg(long)]
    no_open: bool,
    /// The folder for your games, reviews, studies and people [default: plywood, in the system's data folder]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    #[command(flatten)]
    model: ModelFlag,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let home = self.home.or_else(|| Some(dirs::data_local_dir()?.join("plywood")));
        let home = home.context("this system has no data folder; give --home")?;
        let server = Server::new(self.model.open()?, &home, self.port)?;
        let address = server.address();
        output::print(format!("{address}\n"))?;
        output::note(format_args!(
            "your games are kept in {}; Ctrl-C stops the server",
            home.display()
        ));
        if !self.no_open && open::that_detached(&address).is_err() {
            output::note("open that address in a browser");
        }
        server.run()
    }
}

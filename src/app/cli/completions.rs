//! `plywood completions`

use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, output};

#[derive(clap::Parser)]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self) -> Result<()> {
        // The generator panics if it cannot write.
        let mut script = vec![];
        clap_complete::generate(self.shell, &mut Cli::command(), "plywood", &mut script);
        output::print(script)
    }
}

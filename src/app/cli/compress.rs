//! `plywood compress` and `plywood decompress`

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::output::{self, Format};
use crate::base::Mark;
use crate::base::OutputFile;
use crate::{Codec, Error, Monitor, Sizes};

#[derive(clap::Args)]
pub struct Args {
    /// A file, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// A file, or - for standard output
    #[arg(value_name = "OUT")]
    out: PathBuf,
    /// A model folder, which is needed again to decompress [default: built-in, which here is a small one that never changes]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// Replace OUT
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    fn is_piped(&self) -> bool {
        self.out.as_os_str() == "-"
    }

    fn convert<T>(
        &self,
        mark: Mark,
        work: impl FnOnce(&Codec, &mut dyn Read, &mut dyn Write, &Monitor) -> Result<T, Error>,
    ) -> Result<T> {
        let name = || self.input.display().to_string();
        let mut input: Box<dyn Read> = match self.input.as_os_str() == "-" {
            true => Box::new(io::stdin().lock()),
            false => Box::new(File::open(&self.input).with_context(name)?),
        };
        let codec = self.model.as_ref().map(Codec::with_model).unwrap_or_default();
        let monitor = output::monitor("bytes")?;
        if self.is_piped() {
            ensure!(!self.format.is_json(), "--json needs standard output, so OUT must be a file");
            let outcome =
                work(&codec, &mut input, &mut io::stdout().lock(), &monitor).with_context(name)?;
            return Ok(io::stdout().flush().map(|()| outcome)?);
        }
        let mut file = OutputFile::create(
            (&self.out, mark),
            [&self.input].into_iter().chain(&self.model),
            self.overwrite,
        )?;
        let outcome = work(&codec, &mut input, &mut file, &monitor).with_context(name)?;
        file.finish().map(|()| outcome)
    }

    pub fn compress(self) -> Result<()> {
        let sizes = self.convert(Mark::Starts("PLYZ"), Codec::compress)?;
        let Sizes { input_bytes, output_bytes, games, plies, layout_bytes, text_bytes, .. } = sizes;
        if games == 0 {
            output::note(
                "no game was found, so all went through zstd; a packed PGN file must be unpacked first",
            );
        }
        if self.is_piped() {
            return Ok(());
        }
        let (per_ply, per_game) = (sizes.bits_per_ply, sizes.ending_bits_per_game);
        self.format.print(&sizes, || {
            [
                format!("size              {input_bytes} bytes to {output_bytes}"),
                format!("moves             {per_ply:.4} bits per ply, for {plies} plies"),
                format!("ends and results  {per_game:.2} bits per game, for {games} games"),
                format!("layout, clocks    {layout_bytes} bytes"),
                format!("tags, other text  {text_bytes} bytes"),
            ]
            .join("\n")
        })
    }

    pub fn decompress(self) -> Result<()> {
        let bytes = self.convert(Mark::NONE, Codec::decompress)?;
        if self.is_piped() {
            return Ok(());
        }
        self.format.print(&json!({ "output_bytes": bytes }), || {
            format!("{bytes} bytes are in {}", self.out.display())
        })
    }
}

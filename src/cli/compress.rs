//! `plywood compress` and `plywood decompress`

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::output::{self, Format};
use crate::base::files;
use crate::codec::{Sizes, compress, decompress};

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

/// Names the file in each of its errors.
struct Named<'a, T>(&'a Path, T);

impl<T: Write> Write for Named<'_, T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.write(bytes).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot write {}: {error}", self.0.display()))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.1.flush()
    }
}

impl Args {
    fn is_piped(&self) -> bool {
        self.out.as_os_str() == "-"
    }

    fn convert<T>(
        &self,
        work: impl FnOnce(&mut dyn Read, &mut dyn Write, &dyn Fn(u64)) -> Result<T>,
    ) -> Result<T> {
        let name = || self.input.display().to_string();
        let mut input: Box<dyn Read> = match self.input.as_os_str() == "-" {
            true => Box::new(io::stdin().lock()),
            false => Box::new(File::open(&self.input).with_context(name)?),
        };
        let bar = output::progress("{spinner} {bytes} done, {elapsed}")?;
        let progress = |bytes| bar.set_position(bytes);
        if self.is_piped() {
            ensure!(!self.format.is_json(), "--json needs standard output, so OUT must be a file");
            let outcome =
                work(&mut input, &mut io::stdout().lock(), &progress).with_context(name)?;
            return Ok(io::stdout().flush().map(|()| outcome)?);
        }
        let _claim = files::claim_output(&self.out, [&self.input], self.overwrite)?;
        let mut file = Named(&self.out, files::temporary_in(files::folder_of(&self.out))?);
        let outcome = work(&mut input, &mut file, &progress).with_context(name)?;
        files::publish(file.1, &self.out).map(|()| outcome)
    }

    pub fn compress(self) -> Result<()> {
        let sizes = self.convert(|input, out, progress| {
            compress(input, out, self.model.as_deref(), progress)
        })?;
        let Sizes { input_bytes, output_bytes, games, plies, layout_bytes, text_bytes, .. } = sizes;
        if games == 0 {
            output::note(
                "no game was found, so all went through zstd; a packed PGN file must be unpacked first",
            );
        }
        if self.is_piped() {
            return Ok(());
        }
        let (per_ply, per_game) =
            (sizes.move_bits / plies.max(1) as f64, sizes.ending_bits / games.max(1) as f64);
        let mut figures = serde_json::to_value(&sizes)?;
        figures["bits_per_ply"] = json!(per_ply);
        figures["ending_bits_per_game"] = json!(per_game);
        self.format.print(&figures, || {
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
        let bytes = self.convert(|input, out, progress| {
            decompress(input, out, self.model.as_deref(), progress)
        })?;
        if self.is_piped() {
            return Ok(());
        }
        self.format.print(&json!({ "output_bytes": bytes }), || {
            format!("{bytes} bytes are in {}", self.out.display())
        })
    }
}

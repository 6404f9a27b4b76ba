//! Bits per ply of each file: `cargo run --release --example entropy datasets/example.pgn`

use plywood::{Error, Model};

fn main() -> Result<(), Error> {
    let model = Model::built_in()?;
    for path in std::env::args_os().skip(1) {
        let entropy = model.entropy(&path)?;
        println!(
            "{}: {:.3} bits over {} plies",
            path.display(),
            entropy.bits_per_ply,
            entropy.plies
        );
    }
    Ok(())
}

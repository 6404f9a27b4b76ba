//! How the reply to 1. e4 changes with rating: `cargo run --release --example predict`

use plywood::{Error, Game, Model};

fn main() -> Result<(), Error> {
    let (model, mut game) = (Model::built_in()?, Game::default());
    game.play("e4")?;
    for rating in [800, 1600, 2400] {
        print!("{rating:>4}");
        for candidate in &model.predict(&game, Some(rating))?[..3] {
            print!("  {} {:.0}%", candidate.san, 100.0 * candidate.probability);
        }
        println!();
    }
    Ok(())
}

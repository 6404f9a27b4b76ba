//! A game between a 1200 and an 1800: `cargo run --release --example play`

use plywood::{Error, Game, Player};

fn main() -> Result<(), Error> {
    let mut players = [Player::new(1200, None)?, Player::new(1800, None)?];
    let (mut game, mut mover) = (Game::default(), 0);
    while game.result().is_none()
        && let Some(played) = players[mover].choose(&game)?
    {
        print!("{played} ");
        game.play(&played)?;
        mover = 1 - mover;
    }
    println!("{}", game.result().unwrap_or("*"));
    Ok(())
}

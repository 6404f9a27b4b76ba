//! Where a game is online, and what to call it in a table.

use crate::chess::GameRecord;

const LICHESS: &str = "https://lichess.org/";

/// On Lichess or chess.com. It is safe in a page as it is.
pub fn link(tags: &[(String, String)]) -> Option<&str> {
    let is_game = |url: &&str| {
        let path = [LICHESS, "https://www.chess.com/"].iter().find_map(|it| url.strip_prefix(it));
        path.is_some_and(|it| {
            (1..100).contains(&it.len())
                && it.chars().all(|it| it.is_ascii_alphanumeric() || it == '/')
        })
    };
    tags.iter().filter(|it| ["Site", "Link"].contains(&&*it.0)).map(|it| &*it.1).find(is_game)
}

/// Lichess's id, or else the link, or else a hash.
pub fn game_id(tags: &[(String, String)], game: &GameRecord) -> String {
    let linked = link(tags).and_then(|it| it.strip_prefix(LICHESS)?.split('/').next());
    let mut ids = tags.iter().filter(|it| it.0 == "GameId").map(|it| &*it.1).chain(linked);
    let id = ids.find(|id| id.len() == 8 && id.chars().all(|it| it.is_ascii_alphanumeric()));
    // Its letter keeps a spreadsheet from taking the hash for a number.
    id.or(link(tags)).map_or_else(|| format!("h{:016x}", game.fingerprint()), Into::into)
}

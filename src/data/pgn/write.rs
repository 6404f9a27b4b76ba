//! Games as export-format PGN.

use shakmaty::Position;
use shakmaty::san::SanPlus;

use super::tags::tag_line;
use crate::chess::{Date, GameRecord, GameResult, notation};

const LINE_WIDTH: usize = 79;

/// The seven required tags, what else the game knows, then `extra_tags`, and the moves. An extra
/// tag takes the place of a known one of its name.
/// `comments` follow the plies in turn; one more may stand before the result.
pub fn write_game(
    game: &GameRecord,
    event: &str,
    round: usize,
    extra_tags: &[(&str, String)],
    comments: &[String],
) -> String {
    let info = &game.info;
    let result = info.result.map_or("*", GameResult::as_str);
    let name = |name: &str| if name.is_empty() { "?" } else { name }.to_owned();
    let known = [
        ("Event", Some(event.to_owned())),
        ("Site", Some("?".into())),
        ("Date", Some(date_text(info.date))),
        ("Round", Some(round.to_string())),
        ("White", Some(name(&info.players.white.name))),
        ("Black", Some(name(&info.players.black.name))),
        ("Result", Some(result.into())),
        ("WhiteElo", info.players.white.rating.map(|rating| rating.to_string())),
        ("BlackElo", info.players.black.rating.map(|rating| rating.to_string())),
        ("TimeControl", info.time_control.map(|time| time.to_string())),
        ("SetUp", game.setup.as_ref().map(|_| "1".into())),
        ("FEN", game.setup.as_deref().map(notation::fen)),
    ];
    let extra = |name| extra_tags.iter().find(|tag| tag.0 == name).map(|tag| tag.1.clone());
    let others = extra_tags.iter().filter(|tag| known.iter().all(|it| it.0 != tag.0)).cloned();
    let tags =
        known.iter().filter_map(|(name, value)| Some((*name, extra(*name).or(value.clone())?)));
    let mut text = String::new();
    for (name, value) in tags.chain(others) {
        text += &tag_line(name, &value);
    }
    text.push('\n');

    let mut position = game.start();
    let comment = |ply: usize| braced(comments.get(ply)?);
    let mut words: Vec<String> = vec![];
    for (ply, &played) in game.moves.iter().enumerate() {
        let follows_move = words.last().is_some_and(|word| !word.ends_with('}'));
        let number = match (position.turn().is_white(), follows_move) {
            (true, _) => format!("{}. ", position.fullmoves()),
            (false, false) => format!("{}... ", position.fullmoves()),
            (false, true) => String::new(),
        };
        words.push(format!(
            "{number}{}",
            SanPlus::from_move_and_play_unchecked(&mut position, played)
        ));
        words.extend(comment(ply));
    }
    words.extend(comment(game.moves.len()));
    words.push(result.into());
    with_movetext(text, words)
}

/// A comment that nothing in it can end. `None` for an empty one.
pub fn braced(text: &str) -> Option<String> {
    let safe = text.replace('{', "(").replace('}', ")").replace(char::is_control, " ");
    (!text.is_empty()).then(|| format!("{{{safe}}}"))
}

/// The tags, and these words in lines.
pub(super) fn with_movetext(mut text: String, words: Vec<String>) -> String {
    let mut line_start = text.len();
    for word in words {
        if text.len() > line_start && text.len() - line_start + 1 + word.len() > LINE_WIDTH {
            text.push('\n');
            line_start = text.len();
        } else if text.len() > line_start {
            text.push(' ');
        }
        text += &word;
    }
    text + "\n\n"
}

/// Such as `[%clk 1:02:03.5]`.
pub fn clock_comment(seconds: f32) -> String {
    let tenths = (f64::from(seconds) * 10.0).round() as u64;
    let (whole, fraction) = (tenths / 10, Some(tenths % 10).filter(|&tenth| tenth > 0));
    let fraction = fraction.map_or(String::new(), |tenth| format!(".{tenth}"));
    format!("[%clk {}:{:02}:{:02}{fraction}]", whole / 3600, whole / 60 % 60, whole % 60)
}

/// Such as `2024.05.??`.
pub fn date_text(Date { year, month, day }: Date) -> String {
    let part = |value: u16, width: usize| match value {
        0 => "?".repeat(width),
        _ => format!("{value:0width$}"),
    };
    [part(year, 4), part(month.into(), 2), part(day.into(), 2)].join(".")
}

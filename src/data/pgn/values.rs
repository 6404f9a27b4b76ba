//! The values of tags, as programs and spreadsheets spell them. `None` for what cannot be read.

use chrono::NaiveDate;
use shakmaty::ByColor;
use unicode_normalization::UnicodeNormalization;

use crate::chess::{Date, Participant, RATINGS, Termination, folded};

/// Whether it only says that the value is not known.
pub fn is_placeholder(value: &str) -> bool {
    let words =
        ["0", "0.0", "-1", "unrated", "unr", "nr", "n/a", "na", "none", "null", "nan", "unknown"];
    value.bytes().all(|byte| b"?-.*/ ".contains(&byte))
        || words.iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// Such as `2247`, `2247.0`, `2,247`, or Lichess's provisional `1500?`.
pub fn rating(value: &str) -> Option<u16> {
    let value = value.trim_end_matches('?');
    let rating = value.parse().ok().or_else(|| {
        let mut digits: String = value.nfkc().collect();
        if value.contains("E+") || value.contains("e+") {
            return value.parse::<f32>().ok().map(|it| it.round() as u16);
        }
        let groups = value.split_once([',', '.', ' ', '\'', '\u{202F}']);
        if let Some((thousands, rest)) = groups.filter(|(thousands, _)| thousands.len() == 1) {
            let has_three = rest.bytes().take_while(u8::is_ascii_digit).count() == 3;
            digits = has_three.then(|| [thousands, rest].concat())?;
        }
        let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit() || b",.".contains(&byte));
        digits
            .replace(',', ".")
            .parse::<f32>()
            .ok()
            .filter(|_| is_plain)
            .map(|it| it.round() as u16)
    });
    rating.filter(|rating| RATINGS.contains(rating))
}

/// From `1:02:03.4` or a shorter form.
pub fn seconds(time: &str) -> Option<f32> {
    let mut parts = time.trim().split(':');
    let seconds = parts.try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f32>().ok()?))?;
    (0.0..1e9).contains(&seconds).then_some(seconds)
}

/// As in `25-Dec-2014` and `December 25th, 2014`.
fn date_in_words(value: &str) -> Option<[Option<u16>; 3]> {
    let months =
        "january february march april may june july august september october november december";
    let value = value.to_lowercase();
    let words = || value.split([' ', ',', '.', '-', '/']);
    let month = words().find_map(|word| {
        months.split(' ').position(|it| word.len() >= 3 && it.starts_with(word))
    })?;
    let numbers = || words().filter_map(|it| it.trim_end_matches(char::is_alphabetic).parse().ok());
    let year = numbers().find(|&it| it >= 1000)?;
    Some([Some(year), Some(month as u16 + 1), numbers().find(|&it| it < 1000)])
}

/// Also says whether it is whole: `01/02/2024` gives its year alone, since it names two days.
pub fn date(value: &str) -> Option<(Date, bool)> {
    let value = &value.replace(". ", ".");
    let day = value.split([' ', 'T']).next()?;
    if day.len() == 8 && day.bytes().all(|byte| byte.is_ascii_digit()) {
        let year_first = date(&[&day[..4], &day[4..6], &day[6..]].join("."));
        let year_last = || date(&[&day[..2], &day[2..4], &day[4..]].join("/"));
        return year_first.filter(|it| it.1 && it.0.year > 1400).or_else(year_last);
    }
    let mut parts = day.split(['.', '-', '/']).map(|part| part.parse::<u16>().ok());
    let in_words = value.contains(char::is_alphabetic).then(|| date_in_words(value)).flatten();
    let [first, second, third] =
        in_words.unwrap_or_else(|| [(); 3].map(|()| parts.next().flatten()));
    let (year, month, day) = match (first, second, third) {
        (Some(year @ 1000..=2199), month, day) => (year, month, day),
        (_, Some(13..), Some(year @ 1000..=2199)) => (year, first, second),
        (_, _, Some(year @ 1000..=2199))
            if first > Some(12) || first == second || day.contains('.') =>
        {
            (year, second, first)
        }
        (_, _, Some(year @ 1000..=2199)) => return Some((Date { year, month: 0, day: 0 }, false)),
        _ => return None,
    };
    let exists = |(month, day): (u16, u16)| {
        NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()).is_some()
    };
    let is_whole = month <= Some(12)
        && day <= Some(31)
        && month.zip(day).filter(|it| it.0 * it.1 > 0).is_none_or(exists);
    let [month, day] = [month, day].map(|part| part.filter(|_| is_whole).unwrap_or(0) as u8);
    Some((Date { year, month, day }, is_whole))
}

/// Some sites begin with the winner's name, which may hold any word.
pub fn termination(value: &str, players: &ByColor<Participant>) -> Termination {
    let standard = [
        ("normal", Termination::Normal),
        ("time forfeit", Termination::Time),
        ("abandoned", Termination::Abandoned),
        ("rules infraction", Termination::Cheating),
    ];
    if let Some(known) = standard.iter().find(|known| value.eq_ignore_ascii_case(known.0)) {
        return known.1;
    }
    let mut cause = format!(" {} ", folded(value));
    let mut names = [&players.white, &players.black].map(|player| folded(&player.name));
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    for name in names.iter().filter(|name| !name.is_empty()) {
        // The loser may be called "time".
        let name = format!(" {name} ");
        if let Some(at) = cause
            .find(&name)
            .filter(|&at| ![" on", " by"].iter().any(|it| cause[..at].ends_with(it)))
        {
            cause.replace_range(at..at + name.len(), " ");
        }
    }
    let verb = [" won ", " wins ", " lost ", " loses ", " resign"]
        .iter()
        .filter_map(|verb| cause.rfind(verb))
        .max();
    let words: Vec<_> =
        cause[verb.unwrap_or(0)..].split(|symbol: char| !symbol.is_alphanumeric()).collect();
    let mentions = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    if mentions(&["infraction", "cheat", "cheating", "cheated", "cheater", "fairplay"])
        || words.windows(2).any(|it| it == ["fair", "play"])
    {
        Termination::Cheating
    } else if mentions(&["time", "timeout", "outoftime", "timeforfeit"]) {
        Termination::Time
    } else if mentions(&["abandon", "abandoned", "abandonment"]) {
        Termination::Abandoned
    } else if mentions(&[
        "normal",
        "resign",
        "resigns",
        "resigned",
        "resignation",
        "mate",
        "checkmate",
        "checkmated",
        "stalemate",
        "drawn",
    ]) {
        Termination::Normal
    } else {
        Termination::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_spellings_of_a_rating_are_read_and_no_others() {
        for value in [
            "2247",
            "2247?",
            "2247.0",
            "2,247",
            "2.247",
            "2 247",
            "2,247.00",
            "2246,6",
            "2.247E+03",
            "２２４７",
        ] {
            assert_eq!(rating(value), Some(2247), "{value}");
        }
        for value in ["2.5", "22470", "2247 (FIDE)", "1e3", "strong"] {
            assert!(rating(value).is_none() && !is_placeholder(value), "{value}");
        }
    }

    #[test]
    fn a_date_that_names_two_days_gives_its_year() {
        let whole = Some((Date { year: 2024, month: 3, day: 15 }, true));
        for value in [
            "2024.03.15",
            "2024-03-15T10:00:00Z",
            "15.03.2024",
            "3/15/2024",
            "15/3/2024",
            "20240315",
            "15032024",
            "2024. 03. 15.",
            "15-Mar-2024",
            "March 15th, 2024",
            "Fri, 15 Mar 2024 10:00:00 GMT",
        ] {
            assert_eq!(date(value), whole, "{value}");
        }
        for value in ["01/02/2024", "01022024", "2024.15.03", "2024.02.31"] {
            assert_eq!(
                date(value),
                Some((Date { year: 2024, month: 0, day: 0 }, false)),
                "{value}"
            );
        }
    }

    #[test]
    fn a_word_of_another_language_is_no_month() {
        assert_eq!(date("martes, 5 de agosto de 2014"), None);
    }

    #[test]
    fn no_name_decides_how_a_game_ended() {
        for name in ["cheat", "Time Lord", "abandoned_99", "fair play", "I won once"] {
            let players =
                ByColor::new_with(|_| Participant { name: name.into(), ..Participant::default() });
            for (words, expected) in [
                ("wins by resignation", Termination::Normal),
                ("won on time", Termination::Time),
                ("won - game abandoned", Termination::Abandoned),
                ("won by fair play violation", Termination::Cheating),
                ("gewinnt durch Aufgabe", Termination::Unknown),
            ] {
                assert_eq!(
                    termination(&format!("{name} {words}"), &players),
                    expected,
                    "{name} {words}"
                );
            }
        }
        assert_eq!(
            termination("cheat wins by checkmate", &ByColor::default()),
            Termination::Normal
        );
    }
}

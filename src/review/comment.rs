//! A move's note as a comment in PGN, and how to know one again.

use super::judgement::VERDICTS;
use super::{MoveNote, Verdict};

fn percent(probability: f32) -> String {
    let digits = [0.1, 0.01, 0.001].iter().filter(|&&bar| probability < bar).count();
    format!("{:.digits$}%", 100.0 * probability)
}

impl MoveNote {
    pub(super) fn comment(&self) -> String {
        let mut text = format!("p={}, {:.1} bits", percent(self.probability), self.bits);
        for (likelier, lead) in self.likelier.iter().zip(["; likelier:", ",", ","]) {
            text += &format!("{lead} {} {}", likelier.san, percent(likelier.probability));
        }
        if let Some(Verdict { name, better, scores: [own, best], .. }) = &self.verdict {
            text += &format!("; {name}: {own}, where {better} gives {best}");
        }
        text
    }
}

/// What follows a note of ours in a comment, to which someone may have added; and the glyph that went
/// with the note.
pub fn after_note(comment: &str) -> Option<(&str, Option<&'static str>)> {
    fn word(text: &str) -> (&str, &str) {
        let text = text.trim_start();
        text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
    }
    /// Takes a word for each pattern, which is its start and its end.
    fn take<'a>(text: &'a str, patterns: &[(&str, &str)]) -> Option<&'a str> {
        patterns.iter().try_fold(text, |text, (start, end)| {
            let (word, rest) = word(text);
            let word = word.trim_end_matches([',', ';']);
            (!word.is_empty() && word.starts_with(start) && word.ends_with(end)).then_some(rest)
        })
    }
    const ANY: (&str, &str) = ("", "");
    let mut rest = take(comment, &[("p=", "%"), ANY, ("bits", "bits")])?;
    if let Some(list) = take(rest, &[("likelier:", ""), ANY, ("", "%")]) {
        rest = list;
        while let Some(more) = take(rest, &[ANY, ("", "%")])
            .filter(|_| comment[..comment.len() - rest.len()].ends_with(','))
        {
            rest = more;
        }
    }
    let verdict = VERDICTS.iter().find_map(|&(_, name, glyph)| {
        Some((take(rest, &[(name, ":"), ANY, ("where", ""), ANY, ("gives", ""), ANY])?, glyph))
    });
    let rest = verdict.map_or(rest, |it| it.0);
    Some((take(rest, &[("[%eval", ""), ("", "]")]).unwrap_or(rest), verdict.map(|it| it.1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_words_are_taken_from_a_comment() {
        for (comment, rest) in [
            ("p=60%, 0.7 bits", Some("")),
            (
                " p=6.5%, 3.9 bits; likelier: e4 33%,\nd4 26% maybe 5% [%clk 0:10:00]",
                Some(" maybe 5% [%clk 0:10:00]"),
            ),
            (
                "p=1%, 6.6 bits; likelier: e4 9%; Blunder: #1, where g6 gives -0.20 [%eval #1] ouch",
                Some(" ouch"),
            ),
            ("p=np, some bits", None),
        ] {
            assert_eq!(after_note(comment).map(|it| it.0), rest);
        }
    }
}

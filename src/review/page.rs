//! A review as one page.

use anyhow::Result;
use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;

use super::mistake::OnBoard;
use super::{Branch, Finding, Misplayed, Mistake, PeerRow, PeerVerdict, Review};
use crate::base::shown_name;
use crate::chess::notation::place;
use crate::data::Tally;
use crate::data::html::{Board, Table, board};

/// Games that are named for one departure.
const MOST_NAMED: usize = 12;

#[derive(Template)]
#[template(path = "lesson.html")]
pub struct Lesson<'a> {
    lead: Option<String>,
    it: &'a Mistake,
    board: Board,
    others: usize,
    players: String,
}

impl HtmlSafe for Lesson<'_> {}

struct TreeRow {
    depth: usize,
    /// Each move, and whether it is the player's.
    words: Vec<(String, bool)>,
    games: usize,
    score: String,
}

#[derive(Template)]
#[template(path = "review.html")]
struct ReviewPage<'a> {
    title: String,
    summary: String,
    findings: &'a [Finding],
    months: Option<Table>,
    mistakes: Vec<Lesson<'a>>,
    peers: Table,
    misplayed: Vec<Lesson<'a>>,
    openings: [(&'static str, Vec<TreeRow>); 2],
    repertoire: Option<(String, Table)>,
}

pub fn percent(share: &f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn lesson(it: &Mistake, lead: Option<String>) -> Lesson<'_> {
    let OnBoard { position, played, line, .. } = &it.board;
    let board = board(position, &[(line[0], "#15781b"), (*played, "#c62828")]);
    let date = if it.date.contains('?') { String::new() } else { format!(", {}", it.date) };
    let players = format!("{} – {}{date}", shown_name(&it.white), shown_name(&it.black));
    Lesson { lead, it, board, others: it.accepted.len() - 1, players }
}

pub fn misplayed_lesson(it: &Misplayed) -> Lesson<'_> {
    let lead =
        format!("{}: misplayed in {} of {} games.", place(&it.moves), it.misplayed, it.reached);
    lesson(&it.mistake, Some(lead))
}

fn tree(branches: &[Branch], depth: usize) -> Vec<TreeRow> {
    let rows = |branch: &Branch| {
        let (words, last) = branch.stem();
        let score = branch.score.as_ref().map_or(String::new(), percent);
        let words = words.into_iter().zip([branch.own, !branch.own].into_iter().cycle()).collect();
        let row = TreeRow { depth, words, games: branch.games, score };
        [row].into_iter().chain(tree(&last.replies, depth + 1)).collect_vec()
    };
    branches.iter().flat_map(rows).collect()
}

fn peer_row(it: &PeerRow) -> [String; 6] {
    let lost = |loss: Option<f64>| loss.map_or(String::new(), |it| format!("{it:.2}%"));
    let interval =
        it.interval.map_or(String::new(), |[low, high]| format!("{low:+.2}% to {high:+.2}%"));
    let verdict =
        if it.verdict == PeerVerdict::Usual { String::new() } else { it.verdict.to_string() };
    [it.name.into(), it.moves.to_string(), lost(it.loss), lost(it.expected), interval, verdict]
}

pub fn review_page(review: &Review, tally: &Tally) -> Result<String> {
    let departures = review.departures().into_iter().map(|(it, games)| {
        let more = if games.len() > MOST_NAMED { ", …" } else { "" };
        [
            place(&it.moves).into(),
            it.left_by.to_string(),
            it.played_san.clone().unwrap_or_default(),
            it.prepared(),
            games.len().to_string(),
            games.iter().take(MOST_NAMED).join(", ") + more,
        ]
    });
    let heads = ["after", "left by", "with", "prepared", "times", "games"];
    let months = review.months.iter().map(|it| {
        [
            it.month.clone(),
            it.games.to_string(),
            format!("{:.2}%", it.loss),
            format!("{:.2}%", it.expected),
        ]
    });
    let page = ReviewPage {
        title: format!("Review of {}", shown_name(&review.player)),
        summary: review.summary(tally),
        findings: &review.findings,
        months: (review.months.len() > 1)
            .then(|| Table::new(["month", "games", "lost", "peers"], months)),
        mistakes: review.mistakes.iter().map(|it| lesson(it, None)).collect(),
        peers: Table::new(
            ["", "moves", "lost", "peers", "95% interval of the difference", ""],
            review.peers.iter().map(peer_row),
        ),
        misplayed: review.misplayed.iter().map(misplayed_lesson).collect(),
        openings: [
            ("White", tree(&review.openings.white, 0)),
            ("Black", tree(&review.openings.black, 0)),
        ],
        repertoire: review.repertoire_summary().map(|it| (it, Table::new(heads, departures))),
    };
    Ok(page.render()?)
}

//! A dossier as PGN for a study, and as one page.

use anyhow::Result;
use askama::Template;

use super::{Basis, Experience, Scouted, ScoutedMove};
use crate::base::shown_name;
use crate::chess::notation::place;
use crate::chess::{OpeningName, Side};
use crate::data::html::Table;
use crate::review::drills::drill;
use crate::review::page::{Lesson, misplayed_lesson, percent};
use crate::review::study::Chapter;

fn name(opening: Option<OpeningName>) -> String {
    opening.map(|it| format!("{} {}", it.eco, it.name)).unwrap_or_default()
}

/// Such a chance is often under one percent.
fn chance(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn comment(it: &ScoutedMove, before: Option<OpeningName>, dossier: &Scouted) -> String {
    let mut parts = vec![];
    parts.extend((it.opening != before).then(|| name(it.opening)));
    if matches!(it.basis, Basis::Games | Basis::Model) {
        parts.push(format!(
            "Played {}, reached {}; {}",
            percent(&it.probability),
            chance(it.chance),
            it.experience.describe()
        ));
    }
    parts.extend(it.recommendation.as_ref().map(|it| format!("Here {}", it.describe())));
    let replaced = it.recommendation.iter().flat_map(|it| &it.replaces);
    parts.extend(replaced.map(|san| format!("The repertoire's {san} gives too much away")));
    if let Some(hole) = dossier.holes.iter().find(|hole| hole.moves == it.moves) {
        parts.push(format!("The repertoire has no answer; try {}", hole.recommendation.san));
    }
    if parts.is_empty() { it.san.clone() } else { format!("{} {{{}.}}", it.san, parts.join(". ")) }
}

/// The first move is the main line, and the others are its variations.
fn movetext(
    branches: &[ScoutedMove],
    before: Option<OpeningName>,
    dossier: &Scouted,
) -> Vec<String> {
    let Some((main, others)) = branches.split_first() else { return vec![] };
    let mut lines = vec![comment(main, before, dossier)];
    let variation =
        |it| format!("({})", movetext(std::slice::from_ref(it), before, dossier).join("\n"));
    lines.extend(others.iter().map(variation));
    lines.extend(movetext(&main.replies, main.opening, dossier));
    lines
}

struct TreeRow<'a> {
    depth: usize,
    it: &'a ScoutedMove,
    /// Where it changes.
    opening: String,
}

fn rows(branches: &[ScoutedMove], depth: usize, before: Option<OpeningName>) -> Vec<TreeRow<'_>> {
    let each = branches.iter().flat_map(|it| {
        let opening = if it.opening == before { String::new() } else { name(it.opening) };
        [TreeRow { depth, it, opening }].into_iter().chain(rows(&it.replies, depth + 1, it.opening))
    });
    each.collect()
}

#[derive(Template)]
#[template(path = "scout.html")]
struct ScoutPage<'a> {
    title: String,
    summary: String,
    lines: Table,
    unsound: Vec<String>,
    holes: Option<Table>,
    misplayed: Vec<Lesson<'a>>,
    tree: Vec<TreeRow<'a>>,
}

fn score(experience: &Experience) -> String {
    experience.score.as_ref().map(percent).unwrap_or_default()
}

impl Scouted {
    /// A chapter for the recommended moves, one for what they will play, and one for each position in
    /// which they keep going wrong.
    pub fn to_pgn(&self) -> String {
        let players =
            if self.color == Side::White { [&*self.player, ""] } else { ["", &*self.player] };
        let tree = |(title, first): (&str, &Vec<_>)| {
            let chapter = Chapter {
                title: title.into(),
                side: !self.color.color(),
                players,
                ..Chapter::default()
            };
            chapter.with(&movetext(first, None, self))
        };
        let trees = [("What to play", &self.plan), ("What they will play", &self.tree)].map(tree);
        let faults = self
            .misplayed
            .iter()
            .map(|it| drill(format!("They go wrong after {}", place(&it.moves)), &it.mistake));
        trees.into_iter().chain(faults).collect()
    }

    pub(super) fn page(&self) -> Result<String> {
        let lines = self.lines.iter().map(|it| {
            let [practical, objective] =
                [it.recommendation.practical, it.recommendation.objective].map(|it| percent(&it));
            [it.moves.clone(), name(it.opening), chance(it.chance), practical, objective]
        });
        let holes = self.holes.iter().map(|it| {
            [
                it.moves.clone(),
                name(it.opening),
                chance(it.chance),
                it.experience.describe(),
                it.recommendation.san.clone(),
            ]
        });
        let page = ScoutPage {
            title: format!("Preparing against {}", shown_name(&self.player)),
            summary: self.summary(),
            lines: Table::new(
                ["line", "opening", "reached", "against them", "against the best"],
                lines,
            ),
            unsound: self.unsound(),
            holes: (!self.holes.is_empty())
                .then(|| Table::new(["after", "opening", "reached", "their games", "try"], holes)),
            misplayed: self.misplayed.iter().map(misplayed_lesson).collect(),
            tree: rows(&self.tree, 0, None),
        };
        Ok(page.render()?)
    }
}

//! A game with its variations and comments.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;
use shakmaty::Chess;

use super::tree::{Chapter, parse_chapters};
use super::write::{braced, with_movetext};
use super::{Lexer, NotedMove, Token, tag_line};
use crate::base::{Error, ErrorKind, OrKind};
use crate::chess::notation::fen;
use crate::chess::{Game, Move, ply_number};

/// A move of a [`MoveTree`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TreeMove {
    /// The index of the move before it. `None` for one from the start.
    pub parent: Option<usize>,
    /// The move.
    #[serde(flatten)]
    pub played: Move,
    /// Such as `!` or `?!`. Empty for none, like the comments.
    pub sign: &'static str,
    /// The comment with which its variation opens.
    pub preface: String,
    /// The one after it.
    pub comment: String,
    /// From 0 for White's first.
    #[serde(skip)]
    ply: usize,
}

impl TreeMove {
    fn new(parent: Option<usize>, position: &Chess, played: shakmaty::Move) -> Self {
        let (played, ply) = (Move::new(position, played), ply_number(position));
        Self { parent, played, sign: "", preface: String::new(), comment: String::new(), ply }
    }
}

/// Every move of every variation of one game, or of several chapters with one start.
///
/// ```
/// let tree = plywood::MoveTree::from_text("1. e4 e5 (1... c5 {Sharp} 2. c3) 2. Nf3")?;
/// let parents: Vec<_> = tree.moves.iter().map(|it| it.parent).collect();
/// assert_eq!(parents, [None, Some(0), Some(0), Some(2), Some(1)]);
/// assert!(tree.to_pgn("Mine").contains("1. e4 e5 (1... c5 {Sharp} 2. c3) 2. Nf3 *"));
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MoveTree {
    /// The start.
    pub fen: String,
    /// What is said of it.
    pub comment: String,
    /// As they are written, so a main line's move comes before its alternatives.
    pub moves: Vec<TreeMove>,
}

/// Chapters repeat what they share.
fn add(comment: &mut String, more: &[String]) {
    let more = more.iter().flat_map(|it| it.split_whitespace()).join(" ");
    if !comment.starts_with(&more) && !comment.ends_with(&more) {
        comment.extend((!comment.is_empty()).then_some(' '));
        *comment += &more;
    }
}

/// What is left to write of a tree.
enum Pending<'a> {
    /// The first of these moves, the others as its variations, and then what follows the first.
    Choice(&'a [usize]),
    Open,
    Close,
}

impl MoveTree {
    /// From whatever [`Game::from_text`] takes, or from several games, which are merged.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        // Without a tag before it, a first comment would stand outside the game.
        let is_bare = text.trim_start().starts_with('{')
            && Lexer::new(text, 0).all(|it| !matches!(it.1, Token::Tag { .. }));
        let tag = if is_bare { "[Event \"?\"] " } else { "" };
        match parse_chapters("the PGN", format!("{tag}{text}").as_bytes()) {
            Ok((chapters, moves)) if !moves.is_empty() || text.contains('{') => {
                Self::merged(&chapters, &moves).or_kind(ErrorKind::InvalidInput)
            }
            Err(error) if text.contains(['(', '{']) => Err(error).or_kind(ErrorKind::InvalidInput),
            _ => Game::from_text(text).map(|game| Self::of(&game)),
        }
    }

    fn of(Game { line, .. }: &Game) -> Self {
        let chain = line.moves().iter().enumerate();
        let moves =
            chain.map(|(ply, &it)| TreeMove::new(ply.checked_sub(1), line.position_at(ply), it));
        Self { fen: fen(line.position_at(0)), comment: String::new(), moves: moves.collect() }
    }

    fn merged(chapters: &[Chapter], noted: &[NotedMove]) -> Result<Self> {
        let start = chapters.first().map(|it| it.start.clone()).unwrap_or_default();
        let mut tree = Self { fen: fen(&start), comment: String::new(), moves: vec![] };
        for Chapter { start: own, line, comments } in chapters {
            ensure!(
                *own == start,
                "the PGN:{line}: this game starts from another position; load it alone"
            );
            add(&mut tree.comment, comments);
        }
        let (mut known, mut indices) = (HashMap::new(), Vec::<usize>::new());
        for it in noted {
            let parent = it.parent.map(|parent| indices[parent]);
            let index = *known.entry((parent, it.played)).or_insert(tree.moves.len());
            if index == tree.moves.len() {
                tree.moves.push(TreeMove::new(parent, &it.position, it.played));
            }
            let (own, (before, after)) =
                (&mut tree.moves[index], it.comments.split_at(it.prefaces));
            // What stands before a chapter's first move is the start's.
            if parent.is_some() || chapters.iter().all(|it| !it.comments.ends_with(before)) {
                add(&mut own.preface, before);
            }
            add(&mut own.comment, after);
            own.sign = if it.sign.is_empty() { own.sign } else { it.sign };
            indices.push(index);
        }
        Ok(tree)
    }

    /// As one game, whose event has this name.
    pub fn to_pgn(&self, name: &str) -> String {
        let (unknown, date) = ("?", "????.??.??");
        let names = ["Event", "Site", "Date", "Round", "White", "Black", "Result", "SetUp", "FEN"];
        let values = [name, unknown, date, unknown, unknown, unknown, "*", "1", &self.fen];
        let count = names.len() - if self.fen == fen(&Chess::default()) { 2 } else { 0 };
        let tags =
            names.into_iter().zip(values).take(count).map(|(name, it)| tag_line(name, it)).join("");
        with_movetext(tags + "\n", self.words())
    }

    /// Without recursion, since variations may nest deeply.
    fn words(&self) -> Vec<String> {
        let children = (0..self.moves.len()).into_group_map_by(|&it| self.moves[it].parent);
        let after = |parent| Pending::Choice(children.get(&parent).map_or(&[], Vec::as_slice));
        let (mut words, mut pending) = (Vec::from_iter(braced(&self.comment)), vec![after(None)]);
        let mut opens = "";
        while let Some(next) = pending.pop() {
            match next {
                Pending::Open => opens = "(",
                Pending::Close => words.last_mut().into_iter().for_each(|it| it.push(')')),
                Pending::Choice([]) => {}
                Pending::Choice([first, others @ ..]) => {
                    let TreeMove { played, sign, preface, comment, ply, .. } = &self.moves[*first];
                    let start = words.len();
                    words.extend(braced(preface));
                    let follows_move = words.last().is_some_and(|it| !it.ends_with(['}', ')']));
                    let number = match ply % 2 {
                        0 => format!("{}. ", ply / 2 + 1),
                        _ if follows_move && opens.is_empty() => String::new(),
                        _ => format!("{}... ", ply / 2 + 1),
                    };
                    words.push(format!("{number}{}{sign}", played.san));
                    words[start].insert_str(0, std::mem::take(&mut opens));
                    words.extend(braced(comment));
                    pending.push(after(Some(*first)));
                    for other in others.chunks(1).rev() {
                        pending.extend([Pending::Close, Pending::Choice(other), Pending::Open]);
                    }
                }
            }
        }
        words.push("*".into());
        words
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::chess::Line;

    #[test]
    fn chapters_are_merged_and_every_note_survives() {
        let text = "[Event \"a\"]\n{Start} 1. e4 $1 {Best} e5 ({Or} 1... c5?! {x}) *\n\n\
                    [Event \"b\"]\n{Start} 1. e4 {Best} e6 ; French }\n2. d4 *\n";
        let pgn = MoveTree::from_text(text).unwrap().to_pgn("A \"name\"").replace('\n', " ");
        let moves =
            "{Start} 1. e4! {Best} 1... e5 ({Or} 1... c5?! {x}) (1... e6 {French )} 2. d4) *";
        assert!(pgn.starts_with(r#"[Event "A \"name\""]"#) && pgn.contains(moves), "{pgn}");

        assert_eq!(MoveTree::from_text("{Bare}\n1. e4").unwrap().comment, "Bare");
        let fen = "7k/8/8/8/8/8/P7/K7 b - - 0 40";
        let note = MoveTree::from_text(&format!("[FEN \"{fen}\"] {{Hold}} *")).unwrap();
        assert_eq!((&*note.fen, &*note.comment), (fen, "Hold"));
        assert_eq!(MoveTree::from_text(&format!("{fen} Kg7")).unwrap().moves.len(), 1);
        let error =
            MoveTree::from_text(&format!("1. e4 {{a}} *\n\n{}", note.to_pgn("b"))).unwrap_err();
        assert!(error.to_string().starts_with("the PGN:3: this game starts"), "{error}");
    }

    #[test]
    fn a_random_tree_is_written_as_it_is_read() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..20 {
            let (trunk, mut text) = (Line::random(12, &mut random), String::new());
            for chapter in 0..8 {
                let mut line = trunk.part(0..random.random_range(0..trunk.moves().len()));
                let legal = shakmaty::Position::legal_moves(line.position());
                line.play(legal[random.random_range(0..legal.len())]);
                let moves = crate::chess::notation::numbered_line(&Chess::default(), line.moves());
                text += &format!("[Event \"?\"]\n{moves}!? {{note {chapter} (é; [x)}} *\n\n");
            }
            let tree = MoveTree::from_text(&text).unwrap();
            let (pgn, again) = (tree.to_pgn("?"), MoveTree::from_text(&tree.to_pgn("?")).unwrap());
            assert_eq!((again.to_pgn("?"), again.moves.len()), (pgn.clone(), tree.moves.len()));
            assert_eq!(pgn.matches("note").count(), 8);
        }
    }
}

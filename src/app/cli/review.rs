//! `plywood review`

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::games::GamesFlags;
use super::options::{ModelFlag, rating};
use super::output::{self, Format, section};
use crate::base::shown_name;
use crate::{
    Branch, Finding, Misplayed, Mistake, PeerGroup, PeerRow, PeerVerdict, Reviewed, Reviewing,
};

/// Of each list, the text has only the first.
const SHOWN: usize = 5;

#[derive(clap::Parser)]
#[command(mut_arg("player", |it| it.help("Whose games to review; repeat it for their other accounts [default: the one who is in most of them]")))]
#[command(mut_arg("last", |it| it.help("The latest so many of those, by date [default: 200, unless a count or a date is given]")))]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    /// Their rating and their opponents', on Lichess's scale [default: each game's own]
    #[arg(long, value_name = "N", value_parser = rating)]
    elo: Option<u16>,
    /// How many mistakes to confirm and list
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=1000))]
    top: u16,
    /// PGN with variations, to find where each game left it
    #[arg(long, value_name = "FILE")]
    repertoire: Option<PathBuf>,
    /// Write all the findings as one page, with boards
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the mistakes as PGN, for a Lichess study or a GUI
    #[arg(long, value_name = "FILE")]
    drills: Option<PathBuf>,
    /// Replace those files
    #[arg(long)]
    overwrite: bool,
    /// Nodes for the quick look at each move; the deeper searches grow with it
    #[arg(long, value_name = "N", default_value_t = Reviewing::NODES, value_parser = clap::value_parser!(u32).range(1..))]
    nodes: u32,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let job = Reviewing::new(&self.model.open()?)
            .nodes(self.nodes)
            .top(self.top.into())
            .rating(self.elo)
            .repertoire(self.repertoire.as_deref())
            .html(self.html.as_deref())
            .drills(self.drills.as_deref())
            .overwrite(self.overwrite);
        let games = self.inputs.open()?;
        let reviewed = job.run(&games, &output::monitor("games")?)?;
        output::warn_of_skips(&reviewed.tally);
        if let [_, .., last] = &reviewed.drill_files[..] {
            output::note(format_args!(
                "a study takes 64 chapters, so the drills go on up to {}",
                last.display()
            ));
        }
        self.format.print(&reviewed, || describe(&reviewed))
    }
}

fn finding((number, Finding { claim, evidence, advice, games, .. }): (usize, &Finding)) -> String {
    let games = if games.is_empty() {
        String::new()
    } else {
        format!(" See games {}.", games.iter().take(SHOWN).join(", "))
    };
    format!("{number}. {claim}\n     {evidence}{games}\n     {advice}")
}

pub fn misplayed(Misplayed { moves, reached, misplayed, mistake, .. }: &Misplayed) -> String {
    let moves = if moves.is_empty() { "The start" } else { moves };
    format!("{moves}: {misplayed} of {reached} games\n    {}", mistake.explanation)
}

fn mistake((number, it): (usize, &Mistake)) -> String {
    let Mistake { game, played_san, explanation, peers, stronger, .. } = it;
    let times = if it.count > 1 { format!(", in {} games", it.count) } else { String::new() };
    let link = it.link.as_ref().map_or(String::new(), |link| format!("  {link}"));
    format!(
        "{number}. Game {game}, {played_san}: {}{times}{link}\n     {explanation}\n     \
         {:.0}% go wrong here at {}, and {:.0}% at {}",
        it.fall(),
        100.0 * peers.share,
        peers.elo,
        100.0 * stronger.share,
        stronger.elo
    )
}

fn peer(it: &PeerRow) -> String {
    let PeerRow { name, verdict, .. } = it;
    match (it.loss, it.expected, it.interval) {
        (Some(loss), Some(expected), Some([low, high])) => format!(
            "{name:<18}{loss:>5.2}%, peers {expected:.2}%; difference {low:+.2}% to {high:+.2}%: {verdict}"
        ),
        _ => format!("{verdict} to say"),
    }
}

/// The commonest lines that together hold most games: the largest is split until there are enough.
fn lines(side: &str, first: &[Branch]) -> Vec<String> {
    let mut lines: Vec<_> = first.iter().map(|it| (vec![], it)).collect();
    while lines.len() < SHOWN {
        let open =
            lines.iter().positions(|it| it.1.replies.first().is_some_and(|it| it.score.is_some()));
        let Some(largest) = open.max_by_key(|&index| lines[index].1.games) else { break };
        let (mut before, branch) = lines.remove(largest);
        before.push(branch);
        lines.extend(branch.replies.iter().map(|it| (before.clone(), it)));
    }
    lines.sort_by_key(|it| std::cmp::Reverse(it.1.games));
    let describe = |(before, last): &(Vec<&Branch>, &Branch)| {
        let mut words = before.iter().chain([last]).filter_map(|it| it.san.rsplit("... ").next());
        let score = last.score.map_or(String::new(), |it| format!(", scoring {:.0}%", 100.0 * it));
        format!("{side}: {}, {} games{score}", words.join(" "), last.games)
    };
    lines.iter().take(SHOWN).map(describe).collect()
}

fn describe(Reviewed { review, tally, .. }: &Reviewed) -> String {
    let more = match review.mistakes.len() {
        count if count > SHOWN => format!(" (--html and --drills have all {count})"),
        _ => String::new(),
    };
    let telling = |it: &&PeerRow| {
        it.by == PeerGroup::All
            || matches!(it.verdict, PeerVerdict::Weakness | PeerVerdict::Strength)
    };
    let departures = review.departures().into_iter().take(SHOWN).map(|(it, games)| {
        let (played, expected) = (it.played_san.as_deref().unwrap_or_default(), it.prepared());
        let after =
            if it.moves.is_empty() { String::new() } else { format!(" after {}", it.moves) };
        format!("{} × the {} played {played}{after}; prepared: {expected}", games.len(), it.left_by)
    });
    [
        format!("{}: {}", shown_name(&review.player), review.summary(tally)),
        section(
            "Findings",
            (1..).zip(&review.findings).map(finding).collect(),
            "nothing stands out by more than chance explains",
        ),
        section(
            &format!("Mistakes worth learning{more}"),
            (1..).zip(&review.mistakes).take(SHOWN).map(mistake).collect(),
            "none was found",
        ),
        section(
            "Winning chances lost in each move, beside players of the same rating",
            review.peers.iter().filter(telling).map(peer).collect(),
            "too few games to say",
        ),
        section(
            "Openings",
            [lines("White", &review.openings.white), lines("Black", &review.openings.black)]
                .concat(),
            "too few games: no line was played twice",
        ),
        section(
            "Positions that keep going wrong",
            review.misplayed.iter().map(misplayed).collect(),
            "",
        ),
        section(
            "Repertoire",
            review.repertoire_summary().into_iter().chain(departures).collect(),
            "",
        ),
    ]
    .concat()
}

//! `--help`: the commands under headings, and an example of each.

use clap::{Command, CommandFactory};
use itertools::Itertools;

use super::Cli;

const GROUPS: [(&str, &[&str]); 5] = [
    (
        "For players and coaches",
        &[
            "serve",
            "review my-games.pgn --last 100 --html review.html",
            "puzzles my-games.pgn --player Ann --difficulty 1400-1700 --out puzzles.csv",
            "scout their-games.pgn --player Bo --color white --repertoire mine.pgn --out prep.pgn",
            "explore --moves 'e4 e5 Bc4' --elo 1200",
            "annotate game.pgn",
            "rate my-games.pgn --player Ann --every 20",
            "fit my-games.pgn --player Ann --out ann",
        ],
    ),
    (
        "For researchers",
        &[
            "demo",
            "predict --moves 'e4 e5 Nf3' --elo 1500",
            "entropy games.pgn --speed blitz,rapid --html report.html",
            "sample --games 5 --elo 1800 --seed 1",
            "faults games.pgn",
            "prepare lichess:2019-10 --games 1000000 --out data",
            "train sighted --data data --out runs/mine",
            "compare data --model base=runs/a1,runs/a2 --model wide=runs/b1,runs/b2",
        ],
    ),
    (
        "For operators of bots, whose engine is plywood-uci",
        &[
            "book build games.pgn --player Ann --color white --out my.book",
            "book merge my.book other.book --out both.book",
            "book show --book my.book --moves 'e4 c5'",
            "book export my.book --out my.bin",
            "match plywood-uci stockfish --games 200 --tc 5+0.05 --pgn games.pgn",
        ],
    ),
    (
        "For anyone",
        &[
            "compress games.pgn games.plyz",
            "decompress games.plyz games.pgn",
            "hide --key-file key --message 'at noon'",
            "reveal --key-file key games.pgn",
            "completions bash",
        ],
    ),
    (
        "For maintainers",
        &[
            "calibrate games.pgn --model runs/mine --out runs/mine/calibration.json",
            "levels games.pgn --positions 3000",
            "solve wac.epd --movetime 1000",
            "tune evaluation games.pgn --out evaluation.safetensors",
            "tune ordering games.pgn --out ordering.json",
            "tune search games.pgn --pairs 2000 --out parameters.json",
            "tune small-nnue games.pgn --out small.safetensors",
            "tune think --model runs/mine --data data --out runs/mine/think.safetensors",
            "tune difficulty puzzles.csv --out difficulty.safetensors",
            "bench train moves-only --width 256",
            "bench steps sighted --data data",
            "bench batches gpu --threads 1 --data data",
            "bench gpu",
            "bench predict --think",
            "bench search --without null-move",
            "bench book my.book",
            "bench endings --levels 1200,2000 --games 10",
        ],
    ),
];

/// `words` are those that name the command.
fn with_examples(command: Command, words: &str) -> Command {
    let words = format!("{words}{} ", command.get_name());
    let all = GROUPS.iter().flat_map(|group| group.1).map(|example| format!("plywood {example} "));
    let own =
        all.filter(|it| it.starts_with(&words)).map(|it| format!("  {}", it.trim_end())).join("\n");
    let command = command.mut_subcommands(|inner| with_examples(inner, &words));
    if words == "plywood " { command } else { command.after_help(format!("Example:\n{own}")) }
}

pub fn command() -> Command {
    let (command, mut listing) = (with_examples(Cli::command(), ""), String::new());
    let (heading, literal) =
        (command.get_styles().get_header(), command.get_styles().get_literal());
    for (title, examples) in GROUPS {
        listing += &format!("\n{heading}{title}:{heading:#}\n");
        let names = examples.iter().filter_map(|example| example.split(' ').next()).dedup();
        for inner in names.filter_map(|name| command.find_subcommand(name)) {
            let (name, about) = (inner.get_name(), inner.get_about().unwrap_or_default());
            listing += &format!("  {literal}{name:<13}{literal:#}{about}\n");
        }
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}");
    command.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n{listing}\n{options}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_listed_and_has_an_example_that_parses() {
        let examples: Vec<_> = GROUPS.iter().flat_map(|group| group.1).collect();
        for example in &examples {
            command()
                .try_get_matches_from(shlex::split(&format!("plywood {example}")).unwrap())
                .unwrap();
        }
        let (all, listing) = (command(), command().render_help().to_string());
        let mut leaves = 0;
        for outer in all.get_subcommands() {
            assert!(listing.contains(&format!("\n  {} ", outer.get_name())), "{outer}");
            leaves += outer.get_subcommands().count().max(1);
            for command in outer.get_subcommands().chain([outer]) {
                assert!(
                    command.get_after_help().unwrap().to_string().contains("plywood "),
                    "{command}"
                );
            }
        }
        assert_eq!(leaves, examples.len());
    }
}

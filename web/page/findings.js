// One review's findings, each of which opens on the board.

import { get } from "./api.js";
import { branches } from "./branches.js";
import { chart } from "./chart.js";
import { Desk } from "./controls.js";
import {
  button,
  card,
  counted,
  fill,
  h,
  hint,
  link,
  linkButton,
  percent,
  replaceAddress,
  row,
  stack,
} from "./dom.js";
import { explanation } from "./mistakes.js";
import { findingsInWords, peersCard, trendCard } from "./summary.js";
import { isBlacks, START } from "./tree.js";

/** More surprise than this runs off the chart. */
const MOST_BITS = 12;

/** @param {Mistake} mistake */
const kind = (mistake) => mistake.kind.replace("_", " ");

/** @param {Branch} branch */
const describe = ({ san, games, score }) =>
  `${san}: ${counted(games, "game")}${score === null ? "" : `, scoring ${percent(score)}`}`;

/** @param {MoveNote[]} notes @param {number} mark @param {(index: number) => unknown} onPick */
function gameCharts(notes, mark, onPick) {
  const shared = { across: notes.map((note) => note.fen.split(" ")[5]), mark, onPick };
  const chances = [{ name: "White", values: notes.map((note) => note.white_chances / 100) }];
  const surprise = [{ name: "bits", values: notes.map((note) => note.bits), asBars: true }];
  return [
    chart({ ...shared, title: "White's winning chances by move", series: chances, most: 1, format: percent }),
    chart({ ...shared, title: "Surprise by move", series: surprise, most: MOST_BITS, format: String }),
  ];
}

/** @param {Visit} visit */
export async function findings({ root, id, query, signal }) {
  /** @type {KeptReview} */
  const { review, annotation } = await get(`reviews/${id}`, signal);
  const notes = annotation?.moves ?? [];
  const [detail, charts, explore] = [stack(), h("div"), linkButton("Explore this position", "#/explore")];
  /** @type {Mistake | undefined} */
  let shown;
  let isGameShown = false;
  const desk = new Desk({ signal, isFlipped: false, empty: "Choose a finding below.", onStep });

  function onStep() {
    const { fen, moves } = desk.tree.asked;
    explore.href = link("explore", { fen, moves: moves.join(" "), flip: Number(desk.board.isFlipped) });
    if (shown && !moves.length)
      desk.board.point([
        { uci: shown.played, kind: "wrong" },
        { uci: shown.better, kind: "best" },
      ]);
    if (notes.length) fill(charts, ...gameCharts(notes, isGameShown ? moves.length - 1 : -1, openGame));
  }

  /** @param {Mistake} mistake @param {number} index */
  async function openMistake(mistake, index) {
    [shown, isGameShown] = [mistake, false];
    if (index >= 0) replaceAddress(link(`review/${id}`, { at: index + 1 }));
    choices.forEach((choice, at) => (choice.ariaCurrent = at === index ? "true" : null));
    fill(detail, ...explanation(mistake));
    desk.board.flip(isBlacks(mistake.fen));
    await desk.open(mistake.fen, [mistake.played, ...mistake.punishment], mistake.line);
  }

  /** @param {string} fen @param {string[]} moves @param {number} index The move to stop at. */
  async function openLine(fen, moves, index) {
    shown = undefined;
    choices.forEach((choice) => (choice.ariaCurrent = null));
    fill(detail);
    await desk.open(fen, moves);
    const steps = desk.tree.path(desk.tree.end());
    if (isGameShown)
      steps.forEach(
        (step, at) =>
          (step.sign = notes[at].verdict ? (notes[at].verdict.name === "Blunder" ? "??" : "?") : ""),
      );
    await desk.go(steps[index]);
  }

  /** @param {Example} example */
  async function openExample({ mistake, fen, moves, color, played_san, opponent, game }) {
    isGameShown = false;
    desk.board.flip(color === "black");
    await (mistake ? openMistake(mistake, -1) : openLine(fen, moves, -1));
    if (!mistake)
      fill(detail, h("p", {}, `Game ${game}, against ${opponent || "?"}, went on with ${played_san}.`));
    desk.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} index */
  function openGame(index) {
    isGameShown = true;
    return openLine(
      notes[0].fen,
      notes.map((note) => note.uci),
      index,
    );
  }

  /** @param {Color} color */
  const openings = (color) => {
    const open = (/** @type {string[]} */ moves) => {
      isGameShown = false;
      desk.board.flip(color === "black");
      return openLine(START, moves, moves.length - 1);
    };
    return (
      review.openings[color].length > 0 &&
      card(`Openings with ${color}`, branches(review.openings[color], describe, open))
    );
  };

  /** @type {[Mistake, string][]} */
  const all = [
    ...review.mistakes.map(
      (it) =>
        /** @type {[Mistake, string]} */ ([
          it,
          `${it.played_san}: ${kind(it)}, −${Math.round(it.loss)}%${it.count > 1 ? `, in ${it.count} games` : ""}`,
        ]),
    ),
    ...review.misplayed.map(
      (it) =>
        /** @type {[Mistake, string]} */ ([
          it.mistake,
          `${it.moves}: ${it.misplayed} of ${it.reached} games`,
        ]),
    ),
  ];
  const choices = all.map(([mistake, text], index) =>
    button(text, () => openMistake(mistake, index), { class: "plain grow" }),
  );
  const listed = (/** @type {HTMLElement[]} */ items) =>
    h("ol", { class: "list scroll" }, ...items.map((item) => h("li", {}, item)));
  const count = review.mistakes.length;
  const earlier = review.skipped.not_latest;
  const skipped = Object.entries(review.skipped)
    .filter(([reason]) => reason !== "not_latest")
    .map(([reason, games]) => `${games} ${reason.replaceAll("_", " ")}`)
    .join(", ");
  const heading = [
    h(
      "h1",
      {},
      review.player,
      h(
        "span",
        { class: "dim" },
        ` ${counted(review.games, "game")} at ${review.rating}${review.rating_from === "moves" ? " (estimated)" : ""}`,
      ),
    ),
    earlier > 0 && hint(`These are the latest of ${review.games + earlier}.`),
    skipped && hint(`Skipped: ${skipped}.`),
  ];
  // One game shows no habit, and an earlier release looked for none.
  const summary =
    review.games > 1 &&
    review.findings &&
    h(
      "div",
      { class: "columns summary" },
      card("", ...heading, ...findingsInWords(review.findings, openExample)),
      trendCard(review.months ?? []),
    );
  const drill =
    count > 0 && linkButton("Drill the mistakes", link("train", { review: id }), { class: "button primary" });
  const side = stack(
    card("", ...(summary ? [] : heading), detail, desk.moves, row(drill, explore)),
    card(
      "Mistakes worth learning",
      count ? listed(choices.slice(0, count)) : hint("None was found. Review more games, or harder ones."),
    ),
    notes.length > 0 &&
      card("Winning chances, and surprise", charts, row(button("Go through the game", () => openGame(0)))),
    choices.length > count && card("Positions that keep going wrong", listed(choices.slice(count))),
    peersCard(review.peers),
    openings("white"),
    openings("black"),
  );
  fill(root, summary, h("div", { class: "desk" }, desk.element, side));
  const at = Math.max(0, Number(query.get("at")) - 1) || 0;
  await (all[at]
    ? openMistake(all[at][0], at)
    : notes.length
      ? openGame(notes.length - 1)
      : desk.open(START));
}

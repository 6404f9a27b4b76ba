// One review's findings, each of which opens on the board.

import { get } from "./api.js";
import { chart } from "./chart.js";
import { Desk } from "./controls.js";
import { START } from "./tree.js";
import {
  button,
  card,
  counted,
  fill,
  h,
  hint,
  link,
  percent,
  row,
  stack,
  table,
  replaceAddress,
} from "./dom.js";

/** More surprise than this runs off the chart. */
const MOST_BITS = 12;

/** @param {string} fen */
export const isBlacks = (fen) => fen.split(" ")[1] === "b";

/** @param {Mistake} mistake */
const kind = (mistake) => mistake.kind.replace("_", " ");

/** A review that was stored by an earlier release has no explanation. @param {Mistake} mistake */
export const consequence = ({ chances, explanation, ending, punishment_san }) =>
  `took the winning chances from ${Math.round(chances[0])}% to ${Math.round(chances[1])}%. ${
    explanation ?? (ending ? `It draws by ${ending}.` : `It allows ${punishment_san || "a draw"}.`)
  }`;

/** @param {Mistake} it */
const explanation = (it) => [
  h("p", {}, h("b", { class: "bad" }, it.played_san), ` ${consequence(it)}`),
  h("p", {}, h("b", { class: "good" }, it.better_san), ` is better: ${it.line_san}.`),
  hint(
    `${percent(it.peers.share)} of players go wrong here at ${it.peers.elo}, and ${percent(it.stronger.share)} at ${it.stronger.elo}. Game ${it.game}: ${it.white || "?"} – ${it.black || "?"}.`,
  ),
];

/** @param {PeerRow[]} peers */
function peersCard(peers) {
  const rows = peers.flatMap(({ name, loss, expected, interval, verdict }) => {
    if (loss === null || expected === null || !interval) return [];
    const judged = { weakness: "bad", strength: "good" }[verdict];
    const range = interval.map((end) => `${end > 0 ? "+" : ""}${end.toFixed(2)}%`).join(" to ");
    return [
      [
        h("span", { class: judged }, name, judged && `: ${verdict}`),
        `${loss.toFixed(2)}%`,
        `${expected.toFixed(2)}%`,
        range,
      ],
    ];
  });
  const body = rows.length
    ? [
        hint("The winning chances lost in each move, and what they would lose in the same positions."),
        table(["Moves", "Lost", "Peers", "Difference"], rows),
      ]
    : [hint("Too few games to say. Review ten or more.")];
  return card("Beside players of the same rating", ...body);
}

/** @param {Branch[]} all @param {string[]} before @param {(moves: string[]) => unknown} open @returns {HTMLElement} */
function branches(all, before, open) {
  const item = (/** @type {Branch} */ branch) => {
    const moves = [...before, branch.uci];
    const text = `${branch.san}: ${counted(branch.games, "game")}${branch.score === null ? "" : `, scoring ${percent(branch.score)}`}`;
    const onclick = () => open(moves);
    if (!branch.replies.length) return h("li", {}, button(text, onclick, { class: "plain" }));
    return h(
      "li",
      {},
      h("details", {}, h("summary", { onclick }, text), branches(branch.replies, moves, open)),
    );
  };
  return h("ul", { class: "branches" }, ...all.map(item));
}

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
  const [detail, charts, explore] = [stack(), h("div"), h("a", { class: "button" }, "Explore this position")];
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
    replaceAddress(null, link(`review/${id}`, { at: index + 1 }));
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
      card(`Openings with ${color}`, branches(review.openings[color], [], open))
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
  const side = stack(
    card(
      "",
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
      detail,
      desk.moves,
      row(
        count > 0 && h("a", { class: "button primary", href: `#/drill/${id}` }, "Drill the mistakes"),
        explore,
      ),
    ),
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
  fill(root, h("div", { class: "desk" }, desk.element, side));
  const at = Math.max(0, Number(query.get("at")) - 1) || 0;
  await (all[at]
    ? openMistake(all[at][0], at)
    : notes.length
      ? openGame(notes.length - 1)
      : desk.open(START));
}

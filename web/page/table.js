// What the explorer shows of a position's moves.

import { chart } from "./chart.js";
import { button, h, percent, table } from "./dom.js";

const CHARTED = 4;
/** An arrow for each move that is this likely. */
const LIKELY = 0.1;

const COLUMNS = {
  Played: "How many people of this rating choose the move.",
  Practical: "The mover's expected result against the replies that people really make.",
  Score: "The search's verdict in pawns, for White. #3 is a mate in three.",
  Book: "The games of strong players in which it was played.",
};

export function legend() {
  const terms = Object.entries(COLUMNS).flatMap(([name, text]) => [h("dt", {}, name), h("dd", {}, text)]);
  return h(
    "details",
    {},
    h("summary", { class: "dim" }, "What the columns mean"),
    h("dl", { class: "legend" }, ...terms),
  );
}

/** @param {ExploredMove} move @param {Color} turn */
function score({ score, mate }, turn) {
  const sign = turn === "white" ? 1 : -1;
  return mate === null
    ? `${sign * score > 0 ? "+" : ""}${((sign * score) / 100).toFixed(1)}`
    : `#${sign * mate}`;
}

/** @param {ExploredMove} move */
function trap({ is_trap, is_sound, sets_trap, best_reply, reply_mistake_chance }) {
  if (is_trap)
    return h("span", { class: "tag bad", title: `${best_reply ?? "The rules"} punishes it` }, "trap");
  return (
    is_sound &&
    sets_trap &&
    h(
      "span",
      { class: "tag good", title: `${percent(reply_mistake_chance)} go wrong in reply` },
      "sets a trap",
    )
  );
}

/** The table is one stop for Tab, and the arrow keys go up and down it. @param {KeyboardEvent} event */
function step(event) {
  const row = /** @type {HTMLElement} */ (event.target).closest("tr");
  const next = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

/** Until the search has ended, only the probabilities are there. @param {(Prediction["moves"][0] | ExploredMove)[]} moves @param {Color} turn @param {(uci: string) => unknown} play */
export function movesTable(moves, turn, play) {
  const rows = moves.map((move, index) => {
    const name = button(move.san, () => play(move.uci), {
      class: "plain",
      tabindex: index ? -1 : 0,
      onkeydown: step,
    });
    if (!("practical" in move)) return [name, percent(move.probability), "…", "…", ""];
    return [
      h("span", {}, name, trap(move)),
      percent(move.probability),
      percent(move.practical),
      score(move, turn),
      move.book?.games,
    ];
  });
  return table(["Move", ...Object.keys(COLUMNS)], rows);
}

/** @param {(Prediction["moves"][0] | ExploredMove)[]} moves @returns {import("./arrows.js").Arrow[]} */
export function arrows(moves) {
  const [best] = moves.filter((move) => "score" in move).sort((a, b) => b.score - a.score);
  const likely = moves.filter((move) => move.probability >= LIKELY);
  return [
    ...likely.map(
      ({ uci, probability }) =>
        /** @type {const} */ ({ uci, kind: "likely", weight: Math.sqrt(probability) }),
    ),
    ...(best ? [/** @type {const} */ ({ uci: best.uci, kind: "best", weight: 0.2 })] : []),
  ];
}

/** @param {NonNullable<Prediction["outcome"]>} outcome The mover's. @param {Color} turn */
export function outcomeBar({ win, draw, loss }, turn) {
  const shares = turn === "white" ? [win, draw, loss] : [loss, draw, win];
  const label = ["White wins", "draw", "Black wins"]
    .map((name, index) => `${name} ${percent(shares[index])}`)
    .join(", ");
  const parts = shares.map((share) => h("span", {}, share > 0.07 && percent(share)));
  parts.forEach((part, index) => (part.style.width = `${100 * shares[index]}%`));
  return h("div", { class: "outcome", role: "img", "aria-label": label, title: label }, ...parts);
}

/** @param {Exploration} exploration */
export function ratingChart({ moves, ratings }) {
  const peak = (/** @type {ExploredMove} */ move) => Math.max(...move.by_rating);
  const shown = moves.toSorted((a, b) => peak(b) - peak(a)).slice(0, CHARTED);
  const ends = shown.map(
    (it) => `${it.san} from ${percent(it.by_rating[0])} to ${percent(it.by_rating.at(-1) ?? 0)}`,
  );
  return chart({
    title: `Share by rating: ${ends.join(", ")}`,
    series: shown.map((move) => ({ name: move.san, values: move.by_rating })),
    across: ratings.map(String),
    most: Math.ceil(5 * peak(shown[0])) / 5,
    format: percent,
  });
}

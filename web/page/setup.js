// Choosing a game to play, and the earlier ones.

import { get, post, remove } from "./api.js";
import { card, day, fill, h, hint, kept, list, named, row, select } from "./dom.js";
import { Tree } from "./tree.js";

export const RATINGS = Array.from({ length: 21 }, (_, index) => 600 + 100 * index);
const LATEST_GAMES = 20;
const ADAPTS = "adapts";
const CLOCKS = ["1+0", "3+0", "3+2", "5+0", "5+3", "10+0", "10+5", "15+10", "30+0"];

/** @param {Ending} ending @param {Color} color The user's. */
export function endingText({ result, reason }, color) {
  if (result === "1/2-1/2") return `Draw by ${reason}`;
  return `You ${(result === "1-0") === (color === "white") ? "won" : "lost"} ${reason === "time" ? "on" : "by"} ${reason}`;
}

/** @param {object} wanted As the route takes it. */
export async function begin(wanted) {
  location.hash = `#/play/${(await post("games", wanted)).id}`;
}

/** @param {URLSearchParams} query @param {Opponent[]} opponents */
function form(query, opponents) {
  const chosen = (/** @type {string} */ key, /** @type {string} */ usual) =>
    query.get(key) ?? localStorage[key] ?? usual;
  const against = select(
    [["", "A player of some rating"], [ADAPTS, "A player who adapts to you"], ...named(opponents)],
    query.get("against"),
  );
  const elo = h("input", {
    type: "range",
    min: RATINGS[0],
    max: RATINGS.at(-1),
    step: 100,
    value: chosen("elo", "1500"),
  });
  const color = select(
    [
      ["white", "White"],
      ["black", "Black"],
      ["random", "Either"],
    ],
    chosen("color", "white"),
  );
  const clock = select(
    [["", "None"], ...CLOCKS.map((it) => /** @type {[string, string]} */ ([it, it]))],
    chosen("clock", ""),
  );
  const start = h("input", {
    placeholder: "The usual one",
    value: [query.get("fen"), query.get("moves")].filter(Boolean).join(" "),
  });
  const [title, shown] = [h("span"), h("b")];
  const rating = h("label", {}, h("span", {}, title, shown), elo);
  const oninput = () => {
    fill(shown, elo.value);
    fill(title, against.value === ADAPTS ? "Rating to start from " : "Rating ");
    rating.hidden = !["", ADAPTS].includes(against.value);
  };
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    Object.assign(localStorage, { elo: elo.value, color: color.value, clock: clock.value });
    const [minutes, increment] = clock.value.split("+").map(Number);
    /** @type {Imported} */
    const imported = await post("import", { text: start.value });
    await begin({
      elo: Number(elo.value),
      against: rating.hidden ? against.value : null,
      adapts: against.value === ADAPTS,
      color: color.value,
      clock: minutes ? { base: 60 * minutes, increment } : null,
      ...Tree.of(imported).asked,
    });
  };
  oninput();
  return h(
    "form",
    { class: "card", oninput, onsubmit },
    h("h1", {}, "Play someone who errs like a person"),
    h("label", {}, "Opponent", against),
    rating,
    row(h("label", {}, "Your colour", color), h("label", {}, "Clock", clock)),
    h("label", {}, "Start: a FEN, moves, or both", start),
    h("button", { class: "primary" }, "Play"),
    hint("To play like someone you know, ", h("a", { href: "#/prepare" }, "add their games"), "."),
  );
}

/** @param {GameRow} game */
const item = (game) =>
  kept(
    game,
    "this game",
    () => remove(`games/${game.id}`),
    () => [
      h("a", { class: "grow", href: `#/play/${game.id}` }, `${game.opponent} ${game.elo ?? ""}`),
      h(
        "span",
        { class: game.ending ? "" : "good" },
        game.ending ? endingText(game.ending, game.color) : "In progress",
      ),
      h("span", { class: "dim" }, day(game.began)),
    ],
  );

/** @param {Visit} visit */
export async function setup({ root, query, signal }) {
  /** @type {[GameRow[], Opponent[]]} */
  const [games, opponents] = await Promise.all([get("games", signal), get("opponents", signal)]);
  const shown = games.filter((it, index) => !it.ending || index < LATEST_GAMES);
  const earlier = card(
    "Games that you have played here",
    list(shown.map(item), "None yet. Choose an opponent, and press Play."),
    shown.length < games.length &&
      hint("The older ones are under ", h("a", { href: "#/games" }, "Games"), "."),
  );
  fill(root, h("div", { class: "columns" }, form(query, opponents), earlier));
}

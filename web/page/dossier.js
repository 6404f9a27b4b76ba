// One preparation: what a person will play, and what to play against it.

import { get } from "./api.js";
import { branches } from "./branches.js";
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
  list,
  percent,
  row,
  savePgn,
  stack,
} from "./dom.js";
import { START } from "./tree.js";

/** @param {Experience} experience */
const record = ({ games, score }) =>
  games
    ? `${counted(games, "game")}${score === null ? "" : `, scoring ${percent(score)}`}`
    : "in none of their games";

/** @param {number} share */
const chance = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {ScoutedMove} it */
const describe = (it) =>
  it.basis === "repertoire"
    ? `${it.san}: your repertoire`
    : `${it.san}: ${percent(it.probability)}; ${record(it)}`;

/** Each move of the plan that takes the place of the repertoire's. @param {ScoutedMove[]} plan @returns {ScoutedMove[]} */
const mended = (plan) =>
  plan.flatMap((it) => [...(it.recommendation?.replaces.length ? [it] : []), ...mended(it.replies)]);

/** @param {Visit} visit */
export async function dossier({ root, id, signal }) {
  /** @type {Preparation} */
  const { against, repertoire, scouted, pgn } = await get(`preparations/${id}`, signal);
  const { player, color, rating, games, lines, holes, misplayed, tree, plan } = scouted;
  const own = color === "white" ? "black" : "white";
  const [rehearse, explore] = [
    linkButton("Rehearse from here", "#/play", { class: "button primary" }),
    linkButton("Explore", "#/explore"),
  ];
  const desk = new Desk({ signal, isFlipped: own === "black", empty: "Choose a line below.", onStep });

  function onStep() {
    const moves = desk.tree.asked.moves.join(" ");
    rehearse.href = link("play", { against, color: own, moves });
    explore.href = link("explore", { against, moves, flip: Number(own === "black") });
  }

  /** @param {string[]} moves */
  async function show(moves) {
    await desk.open(START, moves);
    await desk.go(desk.tree.end());
    desk.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} moves @param {(string | undefined)[]} facts @param {string} [next] */
  function item(moves, facts, next) {
    const choice = button(moves || "The start", () => show(next ? [moves, next] : [moves]), {
      class: "plain grow game",
    });
    choice.append(h("span", { class: "dim" }, facts.filter(Boolean).join(" · ")));
    return h("li", {}, choice);
  }

  const advised = lines.map(({ moves, opening, chance: share, recommendation: { practical, objective } }) =>
    item(moves, [
      opening?.name,
      `reached ${chance(share)}`,
      `you score ${percent(practical)} against them, ${percent(objective)} against the best`,
    ]),
  );
  const gaps = [
    ...holes.map((it) =>
      item(
        it.moves,
        [it.opening?.name, `reached ${chance(it.chance)}`, record(it), `try ${it.recommendation.san}`],
        it.recommendation.uci,
      ),
    ),
    ...mended(plan).map((it) =>
      item(it.moves, [`your ${it.recommendation?.replaces.join(" or ")} gives too much away`]),
    ),
  ];
  const faults = misplayed.map((it) =>
    item(
      it.moves,
      [`${it.misplayed} of ${counted(it.reached, "game")}`, it.mistake.explanation],
      it.mistake.played,
    ),
  );
  const side = stack(
    card(
      "",
      h(
        "h1",
        {},
        player,
        h("span", { class: "dim" }, ` ${counted(games, "game")} with ${color} at ${rating}`),
      ),
      desk.moves,
      row(
        rehearse,
        explore,
        button("Export PGN", () => savePgn(`against-${player}`, pgn)),
      ),
    ),
    card("What to play", list(advised, "No line was found.")),
    repertoire &&
      card(`Holes in ${repertoire}`, list(gaps, "It has an answer to all that they are likely to play.")),
    card(
      "What they will play",
      hint("Each move's chance, and their own games and score with it."),
      branches(tree, describe, show),
    ),
    faults.length > 0 && card("Where they keep going wrong", list(faults, "")),
  );
  fill(root, h("div", { class: "desk" }, desk.element, side));
  await desk.open(START);
}

// A mistake in words.

import { h, hint, percent } from "./dom.js";

/** As in `back rank mate`. @param {string} motif */
export const motifName = (motif) => motif.replace(/[A-Z\d]/g, (it) => ` ${it.toLowerCase()}`);

/** A review that was stored by an earlier release has no explanation. @param {Mistake} mistake */
export const consequence = ({ chances, explanation, ending, punishment_san }) =>
  `took the winning chances from ${Math.round(chances[0])}% to ${Math.round(chances[1])}%. ${
    explanation ?? (ending ? `It draws by ${ending}.` : `It allows ${punishment_san || "a draw"}.`)
  }`;

/** @param {Mistake} it */
export const explanation = (it) => [
  h("p", {}, h("b", { class: "bad" }, it.played_san), ` ${consequence(it)}`),
  h("p", {}, h("b", { class: "good" }, it.better_san), ` is better: ${it.line_san}.`),
  hint(
    `${percent(it.peers.share)} of players go wrong here at ${it.peers.elo}, and ${percent(it.stronger.share)} at ${it.stronger.elo}. Game ${it.game}: ${it.white || "?"} – ${it.black || "?"}.`,
  ),
];

// A tree of openings, whose moves open on the board.

import { button, h } from "./dom.js";

/**
 * @template {{uci: string, replies: T[]}} T
 * @param {T[]} all @param {(branch: T) => string} describe @param {(moves: string[]) => unknown} open @param {string[]} before
 * @returns {HTMLElement}
 */
export function branches(all, describe, open, before = []) {
  const item = (/** @type {T} */ branch) => {
    const moves = [...before, branch.uci];
    const onclick = () => open(moves);
    if (!branch.replies.length) return h("li", {}, button(describe(branch), onclick, { class: "plain" }));
    return h(
      "li",
      {},
      h(
        "details",
        {},
        h("summary", { onclick }, describe(branch)),
        branches(branch.replies, describe, open, moves),
      ),
    );
  };
  return h("ul", { class: "branches" }, ...all.map(item));
}

// The list of moves, with its variations.

import { button, fill, h, hint } from "./dom.js";
import { prose } from "./tree.js";

/** @typedef {import("./tree.js").Step} Step */

/** @param {string} [comment] */
const said = (comment) => (prose(comment) ? [h("span", { class: "comment" }, prose(comment))] : []);

/** @param {HTMLElement} list @param {import("./tree.js").Tree} tree @param {(step: Step) => unknown} go @param {string} empty */
export function drawMoves(list, tree, go, empty) {
  const [, turn, , , , number] = tree.fen.split(" ");
  /** @param {Step} step @param {number} ply From 0. @param {boolean} opens */
  const item = (step, ply, opens) => {
    const lead = ply % 2 === 0 ? `${ply / 2 + 1}. ` : opens ? `${(ply + 1) / 2}… ` : "";
    return button(lead + step.san + (step.sign ?? ""), () => go(step), {
      "aria-current": step === tree.current,
      // The list is one stop for Tab, and the arrow keys go through it.
      tabindex: step === (tree.current.parent ? tree.current : tree.root.children[0]) ? 0 : -1,
      class: step.sign?.startsWith("?") && "bad",
    });
  };
  /** @param {Step[]} choices The first is the line's own. @param {number} ply @returns {HTMLElement[]} */
  const line = (choices, ply) => {
    const items = [];
    for (let opens = true; choices.length; ply += 1) {
      const [step, ...others] = choices;
      items.push(
        ...said(step.preface),
        item(step, ply, opens),
        ...said(step.comment),
        ...others.map((other) => h("span", { class: "variation" }, ...line([other], ply))),
      );
      [opens, choices] = [others.length > 0 || prose(step.comment) !== "", step.children];
    }
    return items;
  };
  const hadFocus = list.contains(document.activeElement);
  const items = line(tree.root.children, 2 * (Number(number) - 1) + Number(turn === "b"));
  fill(list, ...said(tree.root.comment), ...items, !items.length && hint(empty));
  const current = list.querySelector("[aria-current]");
  if (!(current instanceof HTMLElement)) return;
  list.scrollTop = current.offsetTop - list.clientHeight / 2;
  if (hadFocus) current.focus({ preventScroll: true });
}

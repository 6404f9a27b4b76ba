// Asking what a pawn becomes.

import { h } from "./dom.js";

/** @type {Record<string, string>} */
export const PIECES = { q: "queen", n: "knight", r: "rook", b: "bishop", k: "king", p: "pawn" };

/** Its letter, or "" if the user backs out. @param {HTMLElement} parent @param {boolean} isWhite @returns {Promise<string>} */
export function askPromotion(parent, isWhite) {
  const choice = (/** @type {string} */ letter) =>
    h(
      "button",
      { value: letter },
      h("img", { src: `/pieces/${isWhite ? letter.toUpperCase() : letter}.svg`, alt: PIECES[letter] }),
    );
  const form = h("form", { method: "dialog" }, ...[..."qnrb"].map(choice));
  const dialog = h("dialog", { class: "promotion", "aria-label": "Promote to" }, form);
  // The tap that opens the picker ends on one of its pieces, and is no choice.
  let isPressed = false;
  dialog.addEventListener("click", (event) => event.detail > 0 && !isPressed && event.preventDefault());
  dialog.addEventListener("pointerdown", (event) => {
    isPressed = true;
    if (event.target === dialog) dialog.close();
  });
  parent.after(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}

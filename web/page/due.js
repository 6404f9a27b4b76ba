// The number of cards that are due, in the navigation.

import { post } from "./api.js";
import { fill, h } from "./dom.js";

const badge = /** @type {HTMLElement} */ (document.querySelector("#due"));

export async function showDue() {
  // If the server is away, the screen says so.
  /** @type {Queue | undefined} */
  const queue = await post("train", {}).catch(() => undefined);
  if (queue) fill(badge, ...(queue.due ? [` ${queue.due}`, h("span", { class: "unseen" }, " due")] : []));
}

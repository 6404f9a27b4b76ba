// Opponents that are fitted to people's games.

import { get, post, remove } from "./api.js";
import { card, counted, fill, h, hint, kept, link } from "./dom.js";
import { follow } from "./job.js";
import { names, uploader } from "./upload.js";

/** @param {Opponent} person */
const item = (person) =>
  kept(
    person,
    person.name ?? "this opponent",
    () => remove(`opponents/${person.id}`),
    () => [
      h(
        "span",
        { class: "grow" },
        h("b", {}, person.name),
        h("span", { class: "dim" }, ` ${person.rating ?? "unrated"}, from ${counted(person.games, "game")}`),
      ),
      h("a", { class: "button", href: link("play", { against: person.id }) }, "Play"),
      h("a", { class: "button", href: link("explore", { against: person.id }) }, "Prepare"),
    ],
  );

/** @param {Visit} visit */
export async function people({ root, signal }) {
  /** @type {Opponent[]} */
  const all = await get("opponents", signal);
  const progress = h("div");
  const watch = (isOurs = true) =>
    follow(progress, signal, "fit", (id) => (location.hash = link("play", { against: id })), isOurs);
  const form = uploader("Learn their play", names, (upload, player) =>
    post("opponents", { upload: upload.id, player }, signal).then(() => watch()),
  );
  const adding = card(
    "",
    h("h1", {}, "Play a person"),
    hint("plywood learns someone's openings and habits from their games. A few hundred are enough."),
    form,
    progress,
  );
  const known = all.length
    ? h("ul", { class: "list" }, ...all.map(item))
    : hint("Nobody yet. Add an export of someone's games.");
  fill(root, h("div", { class: "columns" }, adding, card("Your opponents", known)));
  watch(false);
}

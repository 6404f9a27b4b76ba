// Opponents that are fitted to people's games.

import { get, post, remove } from "./api.js";
import { card, counted, fill, h, hint, kept, link } from "./dom.js";
import { follow } from "./job.js";
import { names, uploader } from "./upload.js";

/** @param {Opponent} person @param {GameRow[]} games */
const item = (person, games) =>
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
    games.some((game) => game.against === person.id && !game.ending)
      ? "Your unfinished games with them will go on against a player of their rating."
      : "",
  );

/** @param {Visit} visit */
export async function people({ root, signal }) {
  /** @type {[Opponent[], GameRow[]]} */
  const [all, games] = await Promise.all([get("opponents", signal), get("games", signal)]);
  const progress = h("div");
  const watch = (/** @type {Started | undefined} */ started) =>
    follow(progress, signal, "fit", (id) => (location.hash = link("play", { against: id })), started);
  const form = uploader("Learn their play", names, async (upload, player, again) => {
    const known = all.find((it) => it.name?.toLowerCase() === player.toLowerCase());
    if (known && !confirm(`Replace ${known.name}, who was learned from ${counted(known.games, "game")}?`))
      return;
    await post("opponents", { upload: upload.id, player }, signal);
    await watch({ again });
  });
  const adding = card(
    "",
    h("h1", {}, "Play a person"),
    hint("plywood learns someone's openings and habits from their games. A few hundred are enough."),
    form,
    progress,
  );
  const known = all.length
    ? h("ul", { class: "list" }, ...all.map((person) => item(person, games)))
    : hint("Nobody yet. Add an export of someone's games.");
  fill(root, h("div", { class: "columns" }, adding, card("Your opponents", known)));
  watch(undefined);
}

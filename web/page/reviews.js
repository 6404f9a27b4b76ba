// Starting a review, and the earlier ones.

import { get, post, remove } from "./api.js";
import { card, counted, day, fill, h, hint, kept, select, replaceAddress } from "./dom.js";
import { follow } from "./job.js";
import { names, uploader } from "./upload.js";

/** @param {ReviewRow} review */
const item = (review) =>
  kept(
    review,
    "this review",
    () => remove(`reviews/${review.id}`),
    () => [
      h(
        "a",
        { class: "grow", href: `#/review/${review.id}` },
        `${review.player}, ${counted(review.games, "game")}`,
      ),
      h("span", { class: "dim" }, day(review.made)),
      review.mistakes > 0 && h("a", { class: "button", href: `#/drill/${review.id}` }, "Drill"),
    ],
  );

/** @param {Visit} visit */
export async function reviews({ root, query, signal }) {
  /** @type {ReviewRow[]} */
  const all = await get("reviews", signal);
  const progress = h("div");
  const watch = (/** @type {Started | undefined} */ started) =>
    follow(progress, signal, "review", (id) => (location.hash = `#/review/${id}`), started);
  const count = select([
    [100, "The latest 100"],
    [500, "The latest 500"],
    [20000, "All"],
  ]);
  const form = uploader(
    "Review",
    (upload) =>
      upload.players.length
        ? names(upload)
        : [
            ["white", "White"],
            ["black", "Black"],
          ],
    async ({ id, players }, choice, again) => {
      await post(
        "reviews",
        { upload: id, [players.length ? "player" : "color"]: choice, last: Number(count.value) },
        signal,
      );
      await watch({ again });
    },
    h("label", {}, "Games", count),
  );
  const adding = card(
    "",
    h("h1", {}, "Find what to work on"),
    hint(
      "The mistakes that a player a little better would not make. On an opponent's games, it is your preparation.",
    ),
    progress,
    form,
  );
  const earlier = all.length
    ? h("ul", { class: "list" }, ...all.map(item))
    : hint("None yet. Add an export, or finish a game under Play.");
  fill(root, h("div", { class: "columns" }, adding, card("Your reviews", earlier)));
  replaceAddress(null, "#/review");
  watch(query.has("started") ? {} : undefined);
}

// Starting a review, and the earlier ones.

import { filters } from "./among.js";
import { get, remove } from "./api.js";
import {
  button,
  card,
  counted,
  day,
  fill,
  h,
  hint,
  kept,
  link,
  linkButton,
  list,
  open,
  replaceAddress,
  select,
  stack,
} from "./dom.js";
import { jobs } from "./job.js";
import { namesOrSides, uploader, whose } from "./upload.js";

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
      review.mistakes > 0 && linkButton("Drill", link("train", { review: review.id })),
    ],
    review.mistakes > 0 ? "Its drills leave the queue." : "",
  );

/** @param {Visit} visit */
export async function reviews({ root, query, signal }) {
  /** @type {[ReviewRow[], Overview]} */
  const [all, { games }] = await Promise.all([get("reviews", signal), get("collection", signal)]);
  const { progress, start } = jobs(
    signal,
    { review: (id) => open(`#/review/${id}`) },
    query.has("started") ? {} : undefined,
  );
  const count = select([
    [100, "The latest 100"],
    [500, "The latest 500"],
    [20000, "The latest 20,000"],
  ]);
  const { fields, among } = filters(query);
  const own = button(
    "Review my games",
    () => start("reviews", { among: among(), last: Number(count.value) }),
    { class: "primary" },
  );
  const file = uploader({
    action: "Review",
    choices: namesOrSides,
    start: (upload, choice, again) =>
      start("reviews", { ...whose(upload, choice), last: Number(count.value) }, again),
  });
  const adding = card(
    "",
    h("h1", {}, "Find what to work on"),
    hint("Your habits, and the mistakes that a player a little better would not make."),
    progress,
    ...(games ? fields : []),
    h("label", {}, "How many games", count),
    games ? own : linkButton("Bring your games in", "#/games", { class: "button primary" }),
    h("details", {}, h("summary", { class: "dim" }, "Review a file without keeping its games"), stack(file)),
  );
  fill(root, h("div", { class: "columns" }, adding, card("Your reviews", list(all.map(item), "None yet."))));
  replaceAddress(link("review", among()));
}

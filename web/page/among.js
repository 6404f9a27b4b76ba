// Choosing some of the user's games.

import { capital, h, row, select } from "./dom.js";

const CHOICES = {
  color: ["Colour", "white", "black"],
  result: ["Result", "won", "drawn", "lost"],
  speed: ["Speed", "bullet", "blitz", "rapid", "classical", "daily"],
};

/** The fields, and what they say as the routes take it. @param {URLSearchParams} query */
export function filters(query) {
  const text = h("input", {
    type: "search",
    value: query.get("text"),
    placeholder: "Opponent, opening or date",
  });
  const lists = Object.entries(CHOICES).map(([key, [label, ...values]]) => ({
    key,
    label,
    field: select(
      [["", "Any"], ...values.map((it) => /** @type {[string, string]} */ ([it, capital(it)]))],
      query.get(key),
    ),
  }));
  const fields = [
    h("label", {}, "Search", text),
    row(...lists.map((it) => h("label", {}, it.label, it.field))),
  ];
  /** @returns {Record<string, string>} */
  const among = () =>
    Object.fromEntries(
      [["text", text.value], ...lists.map((it) => [it.key, it.field.value])].filter(([, value]) => value),
    );
  return { fields, among };
}

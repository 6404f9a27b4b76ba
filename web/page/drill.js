// Finding a good move where a mistake was made.

import { get, post } from "./api.js";
import { Desk } from "./controls.js";
import { button, card, counted, fill, h, hint, row, stack } from "./dom.js";
import { consequence, isBlacks } from "./findings.js";
import { START } from "./tree.js";

/** One that comes again within this many seconds is still part of today's round. */
const SOON = 3600;

/** @param {number} seconds */
const later = (seconds) =>
  seconds < SOON ? "soon" : `in ${counted(Math.max(1, Math.round(seconds / 86400)), "day")}`;

/** @param {Visit} visit */
export async function drill({ root, id, signal }) {
  const route = `reviews/${id}/drills`;
  /** @type {KeptReview} */
  const { review } = await get(`reviews/${id}`, signal);
  const [title, left, words, actions] = [
    h("h1"),
    hint(),
    h("div", { class: "stack", role: "status" }),
    row(),
  ];
  const back = h("a", { class: "button", href: `#/review/${id}` }, "Back to the review");
  /** The drill that waits for an answer. @type {number | undefined} */
  let asked;
  /** Its moves. @type {LegalMove[]} */
  let legal = [];
  /** @type {Desk} */
  const desk = new Desk({
    signal,
    isFlipped: false,
    empty: "",
    onMove: (move) => (asked === undefined ? desk.go(desk.tree.play(move)) : answer(asked, move)),
  });

  /** @param {boolean} isEarly Whether to go on though none is due. */
  async function next(isEarly = false) {
    /** @type {Practice[]} */
    const all = await get(route, signal);
    const due = all.filter((it) => it.due_in < SOON);
    const first = isEarly ? all[0] : due[0];
    fill(left, `${due.length} of ${all.length} to go.`);
    if (!first) {
      fill(title, all.length ? "Done for now" : "Nothing to drill");
      fill(
        words,
        hint(all.length ? `The next one is due ${later(all[0].due_in)}.` : "This review found no mistake."),
      );
      fill(actions, all.length > 0 && button("Practise anyway", () => next(true)), back);
      return desk.tree.fen || desk.open(review.mistakes[0]?.fen ?? START);
    }
    const { fen } = review.mistakes[first.index];
    asked = first.index;
    fill(title, `${isBlacks(fen) ? "Black" : "White"} to move`);
    fill(words, h("p", {}, "Find a good move."));
    fill(
      actions,
      button("Show the answer", () => answer(first.index)),
      back,
    );
    desk.board.flip(isBlacks(fen));
    await desk.open(fen);
    legal = desk.board.legal;
    if (document.activeElement === document.body)
      desk.element.querySelector("button")?.focus({ preventScroll: true });
  }

  /** @param {number} index @param {LegalMove} [move] None for giving up. */
  async function answer(index, move) {
    asked = undefined;
    const mistake = review.mistakes[index];
    /** @type {Practice & {good: boolean}} */
    const { good, due_in } = await post(`${route}/${index}`, { move: move?.uci }, signal).catch((error) => {
      asked = index;
      desk.board.show({ fen: mistake.fen, legal });
      throw error;
    });
    const lines = [mistake.line, [mistake.played, ...mistake.punishment]];
    let refutation = "";
    if (move && !lines.some(([first]) => first === move.uci)) {
      /** @type {Exploration | false} */
      const found = !good && (await post("explore", { fen: mistake.fen }, signal));
      refutation = (found && found.moves.find((it) => it.uci === move.uci)?.best_reply) || "";
      lines.push([move.uci, refutation].filter(Boolean));
    }
    await desk.open(mistake.fen, ...lines);
    await desk.go(desk.tree.root.children.find((step) => step.uci === (move?.uci ?? mistake.better)));
    fill(title, good ? "Good move" : move ? "Not that one" : "The answer");
    const onward = button("Next", () => next(), { class: "primary" });
    fill(
      words,
      move &&
        h(
          "p",
          { class: good ? "good" : "bad" },
          good
            ? `${move.san} works.`
            : `${move.san} falls short${refutation && `: ${refutation} answers it`}.`,
        ),
      h("p", {}, `A good line is ${mistake.line_san}.`),
      h("p", {}, `In the game, ${mistake.played_san} ${consequence(mistake)}`),
      hint(`It comes again ${later(due_in)}.`),
    );
    fill(actions, onward, back);
    onward.focus();
  }

  fill(
    root,
    h("div", { class: "desk" }, desk.element, stack(card("", title, words, desk.moves, actions, left))),
  );
  await next();
}

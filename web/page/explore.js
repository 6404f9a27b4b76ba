// The explorer: any position, with what people play there and what works against them.

import { get, post } from "./api.js";
import { Desk } from "./controls.js";
import { button, card, fill, h, hint, link, percent, replaceAddress, row, select, stack } from "./dom.js";
import { RATINGS } from "./setup.js";
import { arrows, legend, movesTable, outcomeBar, ratingChart } from "./table.js";
import { START, Tree } from "./tree.js";

/** The address has the line, and this tab's history keeps its variations. @param {URLSearchParams} query @param {AbortSignal} signal */
async function treeOf(query, signal) {
  const fen = query.get("fen") ?? undefined;
  const moves = query.get("moves")?.split(" ") ?? [];
  /** @type {Position[]} */
  const [start, end] = await Promise.all([
    post("position", { fen }, signal),
    post("position", { fen, moves }, signal),
  ]);
  const tree = history.state?.fen === start.fen ? Tree.of(history.state) : new Tree(start.fen);
  tree.current = tree.root;
  end.moves.forEach((move) => tree.play(move));
  return tree;
}

/** @param {Visit} visit */
export async function explore({ root, query, signal }) {
  /** @type {[Tree, Opponent[]]} */
  const [tree, opponents] = await Promise.all([treeOf(query, signal), get("opponents", signal)]);
  const elo = select(
    RATINGS.map((it) => [it, String(it)]),
    query.get("elo") ?? localStorage.elo ?? "1500",
  );
  const fitted = opponents
    .filter((it) => !it.error)
    .map((it) => /** @type {[string, string]} */ ([it.id, it.name]));
  const against = select([["", "That rating"], ...fitted], query.get("against"));
  const [outcome, list, remark, byRating] = [h("div"), h("div", { class: "scroll" }), hint(), h("div")];
  const named = hint();
  const playOn = h("a", { class: "button" }, "Play on from here");
  /** Asked beside the position, to save a round trip. @type {Promise<Prediction>} */
  let predicting;
  /** @type {Desk} */
  const desk = new Desk({
    signal,
    isFlipped: query.has("flip"),
    empty: "Move a piece, or paste a FEN or a game below.",
    onStep,
    onLeave: (step) => (predicting = post("predict", { ...desk.tree.asked, elo: Number(elo.value) }, step)),
  });
  desk.tree = tree;

  /** @param {Position} position @param {AbortSignal} step */
  async function onStep({ turn, ending, legal, opening }, step) {
    fill(named, opening && `${opening.eco} ${opening.name}`);
    const { fen, moves } = desk.tree.asked;
    const place = {
      fen: fen === START ? "" : fen,
      moves: moves.join(" "),
      elo: elo.value,
      against: against.value,
    };
    replaceAddress(desk.tree.toJSON(), link("explore", { ...place, flip: Number(desk.board.isFlipped) }));
    playOn.href = link("play", { ...place, color: turn });
    const play = (/** @type {string} */ uci) =>
      legal.filter((move) => move.uci === uci && !step.aborted).map((move) => desk.board.play(move));
    const show = (/** @type {Parameters<typeof arrows>[0]} */ shown) => {
      const focused = list.contains(document.activeElement);
      fill(list, movesTable(shown, turn, play));
      if (focused) list.querySelector("button")?.focus();
      desk.board.point(arrows(shown));
    };
    const asked = { fen, moves, elo: Number(elo.value) };
    const prediction = await predicting;
    fill(outcome, prediction.outcome && outcomeBar(prediction.outcome, turn));
    show(prediction.moves);
    fill(remark, ending ? `The game is over: ${ending}. Go back a move to try another.` : "Searching…");
    /** @type {Exploration} */
    const found = await post("explore", { ...asked, against: against.value || undefined }, step);
    fill(byRating, found.moves.length > 0 && ratingChart(found));
    if (ending) return;
    show(found.moves.toSorted((a, b) => b.probability - a.probability));
    const { white, black } = found.sharpness;
    fill(
      remark,
      `Best in practice: ${found.moves[0].san}. The next move is a mistake for White ${percent(white)} of the time, and for Black ${percent(black)}.`,
    );
  }

  const pasted = h("textarea", { rows: 2, spellcheck: "false" });
  /** What puts back the latest deletion, while nothing else has been deleted or loaded. @type {(() => void) | undefined} */
  let restore;
  const undo = button("Undo", () => change(() => void restore?.()), { hidden: true });
  /** @param {() => typeof restore} edit */
  function change(edit) {
    restore = edit();
    undo.hidden = !restore;
    return desk.go();
  }
  const load = async () => {
    const loaded = Tree.of(await post("import", { text: pasted.value }, signal));
    history.pushState(null, "");
    await change(() => void ([desk.tree, pasted.value] = [loaded, ""]));
  };
  const cut = () => change(() => desk.tree.cut() ?? restore);
  for (const choice of [elo, against]) choice.addEventListener("change", () => desk.go());
  const side = stack(
    card(
      "",
      row(h("label", {}, "Rating", elo), h("label", {}, "Replies of", against)),
      named,
      desk.moves,
      outcome,
      list,
      legend(),
      remark,
    ),
    card("Share by rating", byRating, hint("Blue arrows are the likely moves, and green the best.")),
    card(
      "",
      h("label", {}, "A FEN, moves or PGN", pasted),
      row(button("Load", load), button("Delete this move", cut), undo, playOn),
    ),
  );
  fill(
    root,
    h("h1", { class: "unseen" }, "Explore"),
    h("div", { class: "desk exploring" }, desk.element, side),
  );
  await desk.go();
}

// The explorer: any position, with what people play there and what works against them.

import { get, post, sentence } from "./api.js";
import { Desk } from "./controls.js";
import {
  button,
  card,
  fill,
  h,
  hint,
  link,
  linkButton,
  named,
  open,
  percent,
  replaceAddress,
  row,
  select,
  stack,
} from "./dom.js";
import { RATINGS } from "./setup.js";
import { studyCard } from "./study.js";
import { arrows, legend, movesTable, outcomeBar, ratingChart } from "./table.js";
import { annotate, prose, START, Tree } from "./tree.js";

/** One whose variations cannot be read opens without them. @param {string} id @param {AbortSignal} signal */
async function collectedTree(id, signal) {
  const { pgn, main_line } = await get(`collection/${id}`, signal);
  const bare = async (/** @type {unknown} */ error) => ({
    ...(await post("import", { text: main_line }, signal)),
    comment: `Only the main line is shown. ${sentence(error)}`,
  });
  return Tree.of(await post("import", { text: pgn }, signal).catch(bare));
}

/** The address has the line, and names a study or a game, or else has the whole tree. @param {Visit} visit @param {Study} [study] */
async function treeOf({ query, signal }, study) {
  const [game, movetext, fen] = [query.get("game"), query.get("tree"), query.get("fen") ?? START];
  if (game) return collectedTree(game, signal);
  const text = study?.pgn ?? (movetext ? Tree.pgn(fen, movetext) : fen);
  const tree = Tree.of(await post("import", { text }, signal));
  /** @type {Position} */
  const end = await post("position", { fen: tree.fen, moves: query.get("moves")?.split(" ") }, signal);
  tree.current = tree.root;
  end.moves.forEach((move) => tree.play(move));
  return tree;
}

/** The part of the address that says where in a tree one is. @param {Tree} tree */
const placeIn = ({ fen, asked }) => ({ fen: fen === START ? "" : fen, moves: asked.moves.join(" ") });

/** @param {Visit} visit */
export async function explore(visit) {
  const { root, id, query, signal } = visit;
  /** @type {Study | undefined} */
  const study = id && (await get(`studies/${id}`, signal));
  /** @type {[Tree, Opponent[], Study[]]} */
  const [tree, opponents, studies] = await Promise.all([
    treeOf(visit, study),
    get("opponents", signal),
    get("studies", signal),
  ]);
  const keeping = studyCard(tree, study, studies, signal);
  const elo = select(
    RATINGS.map((it) => [it, String(it)]),
    query.get("elo") ?? localStorage.elo ?? "1500",
  );
  const against = select([["", "That rating"], ...named(opponents)], query.get("against"));
  const [outcome, list, remark, byRating] = [h("div"), h("div", { class: "scroll" }), hint(), h("div")];
  const [title, comment] = [hint(), h("textarea", { rows: 1 })];
  const playOn = linkButton("Play on from here", "#/play");
  /** Asked beside the position, to save a round trip. @type {Promise<Prediction>} */
  let predicting;
  /** @type {Desk} */
  const desk = new Desk({
    signal,
    isFlipped: query.has("flip"),
    empty: "Move a piece, or paste a FEN or a game below.",
    onStep,
    onLeave: (step) => {
      predicting = post("predict", { ...tree.asked, elo: Number(elo.value) }, step);
      comment.value = prose(tree.current.comment);
      keep();
    },
  });
  desk.tree = tree;
  const settings = () => ({ elo: elo.value, against: against.value, flip: Number(desk.board.isFlipped) });

  function keep() {
    const isMore =
      !study &&
      tree.movetext !==
        tree
          .path()
          .map((it) => it.san)
          .join(" ");
    replaceAddress(
      link(study ? `explore/${id}` : "explore", {
        ...placeIn(tree),
        tree: isMore ? tree.movetext : "",
        ...settings(),
      }),
    );
    return keeping.save();
  }

  comment.addEventListener("input", () => {
    annotate(tree.current, comment.value);
    desk.drawMoves();
    return keep();
  });

  /** @param {Position} position @param {AbortSignal} step */
  async function onStep({ turn, ending, legal, opening }, step) {
    fill(title, opening && `${opening.eco} ${opening.name}`);
    const { fen, moves } = tree.asked;
    playOn.href = link("play", { ...placeIn(tree), elo: elo.value, against: against.value, color: turn });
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
  /** What puts back each deletion, the latest last. @type {(() => void)[]} */
  const restores = [];
  const undo = button("Undo", () => change(() => restores.pop()?.()), { hidden: true });
  /** @param {() => unknown} edit */
  function change(edit) {
    edit();
    undo.hidden = !restores.length;
    return desk.go();
  }
  /** It opens beside a study, and never in its place. @param {string} text */
  const load = async (text) => {
    const loaded = Tree.of(await post("import", { text }, signal));
    open(link("explore", { ...placeIn(loaded), tree: loaded.movetext, ...settings() }));
  };
  const file = h("input", { type: "file", accept: ".pgn,.txt" });
  file.addEventListener("change", async () => file.files?.length && load(await file.files[0].text()));
  const cut = () => change(() => tree.current.parent && restores.push(tree.cut(tree.current.parent)));
  for (const choice of [elo, against]) choice.addEventListener("change", () => desk.go());
  const side = stack(
    card(
      "",
      row(h("label", {}, "Rating", elo), h("label", {}, "Replies of", against)),
      study && h("h2", {}, study.name),
      title,
      desk.moves,
      h("label", {}, "Comment", comment),
      row(button("Delete this move", cut), undo, playOn),
      outcome,
      list,
      legend(),
      remark,
    ),
    keeping.element,
    card("Share by rating", byRating, hint("Blue arrows are the likely moves, and green the best.")),
    card(
      "",
      h("label", {}, "A FEN, moves or PGN", pasted),
      row(button("Load", () => load(pasted.value))),
      h("label", {}, "Or a file of PGN, such as a study's export", file),
    ),
  );
  fill(
    root,
    h("h1", { class: "unseen" }, "Explore"),
    h("div", { class: "desk exploring" }, desk.element, side),
  );
  await desk.go();
}

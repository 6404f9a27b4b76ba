// A game against the model.

import { get, isAbandoned, post, Refused, sentence } from "./api.js";
import { ClockFace } from "./clock.js";
import { Desk } from "./controls.js";
import { button, card, fill, h, link, row, savePgn } from "./dom.js";
import { begin, endingText } from "./setup.js";
import { sound } from "./sound.js";
import { START, Tree } from "./tree.js";

/** @param {Sitting} game */
function statusText({ ending, color, position, offers_draw, opponent }) {
  if (ending) return `${endingText(ending, color)}.`;
  if (position.turn !== color) return `${opponent} is thinking…`;
  return offers_draw
    ? `${opponent} offers a draw. Accept it, or move.`
    : position.check
      ? "Your move. You are in check."
      : "Your move.";
}

/** @param {Visit} visit */
export async function play({ root, id, signal }) {
  const route = `games/${id}`;
  /** @type {Sitting} */
  let game = await get(route, signal);
  /** While a reply is awaited. @type {AbortController | undefined} */
  let thinking;
  /** @type {Desk} */
  const desk = new Desk({
    signal,
    isFlipped: game.color === "black",
    empty: "No moves yet.",
    canMove: () => !game.ending && game.position.turn === game.color && !desk.tree.current.children.length,
    premover: () => !game.ending && !desk.tree.current.children.length && game.color,
    onMove: (move) => act("move", { move: move.uci }),
  });
  const refresh = async () => show(await get(route, signal));
  const [theirs, own] = [new ClockFace(signal, () => {}), new ClockFace(signal, refresh)];
  const [status, actions] = [h("p", { role: "status", id: "status" }), row()];

  /** @param {string} action @param {object} body */
  async function act(action, body = {}) {
    if (action === "takeback") desk.board.dropPremove();
    try {
      const next = await post(`${route}/${action}`, { ...body, revision: game.revision }, signal);
      await show(next);
      if (action === "draw" && !next.ending)
        fill(status, `${game.opponent} declines the draw. `, statusText(game));
    } catch (error) {
      desk.board.dropPremove();
      await (error instanceof Refused && error.status ? refresh() : null);
      await desk.go(desk.tree.end(), game.position);
      throw error;
    }
  }

  function buttons() {
    const { ending, position, opening, elo, adapts_from, against, clock, color, fen } = game;
    const turns = position.moves.length - opening.length;
    const takeBack = button("Take back", () => act("takeback"), {
      disabled: turns < (position.turn === color ? 2 : 1),
    });
    const pgn = button("Save PGN", () => savePgn(`plywood-${game.id}`, game.pgn));
    if (!ending) {
      const resign = () => confirm("Resign this game?") && act("resign");
      return [
        takeBack,
        button(game.offers_draw ? "Accept the draw" : "Offer a draw", () => act("draw")),
        button("Resign", resign),
        pgn,
      ];
    }
    const review = async () => {
      await post("reviews", { game: id }, signal);
      location.hash = "#/review?started";
    };
    const other = opening.length || fen !== START ? color : color === "white" ? "black" : "white";
    const again = () =>
      begin({
        elo: adapts_from ?? elo,
        adapts: Boolean(adapts_from),
        against,
        clock,
        fen,
        moves: opening,
        color: other,
      });
    const place = {
      fen,
      moves: position.moves.map((move) => move.uci).join(" "),
      flip: Number(color === "black"),
    };
    const explore = h("a", { class: "button", href: link("explore", place) }, "Explore");
    return [
      button("Review this game", review, { class: "primary", disabled: turns < 2 }),
      button("Rematch", again),
      explore,
      pgn,
      takeBack,
    ];
  }

  /** @param {Sitting} next */
  async function show(next) {
    const isNew = next.revision !== game.revision || !actions.childElementCount;
    if (next.revision < game.revision) return;
    if (next.ending && !game.ending) {
      sound("end");
      desk.board.dropPremove();
    }
    game = next;
    const { seconds, position, color, ending } = game;
    const isTheirs = position.turn !== color;
    own.set(seconds?.[color], Boolean(seconds?.running) && !isTheirs);
    if (!isNew && (thinking || !isTheirs || ending)) return;
    theirs.set(seconds?.[color === "white" ? "black" : "white"], Boolean(seconds?.running) && isTheirs);
    fill(status, statusText(game));
    const focused = [...actions.children].indexOf(document.activeElement ?? actions);
    fill(actions, ...buttons());
    /** @type {HTMLElement | undefined} */ (actions.children[focused])?.focus();
    thinking?.abort();
    thinking = isTheirs && !ending ? new AbortController() : undefined;
    if (thinking)
      post(`${route}/reply`, {}, AbortSignal.any([signal, thinking.signal])).then(answered, failed);
    desk.tree = new Tree(game.fen, position.moves);
    await desk.go(undefined, position);
  }

  /** @param {Sitting} next */
  function answered(next) {
    thinking = undefined;
    return show(next);
  }

  /** @param {unknown} error */
  function failed(error) {
    if (isAbandoned(error)) return;
    thinking = undefined;
    theirs.stop();
    fill(status, h("span", { class: "bad" }, `${sentence(error)} `), button("Try again", refresh));
  }

  const name = h("h1", { class: "grow" }, game.opponent, h("span", { class: "dim" }, ` ${game.elo ?? ""}`));
  const [above, below] = [row(name, theirs.element), row(h("b", { class: "grow" }, "You"), own.element)];
  above.classList.add("above");
  below.classList.add("below");
  fill(
    root,
    h("div", { class: "desk playing" }, desk.element, card("", above, desk.moves, status, actions, below)),
  );
  addEventListener("focus", refresh, { signal });
  await show(game);
}

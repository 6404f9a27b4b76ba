// A board with its moves, and all the ways to go through them: buttons, arrow keys and typing.

import { post } from "./api.js";
import { Board } from "./board.js";
import { button, fill, h, stack } from "./dom.js";
import { drawMoves } from "./moves.js";
import { isMuted, toggleSound } from "./sound.js";
import { Tree } from "./tree.js";

/** @typedef {import("./tree.js").Step} Step */

/**
 * @typedef {object} Options
 * @property {AbortSignal} signal
 * @property {boolean} isFlipped
 * @property {string} empty What the list says while it has no move.
 * @property {(move: LegalMove) => unknown} [onMove] By default, the move is added to the tree.
 * @property {() => boolean} [canMove]
 * @property {() => Color | false} [premover] The side that may move ahead of its turn.
 * @property {(signal: AbortSignal) => unknown} [onLeave] As a step begins, before its position is known.
 * @property {(position: Position, signal: AbortSignal) => unknown} [onStep] The signal ends with the step.
 */

export class Desk {
  tree = new Tree("");
  #step = new AbortController();
  #options;

  /** @param {Options} options */
  constructor(options) {
    this.#options = options;
    const { onMove = (move) => this.go(this.tree.play(move)), isFlipped, premover = () => false } = options;
    this.board = new Board(onMove, isFlipped, premover);
    this.moves = h("div", { class: "moves scroll", role: "group", "aria-label": "Moves" });
    this.spoken = h("p", { class: "unseen", role: "status" });
    /** @type {[key: string, sign: string, name: string, act: () => unknown][]} */
    const actions = [
      ["Home", "«", "Start", () => this.go(this.tree.root)],
      ["ArrowLeft", "‹", "Previous move", () => this.go(this.tree.current.parent ?? this.tree.root)],
      ["ArrowRight", "›", "Next move", () => this.go(this.tree.current.children[0])],
      ["End", "»", "End", () => this.go(this.tree.end())],
      ["f", "⇅", "Flip the board", () => this.board.flip()],
    ];
    const buttons = actions.map(([, sign, name, act]) =>
      button(sign, act, { "aria-label": name, title: name }),
    );
    const switchSound = () => {
      toggleSound();
      sounds.ariaPressed = String(!isMuted());
    };
    const sounds = button("♪", switchSound, {
      "aria-label": "Sounds",
      title: "Sounds",
      "aria-pressed": String(!isMuted()),
    });
    const typed = h("input", {
      placeholder: "Type a move",
      "aria-label": "Type a move",
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
    });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      const word = typed.value.trim();
      typed.value = "";
      return word && this.#type(word);
    };
    this.element = stack(
      this.board.element,
      h("form", { class: "row controls", onsubmit }, ...buttons, sounds, typed),
      this.spoken,
    );
    const onKey = (/** @type {KeyboardEvent} */ event) => {
      const target = /** @type {HTMLElement} */ (event.target);
      const isTyping =
        target.matches("input, select, textarea") &&
        (target !== typed || typed.value !== "" || event.key === "f");
      if (isTyping || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
      const action = actions.find(([key]) => key === event.key);
      if (action) event.preventDefault();
      action?.[3]();
    };
    addEventListener("keydown", onKey, { signal: options.signal });
  }

  /** @param {string} word */
  async #type(word) {
    if (!this.board.legal.length) throw new Error("No move can be made just now");
    const { fen, moves } = this.tree.asked;
    /** @type {Position} */
    const after = await post("position", { fen, moves: [...moves, word] }, this.#step.signal);
    const move = this.board.legal.find((it) => it.fen === after.fen);
    if (!move) throw new Error("Type one move, as in Nf3");
    return this.board.play(move);
  }

  /** @param {Step} [step] @param {Position} [known] Its position, if the caller has it. */
  async go(step = this.tree.current, known) {
    const { signal: visit, canMove, onStep } = this.#options;
    this.#step.abort();
    this.#step = new AbortController();
    const signal = AbortSignal.any([visit, this.#step.signal]);
    this.tree.current = step;
    this.board.freeze();
    const asking = known ?? post("position", this.tree.asked, signal);
    this.#options.onLeave?.(signal);
    this.drawMoves();
    /** @type {Position} */
    const position = await asking;
    this.board.show({ ...position, last: step.uci, legal: (canMove?.() ?? true) ? position.legal : [] });
    fill(
      this.spoken,
      step.san && `${position.turn === "white" ? "Black" : "White"} played ${step.san}. `,
      position.ending,
    );
    onStep?.(position, signal);
    this.board.playPremove();
  }

  drawMoves() {
    drawMoves(this.moves, this.tree, (to) => this.go(to), this.#options.empty);
  }

  /** Goes on from the current step. @param {string[]} words */
  async play(...words) {
    const { fen, moves } = this.tree.asked;
    this.board.freeze();
    /** @type {Position} */
    const position = await post("position", { fen, moves: [...moves, ...words] }, this.#options.signal);
    position.moves.slice(moves.length).forEach((move) => this.tree.play(move));
    await this.go(undefined, position);
  }

  /** Shows a line from a position, at its start. @param {string} fen @param {string[][]} lines In UCI. The first is the main one. */
  async open(fen, ...lines) {
    /** @type {Position[]} */
    const ends = await Promise.all(
      lines.map((moves) => post("position", { fen, moves }, this.#options.signal)),
    );
    this.tree = new Tree(fen);
    for (const { moves } of ends) {
      this.tree.current = this.tree.root;
      moves.forEach((move) => this.tree.play(move));
    }
    await this.go(this.tree.root);
  }
}

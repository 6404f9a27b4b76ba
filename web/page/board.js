// The board: it shows a position, and takes a move by dragging, clicking or keys. The server knows the rules.

import { arrowShape } from "./arrows.js";
import { fill, h, svg } from "./dom.js";
import { couldReach, meant } from "./gestures.js";
import { askPromotion, PIECES } from "./promotion.js";
import { sound } from "./sound.js";

const EIGHT = [0, 1, 2, 3, 4, 5, 6, 7];
/** @type {Record<string, number[]>} */
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Each occupied square's letter. @param {string} fen */
function placement(fen) {
  const letters = fen
    .split(" ")[0]
    .replace(/\d/g, (count) => " ".repeat(Number(count)))
    .replaceAll("/", "");
  /** @type {[string, string][]} */
  const all = [...letters].map((letter, index) => ["abcdefgh"[index % 8] + (8 - (index >> 3)), letter]);
  return new Map(all.filter(([, letter]) => letter !== " "));
}

export class Board {
  /** @type {{fen: string, check?: string | null, last?: string, legal?: LegalMove[]}} */
  #shown = { fen: "" };
  /** @type {import("./arrows.js").Arrow[]} */
  #arrows = [];
  /** @type {Map<string, HTMLImageElement>} */
  #pieces = new Map();
  #cells = EIGHT.map(() => EIGHT.map(() => h("div", { role: "gridcell", tabindex: "-1" })));
  #overlay = svg("svg", { class: "arrows", viewBox: "0 0 8 8", "aria-hidden": true });
  /** The user's own arrows and circles, each as its two squares. @type {Set<string>} */
  #drawn = new Set();
  #selected = "";
  /** The two squares of the move to make as soon as it is legal. */
  #premove = "";
  #isFlipped;
  #onMove;
  #premover;

  /** @param {(move: LegalMove) => unknown} onMove @param {boolean} isFlipped @param {() => Color | false} premover The side that may move ahead of its turn. */
  constructor(onMove, isFlipped, premover) {
    this.#onMove = onMove;
    this.#premover = premover;
    this.#isFlipped = isFlipped;
    const rows = this.#cells.map((cells) => h("div", { role: "row" }, ...cells));
    const onkeydown = (/** @type {KeyboardEvent} */ event) => this.#key(event);
    const grid = h(
      "div",
      { class: "squares", role: "grid", "aria-label": "Board. Arrow keys and Enter make a move.", onkeydown },
      ...rows,
    );
    this.element = h(
      "div",
      {
        class: "board",
        onpointerdown: (event) => (event.button === 2 ? this.#mark(event) : this.#press(event)),
        oncontextmenu: (event) => event.preventDefault(),
      },
      grid,
      this.#overlay,
    );
    this.#cells[6][4].tabIndex = 0;
  }

  get isFlipped() {
    return this.#isFlipped;
  }

  get legal() {
    return this.#shown.legal ?? [];
  }

  /** Without `legal`, nothing can be moved. @param {{fen: string, check?: string | null, last?: string, legal?: LegalMove[]}} shown */
  show(shown) {
    if (shown.fen !== this.#shown.fen) {
      const [wanted, held] = [placement(shown.fen), this.#letter(this.#selected)];
      if (shown.last && this.#shown.fen) sound(wanted.size < this.#pieces.size ? "capture" : "move");
      // A piece that was picked up while the opponent thought stays in hand, unless it has been taken.
      if (!this.#premover() || wanted.get(this.#selected) !== held) this.#selected = "";
      this.#arrows = [];
      this.#drawn.clear();
      this.#placePieces(wanted);
    }
    this.#shown = shown;
    this.#draw();
  }

  /** @param {import("./arrows.js").Arrow[]} arrows */
  point(arrows) {
    this.#arrows = arrows;
    const drawn = [...this.#drawn].map((uci) => /** @type {const} */ ({ uci, kind: "drawn" }));
    fill(
      this.#overlay,
      ...[...arrows, ...drawn].map((it) => arrowShape(it, (square) => this.#place(square))),
    );
  }

  /** Once there are legal moves, the premove is made or dropped. A pawn becomes a queen. */
  playPremove() {
    if (!this.#premove || !this.legal.length) return;
    const move = meant(this.legal, this.#premove).find(({ uci }) => ["", "q"].includes(uci.slice(4)));
    this.dropPremove();
    return move && this.play(move);
  }

  dropPremove() {
    this.#premove = "";
    this.#draw();
  }

  /** Nothing can be moved until the next position is shown. */
  freeze() {
    this.#shown = { ...this.#shown, legal: [] };
  }

  flip(isFlipped = !this.#isFlipped) {
    this.#isFlipped = isFlipped;
    this.#draw();
  }

  /** @param {LegalMove} move */
  play(move) {
    this.show({ fen: move.fen, check: move.check, last: move.uci });
    return this.#onMove(move);
  }

  /** @param {string} square */
  #letter(square) {
    return this.#pieces.get(square)?.dataset.piece;
  }

  /** The pointer's place in squares from the corner. @param {PointerEvent} event */
  #spot({ clientX, clientY }) {
    const { left, top, width } = this.element.getBoundingClientRect();
    return [clientX - left, clientY - top].map((it) => (8 * it) / width);
  }

  /** Empty off the board. @param {PointerEvent} event */
  #under(event) {
    const place = this.#spot(event).map(Math.floor);
    return place.every((it) => EIGHT.includes(it)) ? this.#square(place) : "";
  }

  /** Its column and row on the screen. @param {string} square */
  #place(square) {
    const seen = ["abcdefgh".indexOf(square[0]), 8 - Number(square[1])];
    return this.#isFlipped ? seen.map((it) => 7 - it) : seen;
  }

  /** @param {number[]} place */
  #square([column, row]) {
    return this.#isFlipped ? `${"hgfedcba"[column]}${row + 1}` : `${"abcdefgh"[column]}${8 - row}`;
  }

  /** A piece that has left one square and come to another slides there. @param {Map<string, string>} wanted */
  #placePieces(wanted) {
    const gone = [...this.#pieces].filter(([square, piece]) => wanted.get(square) !== piece.dataset.piece);
    gone.forEach(([square]) => this.#pieces.delete(square));
    for (const [square, letter] of wanted) {
      if (this.#pieces.has(square)) continue;
      const index = gone.findIndex(([, piece]) => piece.dataset.piece === letter);
      const piece =
        index < 0
          ? h("img", { class: "piece", src: `/pieces/${letter}.svg`, alt: "", "data-piece": letter })
          : gone.splice(index, 1)[0][1];
      if (index < 0) this.#overlay.before(piece);
      this.#pieces.set(square, piece);
    }
    gone.forEach(([, piece]) => piece.remove());
  }

  #draw() {
    const { check, last = "" } = this.#shown;
    this.#cells.flat().forEach((cell, index) => {
      const [column, row] = [index % 8, index >> 3];
      const square = this.#square([column, row]);
      const letter = this.#letter(square);
      const states = {
        dark: (column + row) % 2 === 1,
        last: [last.slice(0, 2), last.slice(2, 4)].includes(square),
        check: square === check,
        selected: square === this.#selected,
        target: this.#isTarget(square),
        premove: [this.#premove.slice(0, 2), this.#premove.slice(2)].includes(square),
        occupied: Boolean(letter),
      };
      cell.className = [
        "square",
        ...Object.entries(states).flatMap(([name, holds]) => (holds ? [name] : [])),
      ].join(" ");
      Object.assign(cell.dataset, {
        square,
        file: row === 7 ? square[0] : "",
        rank: column === 0 ? square[1] : "",
      });
      const piece = letter && `${letter < "a" ? "white" : "black"} ${PIECES[letter.toLowerCase()]}`;
      cell.ariaLabel = [
        square,
        piece,
        states.check && "in check",
        states.target && (this.legal.length ? "legal move" : "possible premove"),
        states.premove && "premove",
      ]
        .filter(Boolean)
        .join(", ");
      cell.ariaSelected = String(states.selected);
    });
    for (const [square, piece] of this.#pieces) {
      if (!piece.classList.contains("dragged"))
        piece.style.translate = this.#place(square)
          .map((it) => `${100 * it}%`)
          .join(" ");
    }
    this.point(this.#arrows);
  }

  /** Whether the selected piece can go there, now or by a premove. @param {string} to */
  #isTarget(to) {
    const letter = this.#letter(this.#selected);
    if (!letter || !to) return false;
    if (this.legal.length) return meant(this.legal, this.#selected + to).length > 0;
    return Boolean(this.#premover()) && couldReach(letter, this.#selected, to);
  }

  /** @param {string} square */
  #canPickUp(square) {
    const letter = this.#letter(square);
    if (!letter) return false;
    if (this.legal.length) return this.legal.some((move) => move.uci.startsWith(square));
    return this.#premover() === (letter < "a" ? "white" : "black");
  }

  /** Moves there, or selects it. @param {string} square */
  async #choose(square) {
    const squares = this.#isTarget(square) ? this.#selected + square : "";
    const moves = squares ? meant(this.legal, squares) : [];
    this.#premove = moves.length ? "" : squares;
    this.#selected = !squares && this.#canPickUp(square) ? square : "";
    if (moves.length === 1) return this.play(moves[0]);
    this.#draw();
    if (moves.length === 0) return;
    const letter = await askPromotion(this.element, square[1] === "8");
    const chosen = moves.find(
      (move) => letter && move.uci.endsWith(letter) && this.legal.some((it) => it.fen === move.fen),
    );
    if (chosen) return this.play(chosen);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    // The arrow keys stay with the moves, unless the board was reached by keyboard.
    event.preventDefault();
    /** @type {HTMLElement | null} */ (document.querySelector("select:focus, textarea:focus"))?.blur();
    this.#drawn.clear();
    const square = this.#under(event);
    const wasSelected = this.#selected === square;
    this.#choose(square);
    const piece = this.#selected === square && this.#pieces.get(square);
    if (!piece) return;
    const dragging = new AbortController();
    const drag = (/** @type {PointerEvent} */ moved) => {
      piece.classList.add("dragged");
      piece.style.translate = this.#spot(moved)
        .map((it) => `${100 * (Math.min(8, Math.max(0, it)) - 0.5)}%`)
        .join(" ");
    };
    const release = (/** @type {PointerEvent} */ ended) => {
      dragging.abort();
      piece.classList.remove("dragged");
      const to = this.#under(ended);
      if (ended.type === "pointerup" && this.#isTarget(to)) return this.#choose(to);
      if (to !== square || wasSelected) this.#selected = "";
      return this.#draw();
    };
    addEventListener("pointermove", drag, { signal: dragging.signal });
    addEventListener("pointerup", release, { signal: dragging.signal });
    addEventListener("pointercancel", release, { signal: dragging.signal });
  }

  /** The right button draws, or rubs out what is there. With a premove, it only drops that. @param {PointerEvent} event */
  #mark(event) {
    if (this.#premove) return this.dropPremove();
    const from = this.#under(event);
    const release = (/** @type {PointerEvent} */ ended) => {
      const squares = from + this.#under(ended);
      if (squares.length === 4 && !this.#drawn.delete(squares)) this.#drawn.add(squares);
      this.point(this.#arrows);
    };
    addEventListener("pointerup", release, { once: true });
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const cell = /** @type {HTMLElement} */ (event.target);
    const square = cell.dataset.square ?? "";
    if (Object.hasOwn(STEPS, event.key)) {
      const [column, row] = this.#place(square).map((it, axis) =>
        Math.min(7, Math.max(0, it + STEPS[event.key][axis])),
      );
      cell.tabIndex = -1;
      this.#cells[row][column].tabIndex = 0;
      this.#cells[row][column].focus();
    } else if (event.key === "Enter" || event.key === " ") this.#choose(square);
    else if (event.key === "Escape") this.#choose("");
    else return;
    event.preventDefault();
  }
}

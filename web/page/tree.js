// A game with its variations, and the place in it.

/** @typedef {Move & {parent: Step | null, children: Step[], sign?: string, preface?: string, comment?: string}} Step */

export const START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/** What a program has put in a comment, such as a clock. */
const COMMAND = /\[%[^\]]*\]/g;

/** @param {string} fen */
export const isBlacks = (fen) => fen.split(" ")[1] === "b";

/** The part of a comment that is for people. @param {string} [comment] */
export const prose = (comment = "") => comment.replace(COMMAND, "").trim();

/** @param {Step} step @param {string} text It takes the place of that part. */
export function annotate(step, text) {
  step.comment = [text.trim(), ...(step.comment?.match(COMMAND) ?? [])].filter(Boolean).join(" ");
}

/** @param {string} [text] */
const braced = (text) =>
  text ? [`{${text.replaceAll("{", "(").replaceAll("}", ")").replace(/\s+/g, " ")}}`] : [];

/** @param {Step[]} choices The first is the line's own. @returns {string} */
function movetext(choices) {
  const words = [];
  for (; choices.length; choices = choices[0].children) {
    const [{ preface, san, sign = "", comment }, ...others] = choices;
    words.push(
      ...braced(preface),
      san + sign,
      ...braced(comment),
      ...others.map((it) => `(${movetext([it])})`),
    );
  }
  return words.join(" ");
}

export class Tree {
  /** @param {string} fen The start. @param {Move[]} moves */
  constructor(fen, moves = []) {
    this.fen = fen;
    /** @type {Step} */
    this.root = { uci: "", san: "", parent: null, children: [] };
    this.current = this.root;
    moves.forEach((move) => this.play(move));
  }

  /** @param {Imported} imported */
  static of({ fen, comment, moves }) {
    const tree = new Tree(fen);
    tree.root.comment = comment;
    /** @type {Step[]} */
    const steps = [];
    for (const move of moves) {
      tree.current = move.parent === null ? tree.root : steps[move.parent];
      steps.push(
        Object.assign(tree.play(move), { sign: move.sign, preface: move.preface, comment: move.comment }),
      );
    }
    tree.current = tree.end(tree.root);
    return tree;
  }

  /** All the moves and comments, without numbers. */
  get movetext() {
    return [...braced(this.root.comment), movetext(this.root.children)].join(" ").trim();
  }

  /** As the routes take a whole tree. @param {string} fen @param {string} movetext */
  static pgn = (fen, movetext) => `[FEN "${fen}"]\n\n${movetext} *`;

  /** The step at the end of these moves, or as near as the tree goes. @param {string[]} moves */
  find(moves) {
    return moves.reduce((step, uci) => step.children.find((it) => it.uci === uci) ?? step, this.root);
  }

  /** A new move starts a variation. @param {Move} move */
  play({ uci, san }) {
    const parent = this.current;
    if (!parent.children.some((child) => child.uci === uci))
      parent.children.push({ uci, san, parent, children: [] });
    this.current = parent.children.find((child) => child.uci === uci) ?? parent;
    return this.current;
  }

  /** Takes the current move away, with all that follows it. What it returns puts them back. @param {Step} parent That move's. */
  cut(parent) {
    const step = this.current;
    const place = parent.children.indexOf(step);
    parent.children.splice(place, 1);
    this.current = parent;
    return () => {
      // The same move may have been played again meanwhile, with other moves after it.
      const again = parent.children.findIndex((child) => child.uci === step.uci);
      const [twin] = again < 0 ? [] : parent.children.splice(again, 1);
      parent.children.splice(place, 0, step);
      if (twin) this.#graft(twin, step);
      this.current = step;
    };
  }

  /** Plays all that follows one step after another. @param {Step} from @param {Step} onto */
  #graft(from, onto) {
    onto.comment = [onto.comment, from.comment].filter(Boolean).join(" ");
    for (const child of from.children) {
      this.current = onto;
      this.#graft(child, this.play(child));
    }
  }

  end(from = this.current) {
    while (from.children.length) from = from.children[0];
    return from;
  }

  /** The moves that lead to a step. */
  path(to = this.current) {
    const steps = [];
    for (let step = to; step.parent; step = step.parent) steps.push(step);
    return steps.reverse();
  }

  /** The current position, as the routes take one. */
  get asked() {
    return { fen: this.fen, moves: this.path().map((step) => step.uci) };
  }
}

// A game with its variations, and the place in it.

/** @typedef {Move & {parent: Step | null, children: Step[], sign?: string}} Step */

export const START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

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
  static of({ fen, moves }) {
    const tree = new Tree(fen);
    /** @type {Step[]} */
    const steps = [];
    for (const move of moves) {
      tree.current = move.parent === null ? tree.root : steps[move.parent];
      steps.push(tree.play(move));
    }
    tree.current = tree.end(tree.root);
    return tree;
  }

  /** @returns {Imported} */
  toJSON() {
    const steps = [...this.root.children];
    for (const step of steps) steps.push(...step.children);
    const indices = new Map(steps.map((step, index) => [step, index]));
    return {
      fen: this.fen,
      moves: steps.map(({ uci, san, parent }) => ({
        uci,
        san,
        parent: (parent && indices.get(parent)) ?? null,
      })),
    };
  }

  /** A new move starts a variation. @param {Move} move */
  play({ uci, san }) {
    const parent = this.current;
    if (!parent.children.some((child) => child.uci === uci))
      parent.children.push({ uci, san, parent, children: [] });
    this.current = parent.children.find((child) => child.uci === uci) ?? parent;
    return this.current;
  }

  /** Takes the current move away, with all that follows it. What it returns puts them back. */
  cut() {
    const [step, parent] = [this.current, this.current.parent];
    if (!parent) return undefined;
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

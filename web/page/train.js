// The queue of drills and puzzles.

import { post } from "./api.js";
import { Desk } from "./controls.js";
import {
  button,
  capital,
  card,
  counted,
  exportButton,
  fill,
  h,
  hint,
  link,
  linkButton,
  percent,
  row,
  stack,
} from "./dom.js";
import { showDue } from "./due.js";
import { jobs } from "./job.js";
import { consequence, motifName } from "./mistakes.js";
import { RATINGS } from "./setup.js";
import { isBlacks, START, Tree } from "./tree.js";

const [HOUR, DAY] = [3600, 86400];

/** @param {number} seconds */
function later(seconds) {
  if (seconds < HOUR) return "soon";
  return `in ${seconds < DAY / 2 ? counted(Math.round(seconds / HOUR), "hour") : counted(Math.ceil(seconds / DAY), "day")}`;
}

/** @param {Card} card */
const solver = ({ fen, moves }) => (isBlacks(fen) === (moves.length % 2 === 0) ? "black" : "white");

/** What is said of a card once it is answered. @param {Verdict} verdict */
function lesson(verdict) {
  const { good, was_due, due_in, found } = verdict;
  const words =
    verdict.kind === "drill"
      ? [
          `In the game, ${verdict.mistake.played_san} ${consequence(verdict.mistake)}`,
          `A good line is ${verdict.mistake.line_san}.`,
        ]
      : [verdict.explanation];
  const what = verdict.kind === "drill" ? "a good move" : "the first move";
  return [
    ...words.map((text) => h("p", {}, text)),
    h("p", {}, `${percent(found.share)} of players of ${found.elo} find ${what}.`),
    hint(
      good && !was_due
        ? `That was practice: it is still due ${later(due_in)}.`
        : `It comes again ${later(due_in)}.`,
    ),
  ];
}

/** @param {Queue} queue */
function nothingDue({ cards, next_in }) {
  if (!cards) return "Review your games for drills, or find puzzles in them.";
  return next_in === null ? "More new cards come tomorrow." : `The next card is due ${later(next_in)}.`;
}

/** @param {Visit} visit */
export async function train({ root, query, signal }) {
  const wish = { motif: query.get("motif"), review: query.get("review") };
  const [title, left, words, actions, supply] = [
    h("h1"),
    hint(),
    h("div", { class: "stack", role: "status" }),
    row(),
    row(),
  ];
  /** The card that waits for a move, and the solver's so far. @type {{card: Card, answers: string[]} | undefined} */
  let asked;
  let [isEarly, isIdle] = [false, false];
  const found = h("p", { role: "status" });
  const { progress, start } = jobs(signal, {
    puzzles: (made) => {
      fill(found, `Found ${counted(Number(made), "puzzle")} of several moves.`);
      return isIdle ? next() : count();
    },
  });
  /** @type {Desk} */
  const desk = new Desk({
    signal,
    isFlipped: false,
    empty: "",
    canMove: () => !asked || !desk.tree.current.children.length,
    onMove: (move) => (asked ? answer(asked, move) : desk.go(desk.tree.play(move))),
  });

  async function count() {
    /** @type {Queue} */
    const queue = await post("train", { ...wish, early: isEarly }, signal);
    showDue();
    fill(
      left,
      `${queue.due} to go, of ${counted(queue.cards, "card")}. Your puzzle rating is ${queue.puzzle_rating}.`,
    );
    fill(
      supply,
      queue.unsearched_games > 0 && button("Find puzzles in my games", () => start("puzzles", {})),
      linkButton("Review games", "#/review"),
      queue.cards > 0 && exportButton("Export PGN", "train/export"),
    );
    return queue;
  }

  async function next() {
    const queue = await count();
    const { card } = queue;
    isIdle = !card;
    if (!card) {
      const practise = () => {
        isEarly = true;
        return next();
      };
      fill(title, queue.cards ? "Done for now" : "Nothing to train yet");
      fill(words, hint(nothingDue(queue)));
      fill(actions, queue.cards > 0 && button("Practise anyway", practise));
      return desk.tree.fen || desk.open(START);
    }
    desk.board.flip(solver(card) === "black");
    asked = { card, answers: [] };
    desk.tree = new Tree(card.fen);
    await desk.play(...card.moves);
    fill(title, `${capital(solver(card))} to move`);
    fill(
      words,
      h(
        "p",
        {},
        card.kind === "drill"
          ? "A mistake was made here. Find a good move."
          : `A puzzle of several moves, rated ${card.difficulty}.`,
      ),
    );
    fill(
      actions,
      button("Show the answer", () => asked && answer(asked)),
    );
    if (document.activeElement === document.body)
      desk.element.querySelector("button")?.focus({ preventScroll: true });
  }

  /** @param {NonNullable<typeof asked>} question @param {LegalMove} [move] None for giving up. */
  async function answer(question, move) {
    const { card, answers } = question;
    const moves = move ? [...answers, move.uci] : [];
    desk.board.freeze();
    /** @type {Verdict | {reply: string}} */
    const verdict = await post(`train/${card.id}`, { moves }, signal).catch(async (error) => {
      await desk.go();
      throw error;
    });
    if (move) desk.tree.play(move);
    if ("reply" in verdict) {
      question.answers = moves;
      fill(words, h("p", { class: "good" }, `${move?.san} is right. Go on.`));
      return desk.play(verdict.reply);
    }
    asked = undefined;
    await Promise.all([conclude(card, verdict, move), count()]);
  }

  /** @param {Card} card @param {Verdict} verdict @param {LegalMove} [move] The solver's last. */
  async function conclude(card, verdict, move) {
    const { good } = verdict;
    const tried = desk.tree.asked.moves;
    const lines =
      verdict.kind === "drill"
        ? [verdict.mistake.line, [verdict.mistake.played, ...verdict.mistake.punishment]]
        : [verdict.moves];
    /** @type {Exploration | false | undefined} */
    const explored =
      move && !good && (await post("explore", { fen: card.fen, moves: tried.slice(0, -1) }, signal));
    const refutation = (explored && explored.moves.find((it) => it.uci === move?.uci)?.best_reply) || "";
    await desk.open(card.fen, ...lines, refutation ? [...tried, refutation] : tried);
    await desk.go(desk.tree.find(move ? tried : lines[0].slice(0, tried.length + 1)));
    fill(title, good ? "Solved" : move ? "Not that one" : "The answer");
    const said = good ? "works." : `falls short${refutation && `: ${refutation} answers it`}.`;
    fill(words, move && h("p", { class: good ? "good" : "bad" }, `${move.san} ${said}`), ...lesson(verdict));
    const elo = RATINGS.findLast((it) => it - 50 <= verdict.found.elo) ?? RATINGS[0];
    const onward = button("Next", next, { class: "primary" });
    fill(
      actions,
      onward,
      linkButton(
        "Play it out",
        link("play", { fen: card.fen, moves: card.moves.join(" "), color: solver(card), elo }),
      ),
    );
    onward.focus({ preventScroll: true });
  }

  const part =
    (wish.motif || wish.review) &&
    hint(
      wish.motif ? `Only ${motifName(wish.motif)}. ` : "Only one review's drills. ",
      h("a", { href: "#/train" }, "Train all"),
    );
  const side = stack(
    card("", title, words, desk.moves, actions),
    card("The queue", part, left, supply, progress, found),
  );
  fill(root, h("div", { class: "desk training" }, desk.element, side));
  await next();
}

// The user's games: bringing them in, and finding one.

import { filters } from "./among.js";
import { get, post, remove } from "./api.js";
import {
  button,
  capital,
  card,
  counted,
  exportButton,
  fill,
  h,
  hint,
  kept,
  link,
  linkButton,
  list,
  open,
  replaceAddress,
  row,
  stack,
} from "./dom.js";
import { showDue } from "./due.js";
import { jobs } from "./job.js";
import { lichessForm, namesOrSides, uploader, whose } from "./upload.js";

/** An import by colour can make an account of every player in a file. */
const FIRST_ACCOUNTS = 20;

/** As in 3+2. @param {CollectedGame} game */
function pace({ speed, time_control }) {
  const [base, increment = 0] = (time_control ?? "").split("+").map(Number);
  return speed === "daily"
    ? time_control !== "-" && "daily"
    : speed && `${Number((base / 60).toFixed(2))}+${increment}`;
}

/** @param {CollectedGame} game */
function item(game) {
  const { id, opponent, opponent_rating, color, opening, result, date, plies } = game;
  const name = opponent || "Unknown";
  const facts = [
    date.replaceAll(/\.?\?+/g, ""),
    capital(color),
    pace(game),
    counted(Math.ceil(plies / 2), "move"),
  ];
  const review = async () => {
    await post("reviews", { collected: id });
    open("#/review?started");
  };
  return kept(
    game,
    `the game against ${name}`,
    () => remove(`collection/${id}`),
    () => [
      h(
        "span",
        { class: `result ${{ won: "good", lost: "bad", drawn: "" }[result ?? "drawn"]}` },
        capital(result ?? "open"),
      ),
      h(
        "a",
        { class: "grow game", href: link("explore", { game: id, flip: Number(color === "black") }) },
        h("span", {}, h("b", {}, name), ` ${opponent_rating ?? ""}`),
        opening && h("span", {}, opening),
        h("span", { class: "dim" }, facts.filter(Boolean).join(" · ")),
      ),
      button("Review", review, { "aria-label": `Review the game against ${name}` }),
    ],
  );
}

/** @param {Visit} visit */
function finder({ query, signal }) {
  const { fields, among } = filters(query);
  const [found, count, review] = [
    h("div"),
    h("span", { class: "grow", role: "status" }),
    linkButton("Review these", "#/review"),
  ];
  const more = button("Show more", () => search(shown));
  /** @type {HTMLElement[]} */
  let shown = [];
  let asking = new AbortController();
  /** @param {HTMLElement[]} before The rows that stay. */
  async function search(before = []) {
    asking.abort();
    asking = new AbortController();
    replaceAddress(link("games", among()));
    /** @type {{total: number, games: CollectedGame[]}} */
    const { total, games } = await post(
      "collection/search",
      { among: among(), skip: before.length },
      AbortSignal.any([signal, asking.signal]),
    );
    shown = [...before, ...games.map(item)];
    fill(count, counted(total, "game"));
    fill(
      found,
      list(
        shown,
        Object.keys(among()).length
          ? "No game is such. Search for less."
          : "None yet. Bring yours in, or finish one under Play.",
      ),
    );
    [more.hidden, review.hidden, review.href] = [shown.length >= total, !total, link("review", among())];
  }
  const element = card(
    "",
    h("h1", {}, "Your games"),
    h("div", { class: "stack", oninput: () => search() }, ...fields),
    row(count, review),
    found,
    more,
  );
  return { element, search };
}

/** @param {Visit} visit */
export async function games(visit) {
  const { root, signal } = visit;
  /** @type {Overview} */
  let overview;
  const [accounts, added, { element, search }] = [
    stack(),
    h("p", { role: "status", class: "good" }),
    finder(visit),
  ];
  const { progress, start, earlier } = jobs(signal, {
    import: (count) => {
      fill(
        added,
        Number(count) ? `Added ${counted(Number(count), "game")}.` : "No game of yours in it is new.",
      );
      showDue();
    },
  });
  /** One that is cut short has added games too. @param {object} body @param {() => unknown} [again] */
  async function bring(body, again) {
    fill(added);
    await start("collection", body, again);
    await refresh();
  }
  const account = (/** @type {Name} */ { name, games, is_on_lichess }) =>
    kept(
      { id: name },
      `the ${counted(games, "game")} of ${name || "no name"}`,
      () => post("collection/forget", { account: name }),
      () => [
        h(
          "span",
          { class: "grow" },
          h("b", {}, name || "No name"),
          h("span", { class: "dim" }, ` ${counted(games, "game")}`),
        ),
        is_on_lichess && button("Fetch new games", () => bring({ lichess: name })),
      ],
    );
  /** @param {number} most */
  function showAccounts(most) {
    fill(
      accounts,
      list(overview.accounts.slice(0, most).map(account), "None yet."),
      overview.accounts.length > most && button("Show more accounts", () => showAccounts(2 * most)),
      overview.games > 0 && row(exportButton("Export all as PGN", "collection/export")),
    );
  }
  async function refresh() {
    overview = await get("collection", signal);
    // Not awaited, since a later search may take its place.
    search();
    showAccounts(FIRST_ACCOUNTS);
    return overview;
  }
  const isMine = (/** @type {string} */ name) =>
    overview.accounts.some((it) => it.name.toLowerCase() === name.toLowerCase());
  const file = uploader({
    action: "This is me",
    question: "Which player are you?",
    choices: (upload) => namesOrSides(upload).toSorted(([a], [b]) => Number(isMine(b)) - Number(isMine(a))),
    isObvious: ({ players }) => players.some((it) => it.games === players[0].games && isMine(it.name)),
    start: (upload, choice, again) => bring(whose(upload, choice), again),
  });
  const adding = stack(
    card(
      "Bring your games in",
      hint("Do it again whenever you like: only what is new is added."),
      file,
      lichessForm("Your name on Lichess", (lichess) => bring({ lichess })),
      progress,
      added,
    ),
    card("Your accounts", accounts),
  );
  earlier.then(async (hasEnded) => hasEnded && (await refresh()));
  const isEmpty = (await refresh()).games === 0;
  fill(root, h("div", { class: "columns" }, ...(isEmpty ? [adding, element] : [element, adding])));
}

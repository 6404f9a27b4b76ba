// People who are learned from their games, and preparing against them.

import { get, remove } from "./api.js";
import {
  button,
  card,
  counted,
  day,
  savePgn,
  fill,
  form,
  h,
  hint,
  kept,
  link,
  linkButton,
  list,
  named,
  open,
  select,
  stack,
} from "./dom.js";
import { jobs } from "./job.js";
import { lichessForm, names, uploader } from "./upload.js";

/** For a fit. */
const FEWEST_GAMES = 5;

/** @param {Opponent} person @param {GameRow[]} games */
const personItem = (person, games) =>
  kept(
    person,
    person.name ?? "this opponent",
    () => remove(`opponents/${person.id}`),
    () => [
      h(
        "span",
        { class: "grow" },
        h("b", {}, person.name),
        h("span", { class: "dim" }, ` ${person.rating ?? "unrated"}, from ${counted(person.games, "game")}`),
      ),
      linkButton("Play", link("play", { against: person.id }), { "aria-label": `Play ${person.name}` }),
      button("PGN", async () => savePgn(person.name, (await get(`opponents/${person.id}/games`)).pgn), {
        "aria-label": `PGN of the games of ${person.name}`,
      }),
    ],
    games.some((game) => game.against === person.id && !game.ending)
      ? "Your unfinished games with them will go on against a player of their rating."
      : "",
  );

/** @param {PreparationRow} it */
const preparationItem = (it) =>
  kept(
    it,
    "this preparation",
    () => remove(`preparations/${it.id}`),
    () => [
      h(
        "a",
        { class: "grow", href: `#/prepare/${it.id}` },
        `${it.player} with ${it.color}`,
        it.repertoire && `, against ${it.repertoire}`,
      ),
      h("span", { class: "dim" }, day(it.made)),
    ],
  );

/** @param {Opponent[]} people @param {Overview} overview @param {ReturnType<typeof jobs>["start"]} start */
function learning(people, { accounts, opponents }, start) {
  /** @param {string} name @param {object} body @param {() => unknown} [again] */
  async function learn(name, body, again) {
    const known = people.find((it) => it.name?.toLowerCase() === name.toLowerCase());
    if (!known || confirm(`Replace ${known.name}, who was learned from ${counted(known.games, "game")}?`))
      await start("opponents", body, again);
  }
  const met = names({
    players: [...opponents, ...accounts].filter((it) => it.name && it.games >= FEWEST_GAMES),
  });
  const someone = h("input", { list: "met", required: true, value: met[0]?.[0] });
  return card(
    "Learn a person",
    hint("plywood learns someone's openings and habits from their games. A few hundred are enough."),
    uploader({
      action: "Learn their play",
      choices: names,
      start: ({ id }, player, again) => learn(player, { upload: id, player }, again),
    }),
    lichessForm("Their name on Lichess", (lichess) => learn(lichess, { lichess })),
    h("datalist", { id: "met" }, ...met.map(([name, text]) => new Option(text, name))),
    accounts.length > 0 &&
      form(
        () => learn(someone.value.trim(), { player: someone.value.trim() }),
        h("label", {}, "Someone in your games", someone),
        h("button", {}, "Learn"),
      ),
  );
}

/** @param {Visit} visit */
export async function prepare({ root, query, signal }) {
  const routes = ["opponents", "games", "collection", "studies", "preparations"];
  const [people, games, overview, studies, earlier] =
    /** @type {[Opponent[], GameRow[], Overview, Study[], PreparationRow[]]} */ (
      await Promise.all(routes.map((it) => get(it, signal)))
    );
  const { progress, start } = jobs(signal, {
    fit: (against) => open(link("prepare", { against })),
    scout: (id) => open(`#/prepare/${id}`),
  });
  const against = select(named(people), query.get("against"));
  const color = select([
    ["white", "White"],
    ["black", "Black"],
  ]);
  const study = select([["", "None"], ...named(studies)]);
  const scout = () =>
    start("preparations", { against: against.value, color: color.value, study: study.value || undefined });
  const fields = [
    h("label", {}, "Opponent", against),
    h("label", {}, "Their colour", color),
    h("label", {}, "Your repertoire", study),
  ];
  const scouting = card(
    "",
    h("h1", {}, "Prepare against a person"),
    ...(against.length
      ? [
          form(scout, ...fields, h("button", { class: "primary" }, "Prepare")),
          hint(
            "A repertoire is a study that you have saved under ",
            h("a", { href: "#/explore" }, "Explore"),
            ".",
          ),
        ]
      : [hint("First let plywood learn them from their games.")]),
    progress,
  );
  const known = stack(
    card("Your preparations", list(earlier.map(preparationItem), "None yet.")),
    card(
      "Your people",
      list(
        people.map((person) => personItem(person, games)),
        "Nobody yet.",
      ),
    ),
  );
  fill(root, h("div", { class: "columns" }, stack(scouting, learning(people, overview, start)), known));
}

// Taking a file of games, and asking whose they are.

import { post, Refused, sentence } from "./api.js";
import { counted, fill, form, h, hint, select, stack } from "./dom.js";

const MOST_BYTES = 100e6;
/** More than these are found by typing. */
const MOST_OFFERED = 20;

/** @param {[string, string][]} choices @param {string} question */
function chooser(choices, question) {
  const player = select(choices.slice(0, MOST_OFFERED));
  player.required = true;
  const search = h("input", { type: "search" });
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    const exact = choices.filter(([name]) => name.toLowerCase() === wanted);
    const others = choices.filter(
      ([name]) => name.toLowerCase() !== wanted && name.toLowerCase().includes(wanted),
    );
    fill(
      player,
      ...[...exact, ...others].slice(0, MOST_OFFERED).map(([name, text]) => new Option(text, name)),
    );
  });
  const finder =
    choices.length > MOST_OFFERED && h("label", {}, `Find one of ${counted(choices.length, "name")}`, search);
  return { player, fields: [finder, h("label", {}, question, player)] };
}

/**
 * @param {object} options
 * @param {string} options.action The button's text.
 * @param {string} [options.question]
 * @param {(upload: Upload) => [string, string][]} options.choices Each value and its text.
 * @param {(upload: Upload) => boolean} [options.isObvious] Whether to take the first without asking.
 * @param {(upload: Upload, choice: string, again: () => unknown) => Promise<unknown>} options.start
 */
export function uploader({ action, question = "Player", choices, isObvious, start }) {
  const outcome = h("div", { role: "status" });
  /** @param {File | undefined} file */
  async function take(file) {
    if (!file) return;
    fill(outcome, hint(`Reading ${file.name}…`));
    try {
      if (file.size > MOST_BYTES) throw new Error("the limit is 100 MB");
      /** @type {Upload} */
      let upload = await post("uploads", file);
      const { player, fields } = chooser(choices(upload), question);
      if (!player.length) throw new Error("no game names its players");
      const skipped = Object.values(upload.skipped).reduce((sum, count) => sum + count, 0);
      /** @returns {Promise<unknown>} */
      const begin = () =>
        start(upload, player.value, begin).catch(async (error) => {
          // The server holds few files, and none after a restart.
          if (!(error instanceof Refused && error.status === 404)) throw error;
          upload = await post("uploads", file);
          return start(upload, player.value, begin);
        });
      const onsubmit = (/** @type {Event} */ event) => {
        event.preventDefault();
        return begin();
      };
      const found = hint(
        `${file.name}: ${counted(upload.games, "game")}.`,
        skipped > 0 && ` ${skipped} more cannot be used.`,
      );
      const warnings =
        upload.warnings.length > 0 &&
        h("details", {}, h("summary", {}, "Notes on the file"), ...upload.warnings.map((text) => hint(text)));
      const submit = h("button", { class: "primary" }, action);
      const [asked, isTaken] = [stack(...fields, submit), isObvious?.(upload)];
      const optional = isTaken && h("details", {}, h("summary", {}, "Choose another name too"), asked);
      fill(outcome, h("form", { class: "stack", onsubmit }, found, warnings, optional || asked));
      if (isTaken) begin();
    } catch (error) {
      fill(
        outcome,
        h(
          "p",
          { class: "bad" },
          `${file.name}: ${sentence(error)} Choose a PGN export from Lichess or chess.com.`,
        ),
      );
    }
  }
  const input = h("input", { type: "file" });
  input.addEventListener("change", () => {
    take(input.files?.[0]);
    // The next export will have the same name.
    input.value = "";
  });
  const zone = h("label", { class: "drop" }, "Drop a PGN export here, or choose it", input);
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("over");
    return take(event.dataTransfer?.files[0]);
  });
  return stack(zone, outcome);
}

/** @param {Pick<Upload, "players">} upload @returns {[string, string][]} */
export const names = (upload) =>
  upload.players.map(({ name, games }) => [name, `${name} (${counted(games, "game")})`]);

/** For games without names, the sides. @param {Upload} upload @returns {[string, string][]} */
export const namesOrSides = (upload) =>
  upload.players.length
    ? names(upload)
    : [
        ["white", "White"],
        ["black", "Black"],
      ];

/** One of those, as the routes take it. @param {Upload} upload @param {string} choice */
export const whose = ({ id, players }, choice) => ({
  upload: id,
  [players.length ? "player" : "color"]: choice,
});

/** @param {string} label @param {(name: string) => unknown} fetchGames */
export function lichessForm(label, fetchGames) {
  const name = h("input", { required: true, autocapitalize: "off", spellcheck: "false" });
  return form(
    () => fetchGames(name.value.trim().replace(/^@/, "")),
    h("label", {}, label, name),
    h("button", {}, "Fetch from Lichess"),
  );
}

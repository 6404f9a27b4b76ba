// Keeping the explorer's tree under a name. Once it has one, each change is saved.

import { post, remove, sentence } from "./api.js";
import { button, card, day, fill, form, h, kept, link, list, open, row, savePgn } from "./dom.js";
import { Tree } from "./tree.js";

/** @param {Study} study @param {Study} [shown] */
const item = (study, shown) =>
  kept(
    study,
    study.name ?? "this study",
    async () => {
      await remove(`studies/${study.id}`);
      if (study.id === shown?.id) history.replaceState(null, "", "#/explore");
    },
    () => [
      h(
        "a",
        { class: "grow", href: `#/explore/${study.id}`, "aria-current": study.id === shown?.id },
        study.name,
      ),
      h("span", { class: "dim" }, day(study.changed)),
    ],
  );

/** @param {Tree} tree @param {Study | undefined} study @param {Study[]} all @param {AbortSignal} signal */
export function studyCard(tree, study, all, signal) {
  const name = h("input", { value: study?.name, required: true, maxlength: 200 });
  const status = h("p", { role: "status", class: "dim" }, study && "Saved.");
  let title = study?.name;
  const wanted = (called = title) => ({ name: called, text: Tree.pgn(tree.fen, tree.movetext) });
  // The browser holds what the server would not take, so that it outlasts the screen.
  const draftKey = `draft-${study?.id}`;
  const draft = localStorage[draftKey];
  const offer =
    draft &&
    h(
      "p",
      { class: "bad" },
      "Some changes to this study could not be saved. ",
      h("a", { href: draft, onclick: () => localStorage.removeItem(draftKey) }, "Open them beside it"),
    );
  let hasFailed = false;
  let [saved, isSaving] = [JSON.stringify(wanted()), false];
  const isChanged = () => Boolean(study) && JSON.stringify(wanted()) !== saved;

  /** One request at a time, since each needs the revision that the last has made. It outlasts the screen. */
  async function save() {
    if (isSaving) return;
    isSaving = true;
    try {
      while (study && isChanged()) {
        const body = wanted();
        fill(status, "Saving…");
        study = await post(`studies/${study.id}`, { ...body, revision: study.revision });
        saved = JSON.stringify(body);
        fill(status, "Saved.");
        if (hasFailed) localStorage.removeItem(draftKey);
      }
    } catch (error) {
      hasFailed = true;
      localStorage[draftKey] = link("explore", { fen: tree.fen, tree: tree.movetext });
      fill(status, h("span", { class: "bad" }, `Not saved. ${sentence(error)} `), button("Try again", save));
      throw error;
    } finally {
      isSaving = false;
    }
  }

  async function create() {
    const { id } = await post("studies", wanted(name.value), signal);
    if (hasFailed) localStorage.removeItem(draftKey);
    open(`#/explore/${id}?${location.hash.split("?")[1] ?? ""}`);
  }

  async function exportPgn() {
    const body = wanted(title ?? (name.value.trim() || undefined));
    savePgn(body.name ?? "plywood", (await post("import", body, signal)).pgn);
  }

  async function rename() {
    title = name.value;
    await save();
    open();
  }

  addEventListener("beforeunload", (event) => isChanged() && event.preventDefault(), { signal });
  const element = card(
    "Studies",
    form(
      study ? rename : create,
      h("label", {}, "The study's name", name),
      h("button", {}, study ? "Rename" : "Save as a study"),
    ),
    status,
    offer,
    row(
      button("Export PGN", exportPgn),
      study && button("Save a copy", create),
      button("New", () => open("#/explore")),
    ),
    list(
      all.map((it) => item(it, study)),
      "A study keeps these moves, with their variations and comments.",
    ),
  );
  return { element, save };
}

// Which screen the address shows, the theme, and errors that no screen has taken.

import { isAbandoned, sentence } from "./api.js";
import { button, card, fill, h, hint, row } from "./dom.js";
import { dossier } from "./dossier.js";
import { showDue } from "./due.js";
import { explore } from "./explore.js";
import { findings } from "./findings.js";
import { games } from "./games.js";
import { play } from "./play.js";
import { prepare } from "./prepare.js";
import { reviews } from "./reviews.js";
import { setup } from "./setup.js";
import { train } from "./train.js";

const NOTICE_MILLISECONDS = 7000;

/** Each screen without an id, and with one. @type {Record<string, ((visit: Visit) => Promise<void>)[]>} */
const SCREENS = {
  play: [setup, play],
  games: [games],
  train: [train],
  review: [reviews, findings],
  prepare: [prepare, dossier],
  explore: [explore],
};

const root = /** @type {HTMLElement} */ (document.querySelector("main"));
const notice = /** @type {HTMLElement} */ (document.querySelector("#notice"));
let visit = new AbortController();
let noticeTimer = 0;

async function route() {
  visit.abort();
  visit = new AbortController();
  const [path, query] = location.hash.split("?");
  const [, asked, id] = path.split("/");
  const name = Object.hasOwn(SCREENS, asked) ? asked : "play";
  for (const tab of document.querySelectorAll("nav a")) {
    const isCurrent = tab.getAttribute("href") === `#/${name}`;
    tab.ariaCurrent = isCurrent ? "page" : null;
    if (isCurrent) document.title = `${tab.firstChild?.textContent} · plywood`;
  }
  const [bare, withId = bare] = SCREENS[name];
  fill(notice);
  showDue();
  fill(root, hint("Loading…")).focus({ preventScroll: true });
  try {
    await (id ? withId : bare)({ root, id, query: new URLSearchParams(query), signal: visit.signal });
  } catch (error) {
    if (isAbandoned(error)) return;
    const back = h("a", { class: "button", href: `#/${name}` }, "Start afresh");
    fill(
      root,
      card(
        "",
        h("h1", {}, "That did not work"),
        h("p", { role: "alert" }, sentence(error)),
        row(button("Try again", route), back),
      ),
    );
  }
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (isAbandoned(event.reason)) return;
  fill(notice, sentence(event.reason));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(notice), NOTICE_MILLISECONDS);
});

const page = document.documentElement.dataset;
page.theme = localStorage.theme ?? "";
document.querySelector("#theme")?.addEventListener("click", () => {
  const isDark = page.theme ? page.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  page.theme = localStorage.theme = isDark ? "light" : "dark";
});

// A double click is one action, even if the first click has put another button in its place.
addEventListener(
  "click",
  (event) => {
    const pressed = event.target instanceof Element && event.target.closest("button, .button");
    if (event.detail < 2 || !pressed || pressed.closest(".controls, .promotion")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

// A file that misses its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
addEventListener("hashchange", route);
addEventListener("focus", showDue);
route();

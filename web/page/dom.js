// Making elements. Text is only ever added as text.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @template {Element} T @param {T} element @param {Child[]} children */
export function fill(element, ...children) {
  const shown = children.filter((child) => child || child === 0);
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
  return element;
}

/** @template {Element} T @param {T} element @param {Attributes} attributes @param {Child[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value || value === 0 || name === "alt") element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/** @template {keyof HTMLElementTagNameMap} K @param {K} tag @param {Attributes} attributes @param {Child[]} children */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @template {keyof SVGElementTagNameMap} K @param {K} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} text @param {() => unknown} onclick @param {Attributes} attributes */
export const button = (text, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, text);

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) =>
  h("section", { class: "card" }, title && h("h2", {}, title), ...children);

/** @param {Child[]} children */
export const row = (...children) => h("div", { class: "row" }, ...children);

/** @param {Child[]} children */
export const stack = (...children) => h("div", { class: "stack" }, ...children);

/** @param {Child[]} children */
export const hint = (...children) => h("p", { class: "dim" }, ...children);

/** @param {[string | number, string][]} options Each value and its text. @param {string | null} [chosen] */
export function select(options, chosen) {
  const option = (/** @type {[string | number, string]} */ [value, text]) =>
    new Option(text, String(value), false, String(value) === chosen);
  return h("select", {}, ...options.map(option));
}

/** @param {string[]} heads @param {Child[][]} rows */
export function table(heads, rows) {
  const body = rows.map((cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell))));
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, ...heads.map((head) => h("th", { scope: "col" }, head)))),
    h("tbody", {}, ...body),
  );
}

/** @param {string} word */
export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} seconds Since 1970. */
export const day = (seconds) =>
  new Date(1000 * seconds).toLocaleDateString(undefined, { dateStyle: "medium" });

/** @param {string} screen @param {Record<string, string | number | null | undefined>} query */
export function link(screen, query) {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return `#/${screen}?${new URLSearchParams(given)}`;
}

/** Shows an address afresh, even if it is the present one. @param {string} address */
export function open(address = location.hash) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

/** @param {string} text @param {string} href @param {Attributes} attributes */
export const linkButton = (text, href, attributes = {}) =>
  h("a", { class: "button", href, ...attributes }, text);

/** @param {string} text @param {string} route One that answers with a file. @param {Attributes} attributes */
export const exportButton = (text, route, attributes = {}) =>
  linkButton(text, `/api/v1/${route}`, { download: "plywood.pgn", ...attributes });

/** @param {string} name @param {string} pgn */
export function savePgn(name, pgn) {
  const href = URL.createObjectURL(new Blob([pgn], { type: "application/x-chess-pgn" }));
  h("a", { href, download: `${name}.pgn` }).click();
  URL.revokeObjectURL(href);
}

/** @param {() => unknown} submit @param {Child[]} children */
export function form(submit, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    return submit();
  };
  return h("form", { class: "row fields", onsubmit }, ...children);
}

/** @param {HTMLElement[]} items @param {Child} empty What stands there without any. */
export const list = (items, empty) => (items.length ? h("ul", { class: "list" }, ...items) : hint(empty));

/** Those that can be read, as the choices of a `select`. @param {Listed<{name: string}>[]} all @returns {[string, string][]} */
export const named = (all) => all.filter((it) => !it.error).map((it) => [it.id, it.name]);

/** Something that is kept, in a list. @param {{id: string | number, error?: string}} item @param {string} name @param {() => Promise<unknown>} remove @param {() => Child[]} content @param {string} effect What else deleting it does. */
export function kept(item, name, remove, content, effect = "") {
  const discard = async () => {
    if (!confirm(`Delete ${name}? ${effect}`.trim())) return;
    await remove();
    open();
  };
  const shown = item.error ? [h("span", { class: "bad grow" }, item.error)] : content();
  return h("li", {}, ...shown, button("✕", discard, { class: "plain", "aria-label": `Delete ${name}` }));
}

/** When the address was last replaced. @type {number[]} */
let replaced = [];
let replacing = 0;

/**
 * Safari throws after 100 of these in 30 seconds, which a held arrow key exceeds. So after 50, the
 * latest waits a second.
 * @param {string} address
 */
export function replaceAddress(address) {
  const before = location.hash;
  const replace = () => {
    if (location.hash !== before) return;
    replaced.push(performance.now());
    history.replaceState(null, "", address);
  };
  clearTimeout(replacing);
  replaced = replaced.filter((time) => performance.now() - time < 30_000);
  if (replaced.length < 50) replace();
  else replacing = setTimeout(replace, 1000);
}

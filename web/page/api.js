// Calling the server.

/** By status, for a refusal that does not say what to do. @type {Record<number, string>} */
const ADVICE = {
  403: "Open the address that “plywood serve” prints.",
  404: "Reload the page to see what is there now.",
  409: "Look at how things stand now, and try again.",
  413: "Try again with less.",
  429: "Wait a moment, and try again.",
  500: "Check that the disk has room, and try again. A damaged item can be deleted from its list.",
};

export class Refused extends Error {
  /** @param {string} message @param {number} status 0 if there was no answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} method @param {string} route @param {object} [body] @param {AbortSignal} [signal] @returns {Promise<any>} */
async function call(method, route, body, signal) {
  const sent = body instanceof Blob ? body : body && JSON.stringify(body);
  const response = await fetch(`/api/v1/${route}`, { method, body: sent, signal }).catch(() => {
    signal?.throwIfAborted();
    throw new Refused("plywood does not answer. Run “plywood serve” again, and reload: nothing is lost.", 0);
  });
  const answer = await response.json().catch(() => {
    signal?.throwIfAborted();
    throw new Refused("The answer did not arrive whole. Try again.", 0);
  });
  if (response.ok) return answer;
  const advice = !answer.error.includes("; ") && ADVICE[response.status];
  throw new Refused(advice ? `${sentence(answer.error)} ${advice}` : answer.error, response.status);
}

/** @param {string} route @param {AbortSignal} [signal] */
export const get = (route, signal) => call("GET", route, undefined, signal);

/** @param {string} route @param {object} body @param {AbortSignal} [signal] */
export const post = (route, body, signal) => call("POST", route, body, signal);

/** @param {string} route */
export const remove = (route) => call("DELETE", route);

/** Whether it only says that nobody waits for the answer. @param {unknown} error */
export const isAbandoned = (error) => error instanceof DOMException && error.name === "AbortError";

/** @param {unknown} error */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.startsWith("plywood")
    ? text
    : `${text.charAt(0).toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;
}

// The progress of the server's long job.

import { get, isAbandoned, post, remove, sentence } from "./api.js";
import { button, fill, h, row, stack } from "./dom.js";

/** @typedef {Partial<Record<Job["kind"], (result: string) => unknown>>} Endings What to do when a job of each kind is done. */

const POLL_MILLISECONDS = 200;

/** @param {Job} job */
function progressText({ kind, name, done, total, passes, downloaded }) {
  if (downloaded && !passes)
    return `Fetching the games of ${name}, about 20 a second: ${(downloaded / 1e6).toFixed(1)} MB so far…`;
  if (kind === "fit") return `Learning how ${name} plays: pass ${passes + 1}, until it stops improving…`;
  if (kind === "import") return `Bringing the games in: ${done.toLocaleString("en")} new so far…`;
  if (kind === "scout") return `Working out what ${name} will play, and what to play against it…`;
  if (total === null) return "Reading the games…";
  if (kind === "puzzles") return `Searching game ${Math.min(done + 1, total)} of ${total}…`;
  return done < total
    ? `Reviewing game ${done + 1} of ${total}…`
    : "Confirming the mistakes with a deeper search…";
}

/** @param {Job | null} job One that has made nothing. */
function endText(job) {
  if (!job)
    return "The server has stopped, and the job with it. Run “plywood serve”, and start the job again.";
  if (!job.error) return "Stopped. Start it again when you like.";
  return `${sentence(job.error)}${job.error.includes("; ") ? "" : " Choose other games, or try again."}`;
}

/** Shows the job that is running, if any, and says whether it did. @param {HTMLElement} place @param {AbortSignal} signal @param {Endings} endings @param {Started} [started] Such a job is shown even if it has ended. */
async function follow(place, signal, endings, started) {
  /** @type {Job | null} */
  let job = await get("job", signal);
  // One that has failed while the user was elsewhere is shown once.
  const isNews = job?.error && job.kind in endings && sessionStorage.failure !== JSON.stringify(job);
  if (job?.state !== "running" && !started && !isNews) return false;
  const [text, bar] = [h("span", { class: "grow" }), h("progress", { "aria-label": "Progress" })];
  fill(
    place,
    stack(
      bar,
      row(
        text,
        button("Cancel", () => remove("job")),
      ),
    ),
  );
  if (started) place.scrollIntoView({ block: "nearest" });
  while (job?.state === "running") {
    fill(text, progressText(job));
    if (job.total && job.done < job.total) bar.value = job.done / job.total;
    else bar.removeAttribute("value");
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    job = await get("job", signal).catch((error) => {
      if (isAbandoned(error)) throw error;
      return null;
    });
  }
  if (job?.result) {
    fill(place);
    await endings[job.kind]?.(job.result);
    return true;
  }
  sessionStorage.failure = JSON.stringify(job);
  const again = !job?.error && started?.again && button("Start again", started.again);
  fill(place, stack(h("p", { role: "alert", class: job?.error && "bad" }, endText(job)), again));
  return true;
}

/** A place that shows the running job, and a way to start one there. @param {AbortSignal} signal @param {Endings} endings @param {Started} [started] */
export function jobs(signal, endings, started) {
  const progress = h("div");
  const earlier = follow(progress, signal, endings, started);
  /** @param {string} route @param {object} body @param {() => unknown} [again] @returns {Promise<unknown>} */
  const start = async (route, body, again = () => start(route, body)) => {
    await post(route, body, signal);
    return follow(progress, signal, endings, { again });
  };
  return { progress, start, earlier };
}

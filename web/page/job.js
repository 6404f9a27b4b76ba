// The progress of the server's long job.

import { get, isAbandoned, remove, sentence } from "./api.js";
import { button, fill, h, row, stack } from "./dom.js";

const POLL_MILLISECONDS = 200;

/** @param {Job} job */
function progressText({ kind, name, done, total, passes }) {
  if (kind === "fit") return `Learning how ${name} plays: pass ${passes + 1}, until it stops improving…`;
  if (total === null) return "Reading the games…";
  return done < total
    ? `Reviewing game ${done + 1} of ${total}…`
    : "Confirming the mistakes with a deeper search…";
}

/** @param {Job | null} job One that has made nothing. */
function endText(job) {
  if (!job)
    return "The server has stopped, and the job with it. Run “plywood serve”, and start the job again.";
  return job.error
    ? `${sentence(job.error)} Try another file or player.`
    : "Stopped. Start it again when you like.";
}

/** Shows the job that is running, if any. @param {HTMLElement} place @param {AbortSignal} signal @param {Job["kind"]} kind @param {(id: string) => unknown} onDone For a job of that kind. @param {Started} [started] Such a job is shown even if it has ended. */
export async function follow(place, signal, kind, onDone, started) {
  /** @type {Job | null} */
  let job = await get("job", signal);
  if (job?.state !== "running" && !started) return;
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
  if (job?.result) return job.kind === kind ? onDone(job.result) : fill(place);
  const again = !job?.error && started?.again && button("Start again", started.again);
  fill(place, stack(h("p", { role: "alert", class: job?.error && "bad" }, endText(job)), again));
}

// The progress of the server's long job.

import { get, remove, sentence } from "./api.js";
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

/** Shows the job that is running, if any. @param {HTMLElement} place @param {AbortSignal} signal @param {Job["kind"]} kind @param {(id: string) => unknown} onDone For a job of that kind. @param {boolean} isOurs It was just started, so it is shown even if it has ended. */
export async function follow(place, signal, kind, onDone, isOurs) {
  /** @type {Job | null} */
  let job = await get("job", signal);
  if (job?.state !== "running" && !isOurs) return;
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
    job = await get("job", signal);
  }
  if (job?.result) return job.kind === kind ? onDone(job.result) : fill(place);
  fill(
    place,
    h(
      "p",
      { role: "alert", class: job?.error && "bad" },
      job?.error
        ? `${sentence(job.error)} Try another file or player.`
        : "Stopped. Start it again when you like.",
    ),
  );
}

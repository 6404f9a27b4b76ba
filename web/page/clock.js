// One side's clock. The server keeps the time; this only counts down between its answers.

import { fill, h } from "./dom.js";

const TICK_MILLISECONDS = 100;
const LOW_SECONDS = 20;

export class ClockFace {
  element = h("span", { class: "clock", role: "timer" });
  #timer = 0;

  /** @param {AbortSignal} signal @param {() => unknown} onZero */
  constructor(signal, onZero) {
    this.onZero = onZero;
    signal.addEventListener("abort", () => this.stop());
  }

  stop() {
    clearInterval(this.#timer);
    this.element.classList.remove("running");
  }

  /** @param {number | undefined} seconds @param {boolean} isRunning */
  set(seconds, isRunning) {
    this.stop();
    this.element.hidden = seconds === undefined;
    const since = performance.now();
    const tick = () => {
      const left = Math.max(0, (seconds ?? 0) - (isRunning ? (performance.now() - since) / 1000 : 0));
      const tenths = left < 10 ? `.${Math.floor(10 * left) % 10}` : "";
      fill(
        this.element,
        `${Math.floor(left / 60)}:${String(Math.floor(left % 60)).padStart(2, "0")}${tenths}`,
      );
      this.element.classList.toggle("low", left < LOW_SECONDS);
      if (left > 0 || !isRunning) return;
      this.stop();
      this.onZero();
    };
    if (isRunning) this.#timer = setInterval(tick, TICK_MILLISECONDS);
    this.element.classList.toggle("running", isRunning);
    tick();
  }
}

// Small charts, of values from 0 up.

import { svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [400, 140, 34, 56, 8, 20];
const LINE_HEIGHT = 11;

/**
 * @param {object} chart
 * @param {string} chart.title For a screen reader.
 * @param {{name: string, values: number[], asBars?: boolean}[]} chart.series
 * @param {string[]} chart.across A label for each value. Some are shown.
 * @param {number} chart.most
 * @param {(value: number) => string} chart.format
 * @param {number} [chart.mark] An index to point out.
 * @param {(index: number) => unknown} [chart.onPick]
 */
export function chart({ title, series, across, most, format, mark = -1, onPick }) {
  const step = (WIDTH - LEFT - RIGHT) / Math.max(1, across.length - 1);
  const x = (/** @type {number} */ index) => LEFT + step * index;
  const y = (/** @type {number} */ value) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - Math.min(1, value / most));
  const grid = [0, most / 2, most].flatMap((value) => [
    svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 4, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
  const every = Math.ceil(across.length / 5);
  const labels = across.map(
    (text, index) =>
      index % every === 0 && svg("text", { x: x(index), y: HEIGHT - 4, "text-anchor": "middle" }, text),
  );
  // Each name stands at the end of its line, but clear of the one below.
  let floor = Infinity;
  const ends = series
    .map((it, index) => ({ ...it, index, end: y(it.values.at(-1) ?? 0) + 4 }))
    .sort((a, b) => b.end - a.end);
  const drawn = ends.map(({ name, values, asBars, index, end }) => {
    floor = Math.min(end, floor - LINE_HEIGHT);
    const width = Math.min(8, 0.7 * step);
    const shapes = asBars
      ? values.map((value, at) =>
          svg("rect", { x: x(at) - width / 2, y: y(value), width, height: y(0) - y(value) }),
        )
      : [svg("polyline", { points: values.map((value, at) => `${x(at)},${y(value)}`).join(" ") })];
    return svg(
      "g",
      { class: `series-${index}` },
      ...shapes,
      svg("text", { x: WIDTH - RIGHT + 6, y: floor }, name),
    );
  });
  const marker = mark >= 0 && svg("line", { class: "mark", x1: x(mark), x2: x(mark), y1: TOP, y2: y(0) });
  const onclick = (/** @type {MouseEvent} */ event) => {
    const { left, width } = element.getBoundingClientRect();
    const index = Math.round((((event.clientX - left) * WIDTH) / width - LEFT) / step);
    return onPick?.(Math.min(across.length - 1, Math.max(0, index)));
  };
  const element = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title, onclick },
    ...grid,
    ...labels,
    ...drawn,
    marker,
  );
  return element;
}

// Arrows on the board. One that ends where it starts is a circle.

import { svg } from "./dom.js";

/** @typedef {{uci: string, kind: "likely" | "best" | "wrong" | "drawn", weight?: number}} Arrow The weight is from 0 to 1. */

/** @param {Arrow} arrow @param {(square: string) => number[]} place A square's column and row. */
export function arrowShape({ uci, kind, weight = 0.5 }, place) {
  const [[x, y], [endX, endY]] = [place(uci.slice(0, 2)), place(uci.slice(2, 4))];
  if (x === endX && y === endY) return svg("circle", { class: kind, cx: x + 0.5, cy: y + 0.5, r: 0.45 });
  const length = Math.hypot(endX - x, endY - y) - 0.1;
  const degrees = (Math.atan2(endY - y, endX - x) * 180) / Math.PI;
  const half = 0.035 + 0.1 * weight;
  const [head, neck] = [half + 0.13, length - 2 * half - 0.2];
  return svg("path", {
    class: kind,
    d: `M.25 ${-half}H${neck}V${-head}L${length} 0L${neck} ${head}V${half}H.25z`,
    transform: `translate(${x + 0.5} ${y + 0.5}) rotate(${degrees})`,
  });
}

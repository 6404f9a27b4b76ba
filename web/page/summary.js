// What a review says of all its games: the findings, the trend, and the player beside their peers.

import { chart } from "./chart.js";
import { button, card, h, hint, link, linkButton, row, stack, table } from "./dom.js";
import { motifName } from "./mistakes.js";

/** @param {Finding} finding @param {(example: Example) => unknown} open */
function item({ claim, evidence, advice, motif, positions = [] }, open) {
  const example = (/** @type {Example} */ it) =>
    button(`${it.played_san} against ${it.opponent || `game ${it.game}`}`, () => open(it));
  return stack(
    h("p", {}, h("b", {}, claim), ` ${evidence}`),
    hint(advice),
    positions.length > 0 &&
      h("details", {}, h("summary", {}, "The positions"), row(...positions.map(example))),
    motif && row(linkButton(`Practise: ${motifName(motif)}`, link("train", { motif }))),
  );
}

/** @param {Finding[]} findings @param {(example: Example) => unknown} open */
export const findingsInWords = (findings, open) =>
  findings.length
    ? findings.map((it) => item(it, open))
    : [
        h(
          "p",
          {},
          "No habit of yours stands out by more than chance explains. The mistakes below are still worth learning.",
        ),
      ];

/** @param {Month[]} months */
export function trendCard(months) {
  if (months.length < 2)
    return card("The trend", hint("It shows once the games span two months. Review more of them."));
  const series = [
    { name: "You", values: months.map((it) => it.loss) },
    { name: "Peers", values: months.map((it) => it.expected) },
  ];
  const title = `The trend: ${months.map((it) => `${it.month} ${it.loss.toFixed(1)}%`).join(", ")}`;
  const most = 2 * Math.ceil(Math.max(...series.flatMap((it) => it.values), 1) / 2);
  return card(
    "The trend",
    chart({ title, series, most, across: months.map((it) => it.month), format: (it) => `${it}%` }),
    hint(
      "The winning chances that you lost in each move, and what your peers would have lost there. Lower is better.",
    ),
  );
}

/** @param {PeerRow[]} peers */
export function peersCard(peers) {
  const rows = peers.flatMap(({ name, loss, expected, interval, verdict }) => {
    if (loss === null || expected === null || !interval) return [];
    const judged = { weakness: "bad", strength: "good" }[verdict];
    const range = interval.map((end) => `${end > 0 ? "+" : ""}${end.toFixed(2)}%`).join(" to ");
    return [
      [
        h("span", { class: judged }, name, judged && `: ${verdict}`),
        `${loss.toFixed(2)}%`,
        `${expected.toFixed(2)}%`,
        range,
      ],
    ];
  });
  const body = rows.length
    ? [
        hint("The winning chances lost in each move, and what they would lose in the same positions."),
        table(["Moves", "Lost", "Peers", "Difference"], rows),
      ]
    : [hint("Too few games to say. Review ten or more.")];
  return card("Beside players of the same rating", ...body);
}

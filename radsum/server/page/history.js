// The versions, their verdicts and their scores over time.
import { html, note, svg, table } from "./dom.js";

const CHARTED = ["rougeL", "factual_f1", "omitted"];
const MOST_TICKS = 12;

function chart(versions, labels) {
  const x = (place) => 50 + (480 * place) / (versions.length - 1);
  const y = (score) => 150 - 140 * score;
  const grid = [0, 0.5, 1].flatMap((score) => [
    svg("line", { x1: 35, x2: 545, y1: y(score), y2: y(score) }),
    svg("text", { x: 5, y: y(score) + 4 }, score.toFixed(1)),
  ]);
  const stride = Math.ceil(versions.length / MOST_TICKS);
  const ticks = versions
    .map(({ version }, place) =>
      svg("text", { x: x(place), y: 170, "text-anchor": "middle" }, `v${version}`),
    )
    .filter((_, place) => place % stride === 0);
  const series = CHARTED.map((metric, number) => {
    const points = versions.flatMap(({ scores }, place) =>
      metric in scores ? [[x(place), y(scores[metric])]] : [],
    );
    return svg(
      "g",
      { class: `series-${number}` },
      svg("polyline", { points: points.join(" ") }),
      points.map(([cx, cy]) => svg("circle", { cx, cy, r: 3 })),
      svg("text", { x: 560, y: 20 + 20 * number }, labels[metric]),
    );
  });
  const attributes = { viewBox: "0 0 660 180", role: "img", "aria-label": "Scores by version" };
  return svg("svg", attributes, grid, ticks, series);
}

function row(entry, labels) {
  const link = (name) => html("a", { href: `versions/${entry.version}/${name}` }, name);
  return [
    [`${entry.version} `, note(entry.aliases.join(", "))],
    entry.created.slice(0, 10),
    [entry.decision ?? "not judged", html("br", {}), note(entry.reason)],
    ...Object.keys(labels).map((metric) => entry.scores[metric]?.toFixed(3) ?? "-"),
    [link("lineage"), " ", link("evaluation")],
  ];
}

export function showHistory({ versions, labels }) {
  if (!versions.length) return [note("There are no versions yet. `radsum run` makes one.")];
  const columns = ["Version", "Made", "Verdict", ...Object.values(labels), "Links"];
  return [
    ...(versions.length > 1 ? [chart(versions, labels)] : []),
    table(columns, versions.map((entry) => row(entry, labels)).reverse()),
    note("Each version's scores are on the test reports of its own run."),
  ];
}

// The versions, where each stands, and their scores over time.
import { html, note, svg } from "./dom.js";

const CHARTED = ["rougeL", "factual_f1", "omitted"];
const MOST_TICKS = 8;

// Widths are percentages, so that the text keeps its size on a narrow screen.
function chart(versions, labels) {
  const x = (place) => `${12 + (83 * place) / (versions.length - 1)}%`;
  const y = (score) => 158 - 140 * score;
  const grid = [0, 0.5, 1].flatMap((score) => [
    svg("line", { class: "grid", x2: "100%", y1: y(score), y2: y(score) }),
    svg("text", { y: y(score) - 4 }, score.toFixed(1)),
  ]);
  const stride = Math.ceil(versions.length / MOST_TICKS);
  const ticks = versions
    .map(({ version }, place) =>
      svg("text", { x: x(place), y: 176, "text-anchor": "middle" }, `v${version}`),
    )
    .filter((_, place) => place % stride === 0);
  const series = CHARTED.map((metric, number) => {
    const points = versions.flatMap(({ scores }, place) =>
      metric in scores ? [{ cx: x(place), cy: y(scores[metric]) }] : [],
    );
    const join = ({ cx, cy }, place) =>
      svg("line", { x1: points[place].cx, y1: points[place].cy, x2: cx, y2: cy });
    const dots = points.map((point) => svg("circle", { ...point, r: 3 }));
    return svg("g", { class: `series-${number}` }, points.slice(1).map(join), dots);
  });
  const keys = CHARTED.map((metric, n) => html("span", { class: `series-${n}` }, labels[metric]));
  const attributes = { width: "100%", height: 182, role: "img", "aria-label": "Scores by version" };
  return html("figure", {}, html("figcaption", {}, keys), svg("svg", attributes, grid, ticks, series));
}

function badges({ standing, must_retrain, freed }) {
  const badge = (text, kind) => [html("span", { class: `badge ${kind}` }, text), " "];
  return [
    html("span", { class: "badge", "data-status": standing.status }, standing.status),
    " ",
    ...(standing.forced ? badge("forced", "wary") : []),
    ...(must_retrain ? badge("must retrain", "bad") : []),
    ...(freed ? badge("freed", "") : []),
  ];
}

function row(entry, labels) {
  const link = (page, name) => html("a", { href: `versions/${entry.version}${page}` }, name);
  const more = [link("/evaluation", "evaluation"), " ", link("/lineage", "lineage")];
  return html(
    "tr",
    {},
    html(
      "th",
      { scope: "row" },
      link("", `Review version ${entry.version}`),
      note(entry.created.slice(0, 10)),
      html("span", { class: "note" }, more),
    ),
    html("td", {}, badges(entry), note(entry.standing.summary)),
    Object.entries(labels).map(([metric, label]) =>
      html("td", { "data-label": label }, entry.scores[metric]?.toFixed(3) ?? "–"),
    ),
  );
}

export function showHistory({ versions, labels }) {
  if (!versions.length) return [note("There are no versions yet. `radsum run` makes one.")];
  const columns = ["Version", "Standing", ...Object.values(labels)];
  return [
    ...(versions.length > 1 ? [chart(versions, labels)] : []),
    note("Each version's scores are on its own test reports. Its review compares it with the champion on the same ones."),
    html(
      "table",
      { class: "stack" },
      html("thead", {}, html("tr", {}, columns.map((name) => html("th", {}, name)))),
      html("tbody", {}, versions.map((entry) => row(entry, labels)).reverse()),
    ),
  ];
}

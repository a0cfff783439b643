// One model's work on one report.
import { html, marked, note, table } from "./dom.js";

const REASONS = {
  "left out": "abnormal, but left out",
  doubtful: "may be abnormal",
  "not assessed": "could not be assessed",
  unreadable: "could not be read",
  corrected: "an addendum corrects this",
};
const STATES = { positive: "present", uncertain: "possible", negative: "absent" };
const RERANKERS = {
  expectation:
    "The score, from 0 to 1, is the expected ROUGE: how closely the wording should match what " +
    "this source's radiologists would write. It is not a measure of correctness.",
  far:
    "The score, from 0 to 1, is FAR's cosine: how well a candidate's observations agree with " +
    "those that a separate model predicts from the findings.",
  beam: "This version doesn't score candidates. It takes the summarizer's first.",
};

// A line of the impression or of the review, and the marks in the findings, share a key.
const line = (key, ...children) => html("li", { tabindex: 0, "data-keys": key }, ...children);

function light(section, target) {
  const key = target?.closest("li[data-keys]")?.dataset.keys;
  for (const node of section.querySelectorAll("[data-keys]")) {
    node.classList.toggle("active", node.dataset.keys.split(" ").includes(key));
  }
}

function impression({ error, evidence, differences }) {
  if (error) return html("p", { class: "caution" }, `No draft: ${error}`);
  const lines = evidence.map((item, index) => {
    const own = differences.filter(({ sentence }) => sentence === index);
    const words = marked(item.sentence, own, (piece) => html("ins", {}, piece));
    const notes = [];
    if (item.origin === "quoted") notes.push("quoted from the findings");
    if (!item.findings.length) notes.push("cites no one sentence");
    return line(`evidence-${index}`, words, " ", note(notes.join("; ")));
  });
  return html("ul", { class: "impression" }, lines);
}

function review(work) {
  if (!work.review.length) return [];
  const lines = work.review.map(({ text, reason }, index) =>
    line(`review-${index}`, text, " ", note(REASONS[reason])),
  );
  return [
    html("h3", {}, "To review: not in the impression"),
    html("ul", { class: "review caution" }, lines),
  ];
}

function markedFindings(findings, work) {
  const spans = [
    ...work.evidence.flatMap((item, index) =>
      item.findings.map((span) => ({ ...span, key: `evidence-${index}` })),
    ),
    ...work.review.map((span, index) => ({ ...span, key: `review-${index}` })),
  ];
  return marked(findings, spans, (piece, over) => {
    const kind = over.some((span) => span.reason) ? { class: "to-review" } : {};
    return html("mark", { ...kind, "data-keys": over.map(({ key }) => key).join(" ") }, piece);
  });
}

// "No Finding" is left out: it means only that none of the others is present.
function observations(work) {
  if (work.error) return [];
  const items = Object.entries(STATES).flatMap(([label, state]) =>
    Object.keys(work.observations)
      .filter((name) => name !== "No Finding" && work.observations[name] === label)
      .map((name) => html("li", { class: label }, `${name}: ${state}`)),
  );
  if (!items.length) return [];
  return [
    html("h3", {}, "Chest observations that the draft names"),
    html("ul", { class: "observations" }, items),
  ];
}

function candidateCell({ text, proposed, chosen, added, dropped }) {
  const cell = chosen ? [html("strong", {}, "Chosen: "), text] : [text];
  const changes = [added && `added ${added}`, dropped && `dropped ${dropped}`].filter(Boolean);
  if (!changes.length) return cell;
  const before = proposed && proposed !== text ? ` Before it: ${proposed}` : "";
  return [...cell, html("br", {}), note(`The check ${changes.join(" and ")}.${before}`)];
}

function candidates({ candidates, reranker }) {
  if (!candidates.length) return [];
  const ranked = candidates.toSorted((a, b) => b.chosen - a.chosen || b.score - a.score);
  const distinct = ranked.filter(
    (one, index) => index === ranked.findIndex(({ text }) => text === one.text),
  );
  const shown = (cells) => (reranker === "beam" ? cells.slice(0, 1) : cells);
  const rows = distinct.map((one) => shown([candidateCell(one), one.score.toFixed(3)]));
  return [
    html("h3", {}, "Candidates, best first"),
    html("p", { class: "note" }, RERANKERS[reranker]),
    html("div", { class: "candidates" }, table(shown(["Impression", "Score"]), rows)),
  ];
}

export function showWork(findings, work) {
  const title = `${work.alias[0].toUpperCase()}${work.alias.slice(1)}`;
  const section = html(
    "section",
    { class: "card", "aria-label": title },
    html("h2", {}, `${title}, version ${work.model_version}`),
    html("p", { class: "note" }, `Routed to the summarizer: ${work.source}`),
    work.warning ? html("p", { class: "caution" }, work.warning) : [],
    html("h3", {}, "Impression"),
    impression(work),
    review(work),
    observations(work),
    html("h3", {}, "Findings (point at a sentence above, or tab to it, to find it here)"),
    html("p", { class: "findings lines" }, markedFindings(findings, work)),
    candidates(work),
  );
  for (const kind of ["focusin", "mouseover"]) {
    section.addEventListener(kind, (event) => light(section, event.target));
  }
  section.addEventListener("focusout", () => light(section, null));
  return section;
}

// One model's work on one report.
import { html, note, table } from "./dom.js";

// The findings, cut wherever a span starts or ends. Each mark knows the sentences that it backs.
function markedFindings(findings, evidence) {
  const characters = [...findings]; // Spans count code points, as Python does.
  const ends = evidence.flatMap((item) => item.findings.flatMap((span) => [span.start, span.end]));
  const cuts = [...new Set([0, characters.length, ...ends])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, place) => {
    const start = cuts[place];
    const text = characters.slice(start, end).join("");
    const sentences = [...evidence.keys()].filter((number) =>
      evidence[number].findings.some((span) => span.start <= start && end <= span.end),
    );
    return sentences.length ? html("mark", { "data-sentences": sentences.join(" ") }, text) : text;
  });
}

function sentence(item, number) {
  const notes = [];
  if (item.origin === "quoted") notes.push("quoted from the findings by the check");
  if (!item.findings.length) notes.push("cites no one sentence");
  const attributes = { tabindex: 0, "data-sentences": number };
  return html("li", attributes, item.sentence, " ", note(notes.join("; ")));
}

function lightEvidence(section, target) {
  const number = target?.closest(".impression li")?.dataset.sentences;
  for (const node of section.querySelectorAll("[data-sentences]")) {
    node.classList.toggle("active", node.dataset.sentences.split(" ").includes(number));
  }
}

function candidateRow(candidate, winner) {
  const reasons = [];
  if (candidate.chosen) reasons.push("Won: the highest score");
  else if (candidate.score === winner.score) reasons.push("Lost: a tie goes to the earlier beam");
  else reasons.push(`Lost: ${(winner.score - candidate.score).toPrecision(2)} below the winner`);
  if (candidate.added) reasons.push(`the check added ${candidate.added}`);
  if (candidate.dropped) reasons.push(`the check dropped ${candidate.dropped}`);
  const text = [candidate.text];
  if (candidate.added || candidate.dropped) {
    text.push(html("br", {}), note(`Before the check: ${candidate.proposed}`));
  }
  return [text, candidate.score.toFixed(3), reasons.join("; ")];
}

export function showWork(findings, work) {
  const winner = work.candidates.find((candidate) => candidate.chosen);
  const observations = Object.entries(work.predicted).map(([name, present]) =>
    html("li", present ? { class: "present" } : {}, `${name}: ${present ? "yes" : "no"}`),
  );
  const title = `${work.alias[0].toUpperCase()}${work.alias.slice(1)}`;
  const section = html(
    "section",
    { "aria-label": title },
    html("h2", {}, `${title}, version ${work.model_version}`),
    html("p", { class: "note" }, `Routed to the summarizer: ${work.source}`),
    html("h3", {}, "Impression"),
    html("ul", { class: "impression" }, work.evidence.map(sentence)),
    html("h3", {}, "Findings (point at a sentence above, or tab to it, for its evidence)"),
    html("p", { class: "findings" }, markedFindings(findings, work.evidence)),
    html("h3", {}, "Predicted observations"),
    html("ul", { class: "observations" }, observations),
    html("h3", {}, "Candidates, in beam order"),
    table(["Impression", "Score", "Why"], work.candidates.map((one) => candidateRow(one, winner))),
  );
  for (const kind of ["focusin", "mouseover"]) {
    section.addEventListener(kind, (event) => lightEvidence(section, event.target));
  }
  section.addEventListener("focusout", () => lightEvidence(section, null));
  return section;
}

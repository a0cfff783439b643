// The models' drafts of one report side by side, and the text that neither read as findings.
import { html, note } from "./dom.js";
import { showWork } from "./work.js";

export function outcome([first, second]) {
  if (!second && first.alias === "challenger") {
    return "No champion is loaded, so the API drafts nothing. This is the challenger's work.";
  }
  if (first.error && (!second || second.error)) return `No draft: ${first.error}`;
  if (!second) return "Drafted. There is no challenger to compare with.";
  if (first.error || second.error) return "The models differ: only one of them drafts this report.";
  if (first.differences.length || second.differences.length) {
    return "The drafts differ. Words that the other lacks are bold and underlined.";
  }
  if (first.impression !== second.impression) {
    return "The drafts have the same words, but order, divide or number their sentences differently.";
  }
  const review = (work) => JSON.stringify(work.review);
  if (review(first) !== review(second)) return "The drafts are the same, but not what is to review.";
  return "The drafts are the same.";
}

function setAside(passages) {
  if (!passages.length) return [];
  return html(
    "section",
    { class: "card", "aria-label": "Set aside" },
    html("h2", {}, "Set aside"),
    html("p", { class: "note" }, "This text was not read as findings. Check that it holds none."),
    passages.map((text) => html("p", { class: "lines caution" }, text)),
  );
}

const CONTROL = "This report is in the control group: its radiologist must not see a draft.";

export function showInspection({ findings, control, set_aside, models }) {
  const cards = models.map((work) => showWork(findings, work));
  const withheld = control ? html("p", { class: "caution" }, CONTROL) : [];
  return [withheld, html("div", { class: "cards" }, cards), setAside(set_aside)].flat();
}

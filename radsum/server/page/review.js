// The differing reports are patient text, so they are fetched only when someone asks.
import { html, marked, note, request } from "./dom.js";

const [button, status, list] = ["compare", "status", "reports"].map((id) => document.getElementById(id));

function draft({ impression, differences, omitted, unsupported }, version) {
  const words = marked(impression, differences, (piece) => html("ins", {}, piece));
  const faults = `Findings omitted: ${omitted}. Unsupported: ${unsupported}.`;
  return html(
    "div",
    {},
    html("h3", {}, `Version ${version}`),
    html("p", { class: "lines" }, impression ? words : note("It gave no draft.")),
    omitted || unsupported ? html("p", { class: "caution" }, faults) : [],
  );
}

function card(report, versions) {
  return html(
    "article",
    { class: "card" },
    html("h3", {}, `Findings, from ${report.source}`),
    html("p", { class: "lines" }, report.findings),
    html(
      "div",
      { class: "drafts" },
      html("div", {}, html("h3", {}, "The radiologist"), html("p", { class: "lines" }, report.reference)),
      report.drafts.map((each, place) => draft(each, versions[place])),
    ),
  );
}

function outcome({ versions, compared, differing, worse, better, reports }) {
  if (!differing) return `The drafts are the same on all ${compared} test reports.`;
  return (
    `The drafts differ on ${differing} of ${compared} test reports. Version ${versions[1]} omits or ` +
    `makes up more findings on ${worse}, and fewer on ${better}.` +
    (reports.length < differing ? ` These are its worst ${reports.length}.` : "")
  );
}

button?.addEventListener("click", async () => {
  list.replaceChildren();
  status.textContent = "Comparing…";
  try {
    const reply = await request(button.dataset.path);
    status.textContent = outcome(reply);
    list.replaceChildren(...reply.reports.map((report) => card(report, reply.versions)));
  } catch (error) {
    status.textContent = error.message;
  }
});

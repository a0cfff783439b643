import { html, note, request } from "./dom.js";
import { showHistory } from "./history.js";
import { outcome, showInspection } from "./inspection.js";

const [form, text, sample, replace, status, inspection, history] =
  "form text sample replace status inspection history"
    .split(" ")
    .map((id) => document.getElementById(id));
let latest = 0;
let lastModels;

// An impression must never stand beside a report that it was not written for.
function forget() {
  inspection.replaceChildren();
  status.textContent = "";
  return ++latest;
}

async function draft() {
  const ticket = forget();
  status.textContent = "Drafting…";
  try {
    const reply = await request("inspect", { text: text.value });
    if (ticket !== latest) return;
    inspection.replaceChildren(...showInspection(reply));
    status.textContent = outcome(reply.models);
    // After a promotion, the list of versions must not contradict the drafts above it.
    const models = reply.models.map((work) => `${work.alias} ${work.model_version}`).join();
    if (models !== lastModels) listVersions();
    lastModels = models;
  } catch (error) {
    if (ticket === latest) status.textContent = `No draft: ${error.message}`;
  }
}

function useSample() {
  replace.hidden = true;
  text.value = sample.value;
  draft();
}

function listVersions() {
  request("versions").then(
    (reply) => history.replaceChildren(...showHistory(reply)),
    (error) => history.replaceChildren(note(`The versions can't be listed: ${error.message}`)),
  );
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  draft();
});
text.addEventListener("input", () => {
  sample.value = "";
  replace.hidden = true;
  forget();
});
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
// An arrow key changes the list, so it alone never replaces what the user wrote.
sample.addEventListener("change", () => {
  const isOwn = ![...sample.options].some(({ value }) => value.trim() === text.value.trim());
  replace.hidden = !(isOwn && sample.value);
  if (!isOwn && sample.value) useSample();
});
replace.addEventListener("click", () => {
  sample.focus();
  useSample();
});

request("samples").then(
  (samples) =>
    sample.append(...Object.entries(samples).map(([name, value]) => html("option", { value }, name))),
  () => (sample.disabled = true),
);
listVersions();

import { html, note, request } from "./dom.js";
import { showHistory } from "./history.js";
import { showWork } from "./work.js";

const [form, text, sample, status, models, history] = "form text sample status models history"
  .split(" ")
  .map((id) => document.getElementById(id));
let latest = 0;

// An impression must never stand beside a report that it was not written for.
function forget() {
  models.replaceChildren();
  status.textContent = "";
  return ++latest;
}

async function draft() {
  const ticket = forget();
  status.textContent = "Drafting…";
  try {
    const reply = await request("inspect", { text: text.value });
    if (ticket !== latest) return;
    models.replaceChildren(...reply.models.map((work) => showWork(reply.findings, work)));
    status.textContent = "Drafted.";
  } catch (error) {
    if (ticket === latest) status.textContent = `No draft: ${error.message}`;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  draft();
});
text.addEventListener("input", forget);
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
sample.addEventListener("change", () => {
  text.value = sample.value;
  forget();
  if (sample.value) draft();
});

request("samples").then((samples) =>
  sample.append(...Object.entries(samples).map(([name, value]) => html("option", { value }, name))),
);
request("versions").then(
  (reply) => history.replaceChildren(...showHistory(reply)),
  (error) => history.replaceChildren(note(`The versions can't be listed: ${error.message}`)),
);

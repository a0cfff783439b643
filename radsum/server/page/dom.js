// Children are added as nodes or as text, never as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const note = (text) => html("span", { class: "note" }, text);

export function table(columns, rows) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const body = html("tbody", {}, rows.map((cells) => row("td", cells)));
  return html("table", {}, html("thead", {}, row("th", columns)), body);
}

// A proxy in front of the server may answer in its place, and not in JSON.
export async function request(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" } };
  const response = await fetch(path, body && { ...post, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server can't be reached; try again.");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Error(reply?.detail ?? `The server gave no answer (HTTP ${response.status}); try again.`);
}

// A text, cut wherever a span starts or ends. `wrap` makes a node of a piece and the spans over it.
export function marked(text, spans, wrap) {
  const characters = [...text]; // Spans count code points, as Python does.
  const ends = spans.flatMap((span) => [span.start, span.end]);
  const cuts = [...new Set([0, characters.length, ...ends])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const piece = characters.slice(start, end).join("");
    const over = spans.filter((span) => span.start <= start && end <= span.end);
    return over.length ? wrap(piece, over) : piece;
  });
}

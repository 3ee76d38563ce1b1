// Small tools for all pages. Text is only ever added as text, never as markup.

export const $ = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  set(node, attributes);
  node.append(...children.flat(2));
  return node;
}

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function table(caption, headings, rows) {
  const row = ([first, ...rest]) =>
    html("tr", {}, html("th", { scope: "row" }, first), rest.map((cell) => html("td", {}, cell)));
  const head = html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading)));
  return html("table", {}, html("caption", {}, caption), head, rows.map(row));
}

export function signed(number, decimals = 2) {
  const digits = Math.abs(number).toFixed(decimals);
  return Number(digits) ? (number < 0 ? "−" : "+") + digits : digits;
}

export function showError(error) {
  $("error").hidden = !error;
  $("error").textContent = error ? `Sorry: ${error.message}` : "";
}

// A handler whose failure is shown on the page. A form's own submission is stopped.
export const guarded = (work) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  showError(null);
  try {
    await work(event);
  } catch (error) {
    showError(error);
  }
};

export async function ask(route, body) {
  const isFile = body instanceof Blob;
  const request = body && {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  };
  for (;;) {
    const response = await fetch(`api/${route}`, request).catch(() => {
      throw new Error("the server does not answer. Start it again with: tangled serve");
    });
    if (response.status === 503) continue; // the server has already waited a second
    const answer = await response.json().catch(() => ({ detail: response.statusText }));
    if (!response.ok) throw new Error(answer.detail);
    return answer;
  }
}

// All that the page shows is in its address, so any link restores it.
export const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const link = (fields) =>
  `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined))}`;

export function boardField({ notes, ...board }) {
  return JSON.stringify(board);
}

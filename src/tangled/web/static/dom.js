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

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

export function showError(error) {
  $("error").hidden = !error;
  $("error").replaceChildren(error ? `Sorry: ${error.message}` : "");
}

// Thrown to end work for a page that is no longer shown.
export class Superseded extends Error {}

// A handler whose failure is shown on the page. A form's own submission is stopped.
export const guarded = (work) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  showError(null);
  try {
    await work(event);
  } catch (error) {
    if (!(error instanceof Superseded)) showError(error);
  }
};

// `options` are values, or pairs of a value and its text.
export function fill(select, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  if (String([...select.options].map((option) => [option.value, option.text])) !== String(pairs)) {
    select.replaceChildren(...pairs.map(([value, text]) => html("option", { value }, text)));
  }
  select.value = chosen;
}

// All that the page shows is in its address, so any link restores it.
export const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const query = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined && value !== ""));

export const link = (fields) => `#${query(fields)}`;

// Change the address, with no new step for Back.
export const amend = (changes) => history.replaceState(null, "", link({ ...address(), ...changes }));

export function boardField({ notes, ...board }) {
  return JSON.stringify(board);
}

export const vertexName = (board, vertex) => board.labels?.[vertex] ?? String(vertex);

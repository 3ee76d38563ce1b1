// Asking the server. It keeps nothing, so any request can be sent again.

import { $, Superseded } from "./dom.js";

const PAUSE = 1000; // milliseconds
const SILENCE = "The server does not answer. If it has stopped, start it again with: tangled serve.";
const FAULT = "The server failed at a request, and its terminal shows why.";
let shown = 0; // counts what the page has set out to show

// Answers to all earlier requests are now of no use.
export const supersede = () => shown++;

export async function ask(route, body) {
  const [isFile, askedFor] = [body instanceof Blob, shown];
  const request = body && {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  };
  for (;;) {
    const response = await fetch(`api/${route}`, request).catch(() => null);
    const answer = await response?.json().catch(() => undefined);
    const failed = answer === undefined || (response.status >= 500 && response.status !== 503);
    $("offline").hidden = !failed || askedFor !== shown;
    $("offline-cause").textContent = response ? FAULT : SILENCE;
    if (askedFor !== shown) throw new Superseded();
    if (failed) await new Promise((resume) => setTimeout(resume, PAUSE));
    else if (response.ok) return answer;
    else if (response.status !== 503) throw Object.assign(new Error(answer.detail), { field: answer.field });
  }
}

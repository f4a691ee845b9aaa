// Talking to the server, and the last that it said of the session.

import { byId, fill } from "./dom.js";

const token = new URLSearchParams(location.search).get("token");
const UNREACHABLE =
  "The server has stopped. Your earlier answers are on disk: run the same command, and open the address that it prints.";
const watchers = [];
let changing = false;
let changes = 0;
let stateText;

export let state;
export const watch = (watcher) => watchers.push(watcher);
export const classId = (name) => state.classes.find((each) => each.name === name)?.id;

function update(next) {
  const text = JSON.stringify(next);
  if (text === stateText) return;
  [state, stateText] = [next, text];
  for (const watcher of watchers) watcher();
}

function warn(message) {
  const alert = byId("alert");
  if (alert.textContent !== message) fill(alert, message).hidden = !message;
}

/** The server's answer, or undefined once the page has said why there is none. */
async function request(path, body) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  try {
    const response = await fetch(`api/${path}`, { headers, ...options });
    const answer = await response.json().catch(() => ({ detail: "The server failed. Its terminal says why." }));
    if (response.ok) return answer;
    warn(answer.detail);
  } catch {
    warn(UNREACHABLE);
  }
}

export const get = (path, query = {}) => request(`${path}?${new URLSearchParams(query)}`);

export function post(path) {
  warn("");
  return request(path, {});
}

/** Change something. A key pressed meanwhile is dropped: it would answer for a text not yet seen. */
export async function change(path, body = {}) {
  if (changing) return;
  changing = true;
  const answer = await request(path, body);
  changing = false;
  changes++;
  if (answer) {
    warn("");
    update(answer.state);
  }
  return answer;
}

export async function refresh() {
  const before = changes;
  const next = await get("state");
  if (!next || changing || changes !== before) return;
  if (byId("alert").textContent === UNREACHABLE) warn("");
  update(next);
}

// The frame of the page: its tabs, undo, the keys that work anywhere, and keeping up to date.

import { view as card } from "./card.js";
import { view as classes } from "./classes.js";
import { byId, count, fill, number, onKey, quoted, tell } from "./dom.js";
import { stopped } from "./finish.js";
import "./progress.js";
import { view as search } from "./search.js";
import { change, refresh, state, watch } from "./server.js";
import { view as topics } from "./topics.js";

const POLL_MS = 700;
const VIEWS = { label: card, check: card, topics, search, review: card, classes };
const tabs = [...byId("tabs").children];
let current = "label";
let dismissed = "";

const tabOf = (name) => byId(`tab-${name === "check" ? "label" : name}`);

async function open(name, { focus = true, position } = {}) {
  const view = VIEWS[(current = name)];
  for (const tab of tabs) {
    tab.ariaSelected = tab === tabOf(name);
    tab.tabIndex = tab === tabOf(name) ? 0 : -1;
  }
  for (const other of Object.values(VIEWS)) other.panel.hidden = other !== view;
  view.panel.setAttribute("aria-labelledby", tabOf(name).id);
  const opened = view.open(name, position);
  (focus ? view : tabOf(name)).focus(); // At once, so that no key that follows goes astray.
  await opened;
  const lost = document.activeElement === document.body || !document.activeElement.checkVisibility();
  if (current === name && lost) view.focus();
}

async function undo() {
  const reply = state.can_undo && (await change("undo"));
  if (!reply) return;
  const { action, labels, n_texts, position } = reply.undone;
  const what = {
    skip: "the skip",
    bulk: `${quoted(labels)} for ${count(n_texts, "text")}`,
    create: `adding ${count(labels.length, "class", "classes")}`,
    rename: `turning ${quoted(labels.slice(0, 1))} into ${quoted(labels.slice(1))}`,
    delete: `deleting ${quoted(labels)}`,
  };
  const asked = action === "review" ? "review" : current === "check" ? "check" : "label";
  await (position === null ? open(current) : open(asked, { position }));
  tell(`Undid ${what[action] ?? quoted(labels)}.`, position === null ? "" : `Again: ${byId("card-text").textContent.slice(0, 500)}`);
}

for (const element of document.querySelectorAll("[data-view], [data-go]")) {
  element.addEventListener("click", () => open(element.dataset.view ?? element.dataset.go));
}
byId("undo").addEventListener("click", undo);
byId("keys").addEventListener("click", () => byId("keys-dialog").showModal());
byId("dismiss").addEventListener("click", () => {
  dismissed = byId("notice-text").textContent;
  byId("notice").hidden = true;
  VIEWS[current].focus();
});

byId("tabs").addEventListener("keydown", (event) => {
  const beside = (by) => open(tabs.at((tabs.indexOf(tabOf(current)) + by) % tabs.length).dataset.view, { focus: false });
  onKey(event, {
    ...Object.fromEntries(tabs.map(({ dataset }) => [dataset.key, () => open(dataset.view)])),
    ArrowLeft: () => beside(-1),
    ArrowRight: () => beside(1),
    ArrowDown: () => VIEWS[current].focus(),
    Escape: () => VIEWS[current].focus(),
  });
});

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const typing = event.target.matches("input") && event.target.value !== "";
  const command = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key;
  if (command === "s" || (command === "z" && (!typing || event.target.type === "search"))) {
    event.preventDefault();
    byId(command === "s" ? "finish" : "undo").click();
  }
  onKey(event, { Escape: () => tabOf(current).focus(), "?": () => !typing && byId("keys").click() });
  // After a click on nothing, typing still goes where it should.
  if (event.target === document.body && event.key.length === 1 && !command) VIEWS[current].focus();
});

watch(() => {
  document.title = `${state.file} · sparselift`;
  fill(byId("file"), state.file);
  fill(byId("disputed"), number(state.disputed)).hidden = !state.disputed;
  byId("undo").disabled = !state.can_undo;
  const notice = state.notices.join("\n");
  if (byId("notice-text").textContent !== notice) fill(byId("notice-text"), notice);
  byId("notice").hidden = !notice || notice === dismissed;
});

await refresh();
if (state) {
  await open("label");
  while (!stopped) {
    if (!document.hidden) await refresh();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

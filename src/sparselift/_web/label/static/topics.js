// The topics, and the texts of one.

import { Batch } from "./batch.js";
import { byId, count, el, fill, meter, number, showEmpty } from "./dom.js";
import { Listbox } from "./listbox.js";
import { chip } from "./picker.js";
import { change, get, state, watch } from "./server.js";

const CLEAR_MAJORITY = 0.75;
let topics = [];
const [fewer, finer] = [byId("fewer"), byId("finer")];
const list = new Listbox(byId("topics"), {
  onMove: showTopic,
  keys: {
    ArrowRight: () => batch.focus(),
    Enter: () => batch.choose(),
    "+": () => finer.click(),
    "-": () => fewer.click(),
  },
});
const batch = new Batch(byId("topic"), { back: list.element, onDone: () => show(true) });
const finding = () => state.activities.includes("Finding topics");

export const view = {
  panel: byId("topics-view"),
  focus: () => (byId("topics-found").hidden ? byId("topics-none") : list.element).focus(),
  open: () => show(false),
};

fewer.addEventListener("click", () => regroup(Math.ceil(topics.length / 2)));
finer.addEventListener("click", () => regroup(Math.min(2 * topics.length, state.most_topics)));

function regroup(n_topics) {
  view.focus();
  change("regroup", { n_topics });
}

async function show(moveOn) {
  const first = topics[0]?.id;
  topics = (state.first_topic !== null && (await get("topics"))) || [];
  byId("topics-found").hidden = !topics.length;
  byId("topics-none").hidden = true;
  if (!topics.length) return showNone();
  const active = topics[0].id === first ? list.active : 0;
  const next = topics.findIndex((topic, at) => at > active && topic.unlabelled);
  list.show(topics.map(row), moveOn && next >= 0 ? next : active);
  showCount();
  await showTopic();
}

function showCount() {
  const toGo = topics.filter((topic) => topic.unlabelled).length;
  const text = finding() ? "Regrouping…" : `${number(toGo)} to go`;
  if (byId("n-topics").textContent !== text) fill(byId("n-topics"), text);
  fewer.disabled = finding() || topics.length < 2;
  finer.disabled = finding() || topics.length >= state.most_topics;
}

function row({ name, size, unlabelled }) {
  const left = unlabelled === size ? number(size) : unlabelled ? `${number(unlabelled)} left` : "done";
  const element = el("div.item", el("bdi.name", name), el("span.share", left), meter(1 - unlabelled / size));
  element.classList.toggle("done", !unlabelled);
  return element;
}

function showTopic() {
  const { id, name, words, size, unlabelled, labels } = topics[list.active];
  const [usual, times] = labels[0] ?? [name, 0];
  const mixed = times < CLEAR_MAJORITY * (size - unlabelled);
  const soFar = labels.map(([label, n]) => el("span", chip(label), ` ${number(n)}`));
  fill(byId("topic-name"), name);
  fill(byId("topic-words"), words.join(" · "));
  fill(byId("topic-labels"), mixed ? el("b", "Mixed so far") : "So far", soFar).hidden = !labels.length;
  const summary = (shown, total) =>
    `${shown < total ? `${number(shown)} drawn at random from ` : ""}${count(total, "unlabelled text")}`;
  const empty = ["This topic is labelled", "Its texts are under Classes, if you want to change them."];
  const guesses = labels.map(([label, n]) => ({ label, note: `${number(n)} here` }));
  return batch.load({ topic: id }, { ticked: true, text: mixed ? "" : usual, guesses, summary, empty });
}

function showNone() {
  const none = byId("topics-none");
  if (finding()) showEmpty(none, "Finding topics…", "They will appear here. You can label or search meanwhile.");
  else showEmpty(none, "No topics were found", "Label the texts one at a time, or by searching.");
}

watch(async () => {
  if (view.panel.hidden) return;
  if (topics[0]?.id === state.first_topic) return showCount();
  const focused = view.panel.contains(document.activeElement);
  await show(false);
  if (focused) view.focus();
});

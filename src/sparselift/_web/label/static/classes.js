// Adding, renaming, merging and deleting classes, and the texts of each.

import { Batch } from "./batch.js";
import { byId, count, el, fill, meter, number, onKey, quoted, tell, tinted } from "./dom.js";
import { Listbox } from "./listbox.js";
import { change, state } from "./server.js";

const [added, name, target] = ["new-classes", "class-name", "merge-into"].map(byId);
let entries = [];
const list = new Listbox(byId("classes"), {
  onMove: showClass,
  keys: { ArrowRight: () => batch.focus(), Enter: () => (name.focus(), name.select()) },
});
const batch = new Batch(byId("class"), { back: list.element, onDone: () => show() });
const chosen = () => entries[list.active];

export const view = {
  panel: byId("classes-view"),
  focus: () => (entries.length ? list.element : added).focus(),
  open: () => show(),
};

function show(wanted = chosen()?.name ?? null) {
  entries = [...state.classes, ...(state.skipped ? [{ texts: state.skipped }] : [])];
  const most = Math.max(1, ...entries.map((entry) => entry.texts));
  const row = ({ id, name, texts }) =>
    name === undefined
      ? el("div.item.done", el("span.name", "Skipped texts"), el("span.share", number(texts)))
      : tinted(el("div.item", el("span.name", el("span.dot"), el("bdi", name)), el("span.share", number(texts)), meter(texts / most)), id);
  const at = entries.findIndex((entry) => entry.name === wanted);
  list.show(entries.map(row), at < 0 ? Math.max(list.active, 0) : at);
  return showClass();
}

async function showClass() {
  const entry = chosen();
  byId("class-tools").hidden = entry?.name === undefined;
  if (!entry) return batch.clear("No classes yet", "Add their names here, or create them as you label.");
  name.value = entry.name ?? "";
  const others = state.classes.filter((other) => other.name !== entry.name);
  fill(target, new Option("Merge into…", ""), others.map((other) => new Option(other.name, other.name)));
  await batch.load(entry.name === undefined ? {} : { label: entry.name }, {
    ticked: false,
    summary: (shown, total) => `${shown < total ? `${number(shown)} of ` : ""}${count(total, "text")}. Tick any to give ${entry.name ? "another" : "a"} class.`,
    empty: ["No texts yet", "Search for some, or wait for them to be suggested."],
  });
}

async function rename(to) {
  const [from, before] = [chosen().name, state.classes.length];
  if (to === from || !(await change("rename", { old: from, new: to }))) return;
  tell(state.classes.length < before ? `Merged ${quoted([from])} into ${quoted([to])}.` : `Renamed ${quoted([from])} to ${quoted([to])}.`);
  show(to);
  view.focus();
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("rename", () => rename(name.value.trim()));
onSubmit("merge", () => rename(target.value));
onSubmit("add-classes", async () => {
  const names = added.value.split(",").map((each) => each.trim()).filter(Boolean);
  const before = state.classes.length;
  if (!names.length || !(await change("create", { labels: names }))) return;
  tell(`Added ${count(state.classes.length - before, "class", "classes")}.`);
  added.value = "";
  show(names[0]);
});
// A field of one line would run a pasted column of names together.
added.addEventListener("paste", (event) => {
  event.preventDefault();
  const lines = event.clipboardData.getData("text").trim().split(/[\r\n\t]+/);
  added.setRangeText(lines.join(", "), added.selectionStart, added.selectionEnd, "end");
});
added.addEventListener("keydown", (event) => onKey(event, { ArrowDown: view.focus }));
byId("delete").addEventListener("click", async () => {
  const { name, texts } = chosen();
  if (!(await change("delete", { labels: [name] }))) return;
  tell(`Deleted ${quoted([name])}${texts ? ` from ${count(texts, "text")}` : ""}. Undo brings it back.`);
  show();
  view.focus();
});

// One text at a time: those suggested, those drawn at random, or those whose label is disputed.

import { button, byId, chance, count, el, fill, marked, number, quoted, showEmpty, tell, tinted } from "./dom.js";
import { Picker, chip } from "./picker.js";
import { change, classId, get, state, watch } from "./server.js";

const text = byId("card-text");
const picker = new Picker(byId("card-picker"), {
  digits: true,
  onChoose: answer,
  onMove: highlight,
  keys: {
    ArrowRight: skip,
    ArrowLeft: () => byId("undo").click(),
    PageDown: () => text.scrollBy(0, 0.8 * text.clientHeight),
    PageUp: () => text.scrollBy(0, -0.8 * text.clientHeight),
  },
});
let mode = "label";
let card;

picker.input.setAttribute("aria-describedby", "card-text");
byId("skip").addEventListener("click", skip);

export const view = {
  panel: byId("card-view"),
  focus: () => (byId("card").hidden ? byId("card-none") : picker.input).focus(),
  async open(name, position) {
    [mode, card] = [name, undefined];
    const reply = await get("card", position === undefined ? { mode } : { mode, position });
    if (reply && mode === name) show(reply.card);
  },
};

async function answer(labels) {
  const answered = card;
  const reply = card && (await change("answer", { mode, position: card.position, labels }));
  if (!reply || card !== answered) return;
  const verb = String(labels) === String(card.labels) && mode === "review" ? "Kept" : "Labelled";
  const done = labels.length ? `${verb} ${quoted(labels)}.` : "Skipped.";
  show(reply.card);
  if (!view.panel.hidden) view.focus();
  tell(done, card ? `Next: ${card.text.slice(0, 500)}` : byId("card-none").innerText);
}

function skip() {
  answer(mode === "review" ? card?.labels : []);
}

function show(next) {
  card = next;
  byId("welcome").hidden = !card || state.classes.length > 0;
  byId("card").hidden = !card;
  byId("card-none").hidden = Boolean(card);
  if (!card) return showNone();
  const reviewing = mode === "review";
  const kind = reviewing ? "Disputed label" : card.check ? "Random check" : "Suggested text";
  const notes = [
    reviewing ? `${number(state.disputed)} to review` : card.check && "Drawn by chance, to measure accuracy",
    card.copies > 1 && `${count(card.copies, "row")} have this text`,
    card.unshown > 0 && `${count(card.unshown, "more character")} not shown`,
  ];
  fill(byId("card-kind"), kind).classList.toggle("special", reviewing || card.check);
  fill(byId("card-note"), notes.filter(Boolean).join(" · "));
  fill(byId("skip").firstChild, reviewing ? "Keep" : "Skip");
  byId("stop-checking").hidden = mode !== "check";
  const [objection] = card.objection;
  fill(
    byId("card-verdict"),
    objection && ["Labelled ", ...card.labels.map(chip), ", but the other labels point to ", chip(objection.label), ` (${chance(objection.confidence)}).`],
  ).hidden = !objection;
  text.classList.toggle("long", card.text.length > 280);
  if (reviewing) picker.reset({ guesses: choices(objection), held: card.labels.length > 1 ? card.labels : [] });
  else picker.reset({ guesses: card.guesses.map(withReasons) });
  text.scrollTop = 0;
  showHints();
}

/** In a review, Enter keeps the present labels: it takes a choice to change them. */
function choices(objection) {
  const present = card.labels.map((label) => ({ label, note: "present label" }));
  return objection && !card.labels.includes(objection.label) ? [...present, withReasons(objection)] : present;
}

function withReasons(guess) {
  const characters = Array.from(card.text);
  const words = guess.words.map(({ start, end, sense }) => characters.slice(start, end).join("").toLowerCase() + (sense ? ` (${sense})` : ""));
  return { ...guess, reasons: [...new Set(words)].slice(0, 3) };
}

function highlight(option) {
  if (!card) return;
  const shown = option?.words?.length ? option : card.objection[0];
  tinted(fill(text, marked(card.text, shown?.words ?? [])), classId(shown?.label) ?? 0);
}

function showHints() {
  const hint = (keys, what) => el("span", keys.map((key) => el("kbd", key)), ` ${what}`);
  const digits = picker.options.filter((option) => option.digit).length;
  fill(
    byId("card-hints"),
    hint(["Enter"], state.classes.length ? "accept" : "create"),
    digits > 1 && hint([`1–${digits}`], "choose"),
    state.classes.length > 1 && hint(["Shift"], "add several"),
    state.can_undo && hint(["←"], "undo"),
    hint(["Esc"], "tabs"),
  );
}

function showNone() {
  const none = byId("card-none");
  const go = (id, title) => button("button.primary", title, () => byId(id).click());
  if (mode === "review") {
    const advice = "A label comes here when a model trained on the other labels is sure of another class.";
    showEmpty(none, state.activities.includes("Training") ? "Checking the labels…" : "No label is in dispute", advice);
  } else if (mode === "check") {
    showEmpty(none, "Every random check is done", "The accuracy is as exact as this file allows.", go("tab-label", "Go on labelling"));
  } else {
    const advice = [
      state.skipped > 0 && `What you skipped (${count(state.skipped, "text")}) is under Classes.`,
      "Review the labels that the model disputes, or finish to get the labelled file and the model.",
    ];
    showEmpty(none, "No text is left to label", advice.filter(Boolean).join(" "), go("finish", "Finish"));
  }
}

// The text in view never changes under the user's fingers. Only what it lacked is filled in.
watch(async () => {
  if (view.panel.hidden || card === undefined) return;
  const [before, asked] = [card, mode];
  if (card && (mode === "review" || card.guesses.length || !state.has_model)) return;
  const reply = await get("card", card ? { mode, position: card.position } : { mode });
  if (!reply || card !== before || mode !== asked || !picker.blank || (card && picker.active)) return;
  const focused = view.panel.contains(document.activeElement);
  show(reply.card);
  if (focused && !before) view.focus();
});

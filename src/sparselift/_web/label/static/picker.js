// Choosing classes: a combobox that finds or creates one, and gathers several with Shift.

import { chance, el, fill, meter, onKey, tinted } from "./dom.js";
import { Listbox } from "./listbox.js";
import { classId, state } from "./server.js";

const DIGITS = 9;
const MOST_ROWS = 200;
// Rows that are out of sight would take as long to draw as all the rest, so they come later.
const FIRST_ROWS = 12;
const REST_AFTER_MS = 400;
const plain = (name) => name.normalize().toLowerCase().split(/\s+/).filter(Boolean).join(" ");

export function chip(name) {
  const id = classId(name);
  const element = el("span.chip", el("span.dot"), el("bdi", name));
  return id === undefined ? element : tinted(element, id);
}

export class Picker {
  /** `digits`: whether number keys choose. `keys` act only while nothing is typed. */
  constructor(element, { onChoose, onMove = () => {}, digits = false, keys = {} }) {
    Object.assign(this, { onChoose, onMove, digits, guesses: [], held: [], options: [] });
    this.input = Object.assign(el("input"), {
      role: "combobox",
      ariaLabel: "Class",
      ariaAutoComplete: "list",
      autocomplete: "off",
      spellcheck: false,
    });
    this.chips = el("span.chips");
    const list = Object.assign(el("div.options"), { ariaLabel: "Classes" });
    element.classList.add("picker");
    fill(element, el("label.field", this.chips, this.input), list);
    this.list = new Listbox(list, {
      owner: this.input,
      onMove: () => onMove(this.active),
      onClick: (at, event) => this.take(this.options[at], event.shiftKey),
    });
    this.input.setAttribute("aria-controls", list.id);
    list.addEventListener("mousedown", (event) => event.preventDefault());
    this.input.addEventListener("input", () => this.render());
    this.input.addEventListener("keydown", (event) => this.press(event, keys));
  }

  get active() {
    return this.options[this.list.active];
  }

  /** Whether nothing has been typed or gathered. */
  get blank() {
    return !this.input.value && !this.held.length;
  }

  /** Start anew. `guesses` are {label, confidence, words, note}, and the first is highlighted. */
  reset({ guesses = [], held = [], text = "" } = {}) {
    Object.assign(this, { guesses, held: [...held] });
    this.input.value = text;
    this.render();
  }

  /** A few classes keep their places and numbers, so that the fingers can learn them. */
  listed() {
    const guessed = new Map(this.guesses.map((guess) => [guess.label, guess]));
    const all = state.classes.map(({ name, id }) => ({ id, label: name, ...guessed.get(name) }));
    const ranks = [...guessed.keys()].reverse();
    const rank = (option) => ranks.indexOf(option.label);
    const likeliest = all.toSorted((a, b) => rank(b) - rank(a));
    const typed = plain(this.input.value);
    if (typed) return matching(likeliest, typed, this.input.value.trim());
    const few = all.length <= DIGITS;
    const options = (few ? all : likeliest).slice(0, MOST_ROWS);
    // With a class such as "5 stars", a digit must be the start of a name.
    if (this.digits && !all.some(({ label }) => /^\d/.test(label))) {
      const numbered = options.filter((option) => few || guessed.has(option.label));
      numbered.forEach((option, at) => (option.digit = at + 1));
    }
    return options;
  }

  render() {
    this.options = this.listed();
    const first = this.held.length ? undefined : this.guesses[0]?.label;
    const active = this.input.value.trim() ? 0 : this.options.findIndex(({ label }) => label === first);
    this.list.element.hidden = !this.options.length;
    this.input.ariaExpanded = this.options.length > 0;
    this.input.placeholder = this.held.length
      ? "Add another, or press Enter"
      : `Type to ${state.classes.length ? "find or create a" : "name the first"} class`;
    fill(this.chips, this.held.map(chip));
    this.onMove(this.options[active]);
    this.list.show(this.options.slice(0, FIRST_ROWS).map((option) => this.row(option)), active);
    if (active < 0) this.list.element.scrollTop = 0;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.showRest(), REST_AFTER_MS);
  }

  showRest() {
    this.list.add(this.options.slice(this.list.rows.length).map((option) => this.row(option)));
  }

  /** Highlight the next option or the one before, going round at the ends. */
  turn(by) {
    const size = this.options.length;
    this.showRest();
    if (size) this.list.move((Math.max(this.list.active, by < 0 ? 0 : -1) + by + size) % size);
  }

  row({ id, label, digit, confidence, reasons = [], note }) {
    const held = this.held.includes(label);
    const key = Object.assign(digit ? el("kbd", String(digit)) : el("span.no-key"), { ariaHidden: true });
    if (id === undefined) return el("div.option.new", key, el("span.name", "Create ", el("b", el("bdi", label))));
    const row = el(
      "div.option",
      key,
      el("span.name", el("span.dot"), el("bdi", label), held && el("span.tag", "added"), note && el("span.tag", note)),
      confidence !== undefined && [el("span.reasons.text", reasons.join(" · ")), meter(confidence), el("span.share", chance(confidence))],
    );
    if (digit) row.ariaKeyShortcuts = digit;
    return tinted(row, id);
  }

  /** Give `option` along with those gathered; or, to `gather`, add it to them or take it out. */
  take(option, gather) {
    const others = this.held.filter((label) => label !== option?.label);
    const labels = option ? [...others, option.label] : others;
    if (gather) this.reset({ guesses: this.guesses, held: others.length < this.held.length ? others : labels });
    else if (labels.length) this.onChoose(labels);
  }

  press(event, keys) {
    const empty = !this.input.value;
    // Shift turns a digit into a symbol, except on keyboards where digits need Shift.
    const shifted = event.shiftKey && !/^\d$/.test(event.key);
    const digit = Number(shifted ? event.code.match(/^Digit(\d)$/)?.[1] : event.key);
    const numbered = empty && this.options.find((option) => option.digit === digit);
    const once = (action) => () => (event.repeat ? true : action());
    onKey(event, {
      ...(empty && Object.fromEntries(Object.entries(keys).map(([key, action]) => [key, once(action)]))),
      ...(numbered && { [event.key]: once(() => this.take(numbered, shifted)) }),
      Enter: once(() => this.take(this.active, event.shiftKey)),
      ArrowDown: () => this.turn(1),
      ArrowUp: () => this.turn(-1),
      Backspace: () => empty && this.held.length > 0 && this.reset({ guesses: this.guesses, held: this.held.slice(0, -1) }),
      Escape: () => this.digits && !this.blank && this.reset({ guesses: this.guesses }),
    });
  }
}

/** The classes that hold every typed word, those that start with it first; then a new one. */
function matching(options, typed, name) {
  const words = typed.split(" ");
  const closeness = ({ label }) => (plain(label) === typed) + plain(label).startsWith(typed);
  const found = options
    .filter(({ label }) => words.every((word) => plain(label).includes(word)))
    .toSorted((a, b) => closeness(b) - closeness(a))
    .slice(0, MOST_ROWS);
  return found.some(({ label }) => plain(label) === typed) ? found : [...found, { label: name }];
}

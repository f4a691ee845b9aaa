// Many texts at once: look through them, tick those that belong together, and give them a class.

import { byId, count, el, fill, marked, number, quoted, showEmpty, tell } from "./dom.js";
import { Listbox } from "./listbox.js";
import { Picker, chip } from "./picker.js";
import { change, get } from "./server.js";

const FIRST_ROWS = 50;
const MOST_ROWS = 1600;

export class Batch {
  /** `back` is the element that the left arrow leads to, and `onDone` follows a labelling. */
  constructor(panel, { back, onDone }) {
    panel.append(byId("batch").content.cloneNode(true));
    const part = (name) => panel.querySelector(`.${name}`);
    Object.assign(this, { part, back, onDone, rows: [], ticks: [], loads: 0 });
    this.picker = new Picker(part("popover"), { onChoose: (labels) => this.label(labels) });
    this.list = new Listbox(part("texts"), {
      onClick: (at, event) => (event.shiftKey ? this.tickTo(at) : this.toggle(at)),
      keys: {
        " ": () => this.toggle(this.list.active),
        x: () => this.tickTo(this.list.active),
        a: () => this.tickAll(this.ticks.includes(false)),
        m: () => this.more(),
        Enter: () => this.choose(),
        ArrowLeft: () => back.focus(),
      },
    });
    part("all").addEventListener("click", () => this.tickAll(true));
    part("none").addEventListener("click", () => this.tickAll(false));
    part("more").addEventListener("click", () => this.more());
    part("apply").addEventListener("mousedown", (event) => event.preventDefault());
    part("apply").addEventListener("click", () => {
      // The button gives only a class that is in sight: in the field, or highlighted above it.
      const { active, held, input } = this.picker;
      const inSight = document.activeElement === input || active?.label === input.value;
      if ((active && inSight) || (!active && held.length)) this.picker.take(active);
      else this.choose();
    });
  }

  /**
   * Show the texts that `query` names. Those without a label start ticked, if `ticked`. A topic's
   * texts that are not shown count too, unless the user has cut the list short.
   */
  async load(query, { ticked, summary, empty, text = "", guesses = [] }) {
    const load = ++this.loads;
    this.stale = true;
    this.picker.reset({ text, guesses });
    const reply = await get("texts", { ...query, limit: FIRST_ROWS });
    if (!reply || load !== this.loads) return;
    Object.assign(this, { query, summary, limit: FIRST_ROWS, ticks: [], ticked, stale: false });
    this.show(reply, 0);
    if (!reply.rows.length) this.clear(...empty);
  }

  clear(title, advice) {
    this.loads++;
    this.rows = [];
    for (const name of ["batch-top", "texts", "batch-foot"]) this.part(name).hidden = true;
    showEmpty(this.part("empty"), title, advice);
  }

  async more() {
    if (this.stale || this.part("more").hidden) return;
    const load = ++this.loads;
    const reply = await get("texts", { ...this.query, limit: 2 * this.limit });
    if (!reply || load !== this.loads) return;
    this.limit *= 2;
    this.show(reply, this.rows.length);
    this.focus();
  }

  show({ rows, total }, active) {
    const chosen = new Map(this.ticks.map((tick, at) => [this.rows[at].position, tick]));
    Object.assign(this, { rows, total });
    this.ticks = rows.map((row) => chosen.get(row.position) ?? (this.ticked && !row.labels.length));
    for (const name of ["batch-top", "texts", "batch-foot"]) this.part(name).hidden = false;
    this.part("empty").hidden = true;
    this.part("more").hidden = rows.length >= (total ?? Infinity) || rows.length < this.limit || this.limit >= MOST_ROWS;
    fill(this.part("summary"), this.summary(rows.length, total));
    const row = ({ text, words, labels }) =>
      el("div.row", el("span.tick"), Object.assign(el("span.text", marked(text, words)), { dir: "auto" }), el("span.chips", labels.map(chip)));
    this.list.show(rows.map(row), active);
    this.showTicks();
  }

  get unshown() {
    return "topic" in this.query && this.ticked ? this.total - this.rows.length : 0;
  }

  get size() {
    return this.ticks.filter(Boolean).length + this.unshown;
  }

  showTicks() {
    this.list.rows.forEach((row, at) => (row.ariaSelected = this.ticks[at]));
    const apply = fill(this.part("apply"), `Label ${count(this.size, "text")}`);
    apply.disabled = !this.size;
    this.picker.input.ariaLabel = `Class for ${count(this.size, "text")}`;
  }

  toggle(at) {
    this.ticks[at] = !this.ticks[at];
    this.showTicks();
  }

  tickAll(tick) {
    this.ticked = tick;
    this.ticks.fill(tick);
    this.showTicks();
  }

  tickTo(last) {
    this.ticked = false;
    const none = !this.ticks.includes(true);
    this.ticks = this.ticks.map((tick, at) => at <= last && (tick || none));
    this.showTicks();
    tell("", `${number(this.size)} ticked.`);
  }

  focus() {
    this.list.element.focus();
  }

  choose() {
    this.picker.input.focus();
    this.picker.input.select();
  }

  async label(labels) {
    if (this.stale) return;
    if (!this.size) return tell("Tick some texts first.");
    const positions = (ticked) => this.rows.filter((_, at) => this.ticks[at] === ticked).map((row) => row.position);
    const texts = this.unshown ? { topic: this.query.topic, without: positions(false) } : { positions: positions(true) };
    const reply = await change("bulk", { labels, ...texts });
    if (!reply) return;
    tell(`Labelled ${count(reply.labelled, "text")} ${quoted(labels)}.`);
    this.stale = true;
    this.back.focus();
    await this.onDone();
  }
}

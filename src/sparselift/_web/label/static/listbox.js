// A list with one active row, which the arrow keys move while the focus stays where it is.

import { fill, onKey } from "./dom.js";

let made = 0;

export class Listbox {
  /** `owner` is the element that has the focus: the list itself, or a combobox's input. */
  constructor(element, { owner = element, onMove = () => {}, onClick = () => {}, keys = {} }) {
    Object.assign(this, { element, owner, onMove, active: -1 });
    element.id ||= `list-${made++}`;
    element.role = "listbox";
    element.tabIndex = owner === element ? 0 : -1;
    element.addEventListener("click", (event) => {
      const at = this.rows.indexOf(event.target.closest("[role=option]"));
      if (at < 0) return;
      this.move(at);
      onClick(at, event);
    });
    element.addEventListener("keydown", (event) =>
      onKey(event, {
        ArrowDown: () => this.step(1),
        ArrowUp: () => this.step(-1),
        PageDown: () => this.step(10),
        PageUp: () => this.step(-10),
        Home: () => this.step(-Infinity),
        End: () => this.step(Infinity),
        ...keys,
      }),
    );
  }

  get rows() {
    return [...this.element.children];
  }

  show(rows, active) {
    fill(this.element);
    this.add(rows);
    this.mark(Math.min(active, rows.length - 1));
  }

  add(rows) {
    const first = this.element.children.length;
    rows.forEach((row, at) => Object.assign(row, { id: `${this.element.id}-${first + at}`, role: "option" }));
    this.element.append(...rows);
  }

  step(by) {
    if (this.rows.length) this.move(Math.max(0, Math.min(this.active + by, this.rows.length - 1)));
  }

  move(at) {
    this.mark(at);
    this.onMove(at);
  }

  mark(at) {
    this.active = at;
    const rows = this.rows;
    rows.forEach((row, place) => {
      row.classList.toggle("active", place === at);
      if (!this.element.ariaMultiSelectable) row.ariaSelected = place === at;
    });
    if (at < 0) return this.owner.removeAttribute("aria-activedescendant");
    this.owner.setAttribute("aria-activedescendant", rows[at].id);
    // Unlike scrollIntoView, this never moves the page.
    const [list, row] = [this.element, rows[at]].map((element) => element.getBoundingClientRect());
    this.element.scrollTop += Math.min(row.top - list.top, Math.max(0, row.bottom - list.bottom));
  }
}

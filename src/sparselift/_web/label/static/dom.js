// Building the page. Strings only ever become text nodes, so users' text stays text.

export const byId = (id) => document.getElementById(id);
export const number = (n) => n.toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const chance = (share) => (share < 0.005 ? "<1%" : share > 0.995 ? ">99%" : percent(share));
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const quoted = (names) => names.map((name) => `“${name}”`).join(" and ");

/** An element, as in el("span.muted", "text"). Children that are false or null are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export function styled(element, property, value) {
  element.style.setProperty(property, value);
  return element;
}

export const meter = (share) => el("span.meter", styled(el("span"), "width", `${100 * share}%`));

/** Steps of the golden angle keep any few classes far apart in hue. */
export const tinted = (element, id) => styled(element, "--hue", (255 + 137.5 * id) % 360);

/** A text with its spans marked. The server counts code points, which is what Array.from gives. */
export function marked(text, spans) {
  const characters = Array.from(text);
  const piece = (start, end) => characters.slice(start, end).join("");
  const pieces = [];
  let done = 0;
  for (const { start, end, strength } of spans.toSorted((a, b) => a.start - b.start)) {
    if (start < done) continue;
    pieces.push(piece(done, start), styled(el("mark", piece(start, end)), "--strength", strength));
    done = end;
  }
  return [...pieces, piece(done)];
}

export function showEmpty(element, title, advice, ...more) {
  fill(element, el("h2", title), el("p.muted", advice), ...more).hidden = false;
}

export function button(selector, text, onClick) {
  const element = el(selector, text);
  element.addEventListener("click", onClick);
  return element;
}

let toastTimer;

/** Say what was done. A screen reader also hears `next`. */
export function tell(message, next = "") {
  byId("announce").textContent = `${message} ${next}`;
  if (!message) return;
  const toast = fill(byId("toast"), message);
  toast.classList.add("shown");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.classList.remove("shown"), 2500);
}

/** Run the action for an event's key, if there is one. An action returns false to pass. */
export function onKey(event, actions) {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (action && action() !== false) event.preventDefault();
}

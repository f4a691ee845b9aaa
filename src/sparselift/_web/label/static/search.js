// Searching the texts, to label the hits.

import { Batch } from "./batch.js";
import { byId, count, onKey } from "./dom.js";
import { state, watch } from "./server.js";

const PAUSE_MS = 150;
const query = byId("query");
const batch = new Batch(byId("hits"), { back: query, onDone: () => (query.select(), search()) });
let timer;
let waiting = false;

export const view = { panel: byId("search-view"), focus: () => query.focus(), open: search };

async function search() {
  clearTimeout(timer);
  waiting = !state.has_index;
  if (waiting) return batch.clear("Indexing the texts…", "The hits will appear here.");
  if (!query.value.trim()) {
    return batch.clear("Find a kind of text", "Describe it in a few words. Synonyms match too, and you can label all the hits at once.");
  }
  await batch.load(
    { query: query.value },
    { ticked: true, summary: (shown) => `${count(shown, "hit")}, best first`, empty: ["No hits", "Try other words."] },
  );
}

query.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, PAUSE_MS);
});
query.addEventListener("keydown", (event) => {
  const toHits = async () => {
    if (batch.stale || batch.query?.query !== query.value) await search();
    batch.focus();
  };
  onKey(event, { Enter: toHits, ArrowDown: toHits });
});

watch(() => waiting && state.has_index && search());

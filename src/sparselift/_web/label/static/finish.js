// Writing the labelled file and the model, and stopping the server.

import { byId, count, el, fill } from "./dom.js";
import { post } from "./server.js";

const dialog = byId("finish-dialog");
const say = (title, ...body) => (fill(byId("finish-title"), title), fill(byId("finish-body"), ...body));
const file = (path, what) => el("li", el("code.text", path), el("span.muted", what));

export let stopped = false;

byId("finish").addEventListener("click", async () => {
  say("Saving…", el("p.muted", "Writing the labelled file, and training the model on all labels."));
  dialog.showModal();
  const saved = await post("save");
  if (!saved) return dialog.close();
  if (!saved.output) return say("Nothing to save yet", el("p.muted", "No text has a label."));
  say(
    "Saved",
    el("ul.files", file(saved.output, `${count(saved.n_rows, "row")} with a label`), saved.model && file(saved.model, "A model of all these labels")),
    saved.model ? [el("p.muted", "To label new texts with it:"), el("pre.text", saved.command)] : el("p.muted", saved.why_no_model),
  );
});

byId("stop").addEventListener("click", async () => {
  if (!(await post("stop"))) return dialog.close();
  stopped = true;
  fill(byId("finish-title"), "Finished");
  byId("finish-body").append(el("p", "You can close this tab. Run the same command to go on later."));
  byId("finish-buttons").hidden = true;
  dialog.addEventListener("close", () => dialog.showModal());
});

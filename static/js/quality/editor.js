// Sends edits one at a time and shows each at once. Mouse and keyboard both end up here.

const DRAG_PX = 4;
const HINTS = {
  zoom: "Drag to zoom in, and double-click to see everything.",
  artefact: "Drag across the span to mark.",
  beats: "Click a gap to add a beat. Drag a beat to move it, or click it to delete it.",
};

export class Editor {
  #queue = Promise.resolve();
  #begun = null; // an artefact or a move that has its first time only

  constructor(root, view, say) {
    Object.assign(this, { root, view, say, tool: "zoom" });
    this.surface = root.querySelector(".surface");
    this.chosen = root.querySelector(".chosen");
    this.surface.addEventListener("pointerdown", (event) => this.#press(event));
    this.surface.addEventListener("pointermove", (event) => this.#drag(event));
    this.surface.addEventListener("pointerup", (event) => this.#release(event));
    this.surface.addEventListener("pointercancel", () => this.cancel());
  }

  get hint() {
    return HINTS[this.tool];
  }

  get isMidway() {
    return this.#begun !== null;
  }

  choose(tool) {
    this.tool = tool;
    this.surface.hidden = tool === "zoom";
    for (const button of this.root.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
    this.cancel();
  }

  cancel() {
    this.#begun = this.pressed = null;
    this.showChosen();
    this.say("");
  }

  showChosen() {
    this.chosen.hidden = !this.#begun;
    if (!this.#begun) return;
    const edges = [this.#begun.time, this.view.time].map((time) => this.view.pixelAt(time));
    this.chosen.style.left = `${Math.min(...edges)}px`;
    this.chosen.style.width = `${Math.abs(edges[1] - edges[0])}px`;
  }

  markArtefact() {
    this.#twoSteps("artefact", this.view.time, "Move the cursor to the artefact’s other end, then press A again.");
  }

  moveBeat() {
    const beat = this.#begun?.action === "move_beat" ? this.#begun.time : this.#beatAtCursor();
    if (beat !== undefined) this.#twoSteps("move_beat", beat, "Move the cursor to where the beat belongs, then press M again.");
  }

  addBeat() {
    if (this.#beatsInView()) this.#send("add_beat", this.view.time);
  }

  deleteBeat() {
    const beat = this.#beatAtCursor();
    if (beat !== undefined) this.#send("delete_beat", beat);
  }

  // With no address, the latest edit as it stands once earlier requests are through.
  undo(address) {
    this.#queue = this.#queue.then(() => {
      address ??= document.querySelector("[data-undo]")?.dataset.undo;
      return address ? this.#post(address) : this.say("There is nothing to undo.");
    });
  }

  #beatsInView() {
    if (!this.view.figure.beats) this.say("Zoom in on an ECG or pulse channel until its beats show.", true);
    return Boolean(this.view.figure.beats);
  }

  #beatAtCursor() {
    if (!this.#beatsInView()) return undefined;
    const beat = this.view.beatNear(this.view.time);
    if (beat === undefined) this.say("There is no beat at the cursor. J and K step from beat to beat.", true);
    return beat;
  }

  #twoSteps(action, time, prompt) {
    if (this.#begun?.action === action) return this.#send(action, this.#begun.time, this.view.time);
    this.#begun = { action, time };
    this.showChosen();
    this.say(prompt);
  }

  #press(event) {
    if (event.button !== 0 || (this.tool === "beats" && !this.#beatsInView())) return;
    this.surface.setPointerCapture(event.pointerId);
    const time = this.view.timeAt(event.clientX);
    const beat = this.tool === "beats" ? this.view.beatNear(time) : undefined;
    this.pressed = { x: event.clientX };
    if (this.tool === "artefact") this.#begun = { action: "artefact", time };
    else this.#begun = beat === undefined ? null : { action: "move_beat", time: beat };
    this.view.show(beat ?? time);
  }

  #drag(event) {
    const time = this.view.timeAt(event.clientX);
    const onBeat = this.tool === "beats" && this.view.beatNear(time) !== undefined;
    this.surface.style.cursor = onBeat ? "ew-resize" : "";
    if (!this.pressed) return;
    this.pressed.dragged ||= Math.abs(event.clientX - this.pressed.x) >= DRAG_PX;
    if (this.pressed.dragged) this.view.show(time);
  }

  #release() {
    if (!this.pressed) return;
    const begun = this.#begun;
    if (!begun) this.#send("add_beat", this.view.time);
    else if (this.pressed.dragged) this.#send(begun.action, begun.time, this.view.time);
    else if (this.tool === "beats") this.#send("delete_beat", begun.time);
    else this.cancel();
  }

  #send(action, from, to = from) {
    this.cancel();
    const body = new URLSearchParams({ action, from_s: from, to_s: to });
    this.#queue = this.#queue.then(() => this.#post(this.root.dataset.editUrl, body));
  }

  async #post(address, body) {
    this.say("Saving…");
    const headers = { "X-CSRFToken": this.root.dataset.token };
    const answer = await fetch(address, { method: "POST", body, headers }).catch(() => null);
    const list = answer && (await replacePart("edits", answer));
    if (!list) return this.say("That was not saved. Check the connection and reload the page.", true);
    await this.view.refresh().catch(() => {});
    this.say(list.dataset.outcome, !answer.ok);
  }
}

// Swaps in the part of the page that the server sent. Null if it sent something else.
export async function replacePart(name, answer) {
  const selector = `[data-part="${name}"]`;
  const part = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector(selector);
  if (part) document.querySelector(selector).replaceWith(part);
  return part;
}

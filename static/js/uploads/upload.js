// The drop zone: gathers files, queues them and shows how far each is.
import { Refusal, Sender } from "./transfer.js";

const AT_ONCE = 4;
const ANNOUNCED_TOGETHER = 500;
const LITTER = /(^|\/)(\.|~\$|__MACOSX\/|thumbs\.db$|desktop\.ini$)/i;

const zone = document.getElementById("drop");
const arrived = document.getElementById("arrived");
const panel = document.getElementById("sending");
const part = (name) => panel.querySelector(`[data-part=${name}]`);
const totals = { files: 0, ended: 0, refused: 0, bytes: 0, sent: 0 };
let connected = true;
let queue = Promise.resolve();

const sender = new Sender(zone.dataset.announce, zone.dataset.token, (up) => {
  connected = up;
  showTotals();
});
const busy = () => totals.ended < totals.files;
const megabytes = (bytes) => (bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 });

function showTotals() {
  const count = `${totals.ended - totals.refused} of ${totals.files} arrived`;
  const state = totals.refused ? `${count}, ${totals.refused} refused` : count;
  part("state").textContent = connected || !busy() ? state : "The connection is lost. Sending carries on when it is back.";
  part("amount").textContent = totals.bytes < 2 ** 17 ? "" : `${megabytes(totals.sent)} of ${megabytes(totals.bytes)} MB`;
  part("total").value = totals.bytes ? totals.sent / totals.bytes : 1;
}

class Transfer {
  sent = 0;

  constructor({ name, file }) {
    Object.assign(this, { name, file });
    this.row = panel.querySelector("template").content.firstElementChild.cloneNode(true);
    [this.label, this.bar, this.state] = this.row.children;
    this.label.textContent = this.bar.ariaLabel = name;
    panel.querySelector("ul").append(this.row);
    totals.files += 1;
    totals.bytes += file.size;
  }

  advance(sent) {
    totals.sent += sent - this.sent;
    this.sent = sent;
    this.bar.value = this.file.size ? sent / this.file.size : 1;
    this.state.textContent = `${Math.floor(100 * this.bar.value)}%`;
    showTotals();
  }

  async run(reply) {
    try {
      if (reply.refusal) throw new Refusal(reply.refusal);
      await sender.send(this.file, reply, (sent) => this.advance(sent));
      this.advance(this.file.size);
      this.state.textContent = reply.received && reply.received === this.file.size ? "Already here" : "Arrived";
    } catch (error) {
      this.advance(0);
      totals.bytes -= this.file.size;
      totals.refused += 1;
      this.row.className = "refused";
      this.state.textContent = error.message;
      this.row.parentElement.prepend(this.row);
    }
    totals.ended += 1;
    showTotals();
  }
}

async function sendAll(transfers) {
  // All are announced first, so that the server knows what is missing if the page is closed.
  const waiting = [];
  for (let first = 0; first < transfers.length; first += ANNOUNCED_TOGETHER) {
    const some = transfers.slice(first, first + ANNOUNCED_TOGETHER);
    const replies = await sender.announce(some).catch((error) => some.map(() => ({ refusal: error.message })));
    waiting.push(...some.map((transfer, number) => [transfer, replies[number]]));
  }
  const shared = waiting.values();
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    for (const [transfer, reply] of shared) await transfer.run(reply);
  }));
  if (!busy()) arrived.dispatchEvent(new Event("settled"));
}

function add(entries) {
  const transfers = entries.filter(({ name }) => !LITTER.test(name)).map((entry) => new Transfer(entry));
  if (!transfers.length) return;
  arrived.replaceChildren();
  panel.hidden = false;
  showTotals();
  queue = queue.then(() => sendAll(transfers));
}

async function filesBelow(entry) {
  if (entry.isFile) return [{ name: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
  const reader = entry.createReader();
  const children = [];
  // A folder is handed over a hundred entries at a time.
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) children.push(...some);
  return (await Promise.all(children.map(filesBelow))).flat();
}

function addChosen(input) {
  add([...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file })));
  input.value = "";
}

// On a slow line, files can be chosen before this script has arrived.
zone.querySelectorAll("input").forEach(addChosen);
zone.addEventListener("change", ({ target }) => addChosen(target));
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    zone.classList.toggle("over", name === "dragover");
  });
}
document.addEventListener("drop", async ({ dataTransfer }) => {
  const found = [...dataTransfer.items].filter(({ kind }) => kind === "file").map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesBelow(entry) : { name: file.name, file };
  });
  add((await Promise.all(found)).flat());
});
addEventListener("beforeunload", (event) => busy() && event.preventDefault());

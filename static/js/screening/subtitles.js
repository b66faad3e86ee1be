// Lists the subtitles that match a search, each of which jumps to its time. Enter takes the next.
import { formatTime } from "../player/clock.js";

const MOST_LISTED = 200;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[’‘]/g, "'").toLowerCase().trim();

function row([start, , text]) {
  const button = Object.assign(document.createElement("button"), { className: "quiet" });
  button.dataset.seek = start;
  button.append(Object.assign(document.createElement("time"), { textContent: formatTime(start) }), text);
  const item = document.createElement("li");
  item.append(button);
  return item;
}

for (const root of document.querySelectorAll(".subtitles")) {
  const [form, input, status, list] = ["form", "input", "[role=status]", "ol"].map((part) => root.querySelector(part));
  const lines = JSON.parse(root.querySelector("script").textContent);
  let [matches, current] = [lines, -1];

  function show(first) {
    const listed = matches.slice(first, first + MOST_LISTED);
    list.replaceChildren(...listed.map(row));
    const count = `${matches.length.toLocaleString("en")} ${matches.length === 1 ? "line" : "lines"}`;
    status.textContent = !matches.length ? "No line has that." : listed.length < matches.length ? `${count}. Search to reach the rest.` : count;
  }

  input.oninput = () => {
    const wanted = folded(input.value);
    [matches, current] = [lines.filter((line) => folded(line[2]).includes(wanted)), -1];
    show(0);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!matches.length) return;
    current = (current + 1) % matches.length;
    show(current - (current % MOST_LISTED));
    const button = list.children[current % MOST_LISTED].firstChild;
    button.setAttribute("aria-current", "true");
    list.scrollTop += button.getBoundingClientRect().top - list.getBoundingClientRect().top;
    button.click();
  };
  input.oninput();
}

// Lanes on one time axis, under a playhead. The playhead is an element over the chart, so
// playing never redraws it.
import { draw, onThemeChange } from "../theme.js";

export class Timeline {
  #request;

  // `options`: the whole span, `onSeek(time)`, `onZoom()`, and a `detailUrl` to ask when zoomed.
  constructor(root, figure, options) {
    Object.assign(this, options, { root, figure, span: options.whole, time: 0 });
    this.chart = root.querySelector(".lanes");
    this.playhead = root.querySelector(".playhead");
    this.ready = this.#draw().then(() => this.#listen());
  }

  get zoomed() {
    return this.span[1] - this.span[0] < this.whole[1] - this.whole[0] - 1e-6;
  }

  show(time) {
    this.time = time;
    const share = (time - this.span[0]) / (this.span[1] - this.span[0]);
    this.playhead.hidden = share < 0 || share > 1;
    this.playhead.style.translate = `${this.figure.layout.margin.l + share * this.width}px`;
  }

  setFigure(figure) {
    this.figure = figure;
    return this.#draw();
  }

  async zoom(span) {
    const inside = [Math.max(span[0], this.whole[0]), Math.min(span[1], this.whole[1])];
    this.span = inside[1] > inside[0] ? inside : this.whole;
    await this.#draw();
    this.onZoom();
    if (!this.detailUrl) return;
    const url = new URL(this.detailUrl, location);
    url.searchParams.set("from", this.span[0]);
    url.searchParams.set("to", this.span[1]);
    const request = (this.#request = fetch(url).then((answer) => (answer.ok ? answer.json() : null)));
    const figure = await request;
    if (figure && request === this.#request) await this.setFigure(figure);
  }

  async #draw() {
    const xaxis = { ...this.figure.layout.xaxis, range: [...this.span] };
    await draw(this.chart, { ...this.figure, layout: { ...this.figure.layout, xaxis } }, { doubleClick: false });
    this.#measure();
  }

  #measure() {
    const { l, r, t, b } = this.figure.layout.margin;
    this.width = this.chart.clientWidth - l - r;
    this.playhead.style.inset = `${t}px auto ${b}px 0`;
    this.root.style.setProperty("--left", `${l}px`);
    this.root.style.setProperty("--from", this.span[0]);
    this.root.style.setProperty("--length", this.span[1] - this.span[0]);
    this.show(this.time);
  }

  #listen() {
    new ResizeObserver(() => this.#measure()).observe(this.chart);
    onThemeChange(() => this.#draw());
    this.chart.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) this.zoom(this.chart.layout.xaxis.range);
    });
    this.chart.on("plotly_doubleclick", () => this.zoom(this.whole));
    // Plotly reports clicks on data points only, and covers the page while a button is down.
    this.chart.addEventListener("pointerdown", (down) => {
      if (down.button !== 0 || down.target.closest(".legend")) return;
      addEventListener("pointerup", (up) => this.#click(down, up), { once: true });
    });
  }

  #click(down, up) {
    if (Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 6) return;
    const left = this.chart.getBoundingClientRect().left + this.figure.layout.margin.l;
    const share = (down.clientX - left) / this.width;
    if (share >= 0 && share <= 1) this.onSeek(this.span[0] + share * (this.span[1] - this.span[0]));
  }
}

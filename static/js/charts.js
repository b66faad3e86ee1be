// Draws every `.chart` from the JSON script that follows it, and offers charts and tables as files.
import { offerChart, offerTable } from "./charts/downloads.js";
import { draw, onThemeChange } from "./theme.js";

const figureOf = (chart) => JSON.parse(chart.nextElementSibling.textContent);

function offerNew() {
  for (const found of document.querySelectorAll(":is(.chart, .player .lanes, .block table):not([data-offered])")) {
    found.dataset.offered = "";
    if (found.matches("table")) offerTable(found);
    else offerChart(found, found.getAttribute("aria-label") ?? document.querySelector("h1").textContent.trim());
  }
}

async function drawNew() {
  offerNew();
  for (const chart of document.querySelectorAll(".chart:not([data-drawn])")) {
    chart.dataset.drawn = "";
    const figure = figureOf(chart);
    await draw(chart, figure);
    chart.on("plotly_click", ({ points: [point] }) => {
      const address = figure.links?.[point.curveNumber]?.[point.pointNumber];
      if (address) location.assign(address);
    });
    await new Promise((resume) => setTimeout(resume)); // lets the first charts show at once
  }
}

drawNew();
document.addEventListener("htmx:afterSettle", drawNew);
onThemeChange(() => {
  for (const chart of document.querySelectorAll(".chart[data-drawn]")) draw(chart, figureOf(chart));
});

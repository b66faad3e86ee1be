// Behaviour that any page can ask for with a data attribute.
import { copyFrom } from "./clipboard.js";

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The new page gives the focus back, so that the keyboard can go on through the choices.
for (const form of document.querySelectorAll("form[data-submit-on-change]")) {
  form.addEventListener("change", ({ target }) => {
    sessionStorage.changed = target.name;
    form.requestSubmit();
  });
  form.elements[sessionStorage.changed]?.focus?.({ preventScroll: true });
  addEventListener("load", () => delete sessionStorage.changed);
}

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target)) menu.open = false;
  }
  const button = event.target.closest("[data-copy]");
  if (button) copyFrom(document.getElementById(button.dataset.copy), button);
});

// data-when="until=fixed marker": a field that matters only with those values of another.
for (const field of document.querySelectorAll("[data-when]")) {
  const [name, values] = field.dataset.when.split("=");
  const follow = () => {
    field.disabled = field.closest(".field").hidden = !values.split(" ").includes(field.form.elements[name].value);
  };
  field.form.addEventListener("change", follow);
  addEventListener("pageshow", follow);
  follow();
}

// These links take along the part of the address that holds a player's time and zoom.
for (const event of ["click", "auxclick"]) {
  document.addEventListener(event, ({ target }) => {
    const link = target.closest("a[data-keeps-view], [data-keeps-view] a");
    if (link) link.hash = location.hash;
  });
}

document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.firstElementChild.focus();
});

// Each further poll would start the reload afresh, so a page slower than the polls would never load.
let reloading = false;
document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (reloading) event.preventDefault();
  reloading ||= event.detail.xhr.getResponseHeader("HX-Refresh") === "true";
});

// A polled panel is replaced whole, so keep its log at the newest line.
document.addEventListener("htmx:load", () => {
  for (const log of document.querySelectorAll(".log")) log.scrollTop = log.scrollHeight;
});

// Not every browser lets the keyboard scroll a box that holds nothing to focus.
const scrollers = new ResizeObserver((changes) => {
  for (const { target: box } of changes) {
    if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
});
function watchScrollers() {
  scrollers.disconnect();
  for (const box of document.querySelectorAll(".scroll, .flush, .log")) scrollers.observe(box);
}
watchScrollers();
document.addEventListener("htmx:afterSettle", watchScrollers);

for (const select of document.querySelectorAll("[data-guess-zone] select[name=time_zone]")) {
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ([...select.options].some((option) => option.value === here)) select.value = here;
}

// On a phone the sidebar is a strip that scrolls sideways.
const currentPage = document.querySelector('.sidebar [aria-current="page"]');
if (currentPage) currentPage.parentElement.scrollLeft = currentPage.offsetLeft - innerWidth / 3;

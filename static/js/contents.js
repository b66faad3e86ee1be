// Lists a long page's sections, and marks the one being read.

const FEWEST = 3;
const bar = document.querySelector(".contents");
const headings = [...document.querySelectorAll("main > section > h2")];

function linkTo(heading, number) {
  heading.parentElement.id = `section-${number + 1}`;
  return Object.assign(document.createElement("a"), {
    href: `#${heading.parentElement.id}`,
    textContent: heading.textContent,
  });
}

function markCurrent() {
  const readingLine = innerHeight / 3;
  const passed = headings.findLastIndex((heading) => heading.getBoundingClientRect().top < readingLine);
  const current = bar.children[Math.max(passed, 0)];
  if (current.ariaCurrent) return;
  for (const link of bar.children) link.ariaCurrent = link === current ? "location" : null;
  bar.scrollLeft = current.offsetLeft - (bar.clientWidth - current.offsetWidth) / 2;
}

if (headings.length >= FEWEST) {
  bar.append(...headings.map(linkTo));
  bar.hidden = false;
  markCurrent();
  addEventListener("scroll", markCurrent, { passive: true });
}

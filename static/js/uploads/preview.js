// A correction that was typed but not applied would be lost without a word, so ask first.

const changed = new Set();
document.addEventListener("input", ({ target }) => target.form?.matches("[data-corrections]") && changed.add(target.form));
document.addEventListener("submit", (event) => {
  const unapplied = [...changed].find((form) => form !== event.target);
  if (!unapplied || event.submitter?.dataset.confirm) return;
  if (!confirm("Some corrections have not been applied. Go on without them?")) {
    event.preventDefault();
    unapplied.querySelector("button").focus();
  }
});

// Questions asked together usually share a scale, so an end that is typed fills the empty ones.
document.addEventListener("change", ({ target }) => {
  const end = target.form?.matches("[data-corrections]") && target.name.match(/^(low|high)\d+$/);
  if (!end) return;
  for (const other of target.form.querySelectorAll(`input[name^="${end[1]}"]:enabled`)) other.value ||= target.value;
});

// The page is reloaded once the files have been read again, and would lose its place.
if (location.hash) history.scrollRestoration = "manual";
const corrected = document.getElementById(location.hash.slice(1));
if (corrected?.matches(".file-set ~ .file-set")) corrected.scrollIntoView();

// Unlike the clipboard's own interface, `execCommand` keeps italics, and works without HTTPS.
const SHOWN_MS = 2000;

export function copyFrom(source, button) {
  if (source.select) source.select();
  else getSelection().selectAllChildren(source);
  document.execCommand("copy");
  const label = button.lastChild;
  button.dataset.label ??= label.textContent;
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = button.dataset.label), SHOWN_MS);
}

export function copyText(text, button) {
  const field = Object.assign(document.createElement("input"), { value: text, className: "visually-hidden" });
  button.after(field);
  copyFrom(field, button);
  field.remove();
  button.focus({ preventScroll: true });
}

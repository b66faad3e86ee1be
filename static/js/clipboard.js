// Unlike the clipboard's own interface, `execCommand` keeps italics, and works without HTTPS.
const SHOWN_MS = 2000;

function copy(button) {
  document.execCommand("copy");
  const label = button.lastChild;
  button.dataset.label ??= label.textContent;
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = button.dataset.label), SHOWN_MS);
}

export function copyFrom(source, button) {
  if (source.select) source.select();
  else getSelection().selectAllChildren(source);
  copy(button);
}

export function copyText(text, button) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  copy(button);
  document.removeEventListener("copy", fill);
}

// A result goes as soon as its settings change, so that only what was seen can be saved.

document.querySelector("[data-inputs]")?.addEventListener("input", () => document.querySelector("[data-result]")?.remove());

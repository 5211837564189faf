// What every page does. Listeners sit on the document, so fragments loaded later behave too.
import "./forms.js";
import "./live.js";
import "./overlays.js";
import "./picker.js";
import { isTyping, on } from "./dom.js";

on("click", "[data-copy]", async (button) => {
  const holder = button.closest(".copy");
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(button.dataset.copy);
  } else {
    // Plain HTTP on an office network has no clipboard API.
    const field = Object.assign(document.createElement("textarea"), { value: button.dataset.copy });
    holder.append(field);
    field.select();
    document.execCommand("copy");
    field.remove();
    button.focus();
  }
  const note = holder.querySelector("[data-copied]");
  note.textContent = note.dataset.copied;
  setTimeout(() => (note.textContent = ""), 2000);
});

on("click", ".sidebar-toggle", (button) => {
  button.setAttribute("aria-expanded", button.closest(".sidebar").classList.toggle("open"));
});

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key !== "/" || !search || isTyping(event)) return;
  event.preventDefault();
  if (!search.offsetParent) document.querySelector(".sidebar-toggle").click();
  search.select();
});

for (const current of document.querySelectorAll(":is(.tabs, .settings .nav) [aria-current]")) {
  const strip = current.parentElement;
  strip.scrollLeft = current.offsetLeft - strip.offsetLeft - strip.clientWidth / 3;
}

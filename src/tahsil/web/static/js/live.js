// Parts of a page that the server redraws: previews of a form, and work in progress.
import { fetchLatest, on } from "./dom.js";

async function redraw(target, pause) {
  const form = target.closest("form");
  const fields = [...new FormData(form)];
  const body = new URLSearchParams(fields.filter(([, value]) => typeof value === "string"));
  const html = await fetchLatest(target, target.dataset.preview, { method: "POST", body }, pause);
  if (html === null) return;
  target.innerHTML = html;
  // A refused form already says what is wrong, beside the field.
  const errors = [...form.querySelectorAll(".field-error, [role=alert]")];
  for (const remark of target.querySelectorAll(":scope > .notice, :scope > p")) {
    const text = remark.textContent.trim();
    if (errors.some((error) => error !== remark && error.textContent.includes(text))) remark.remove();
  }
  target.dispatchEvent(new Event("redrawn", { bubbles: true }));
}

on("input", "form", (form, event) => {
  for (const target of form.querySelectorAll("[data-preview]")) {
    // Redrawing a field while someone types in it would take the cursor away.
    if (!target.contains(event.target)) redraw(target);
  }
});
for (const target of document.querySelectorAll("[data-preview]:empty")) redraw(target, 0);

async function follow(part) {
  const html = await fetchLatest(part, document.body.dataset.address, {}, 1000);
  if (html !== null) {
    const page = new DOMParser().parseFromString(html, "text/html");
    const fresh = page.querySelector(`#${part.id}[data-poll]`);
    if (!fresh) return location.reload();
    part.replaceChildren(...fresh.childNodes);
  }
  follow(part);
}
document.querySelectorAll("[data-poll]").forEach(follow);

// A long list comes without its count and totals. They are fetched once its foot is in sight.
async function tally(link) {
  link.setAttribute("aria-busy", "true");
  const html = await fetchLatest(link, link.href, {}, 300);
  link.removeAttribute("aria-busy");
  const page = new DOMParser().parseFromString(html ?? "", "text/html");
  const [shown, fresh] = [document, page].map((each) => each.getElementById(link.dataset.tally));
  if (!fresh?.querySelector("table")) return;
  shown.querySelector("table").append(...fresh.querySelectorAll("tfoot"));
  link.closest("[data-summary]").replaceWith(fresh.querySelector("[data-summary]") ?? "");
}
const feet = new IntersectionObserver((changes) => {
  for (const { target } of changes.filter((change) => change.isIntersecting)) {
    feet.unobserve(target);
    tally(target);
  }
});
for (const link of document.querySelectorAll("[data-tally]")) feet.observe(link);

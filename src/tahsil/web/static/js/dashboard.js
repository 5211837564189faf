// A long journal's first page is drawn without its trends, which are fetched here.
import { fetchLatest } from "./dom.js";

const link = document.querySelector("a[data-trends]");
const html = await fetchLatest(link, link.href, {}, 0);
if (html !== null) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const part of document.querySelectorAll("[data-waits]")) {
    part.replaceWith(page.getElementById(part.id));
  }
}

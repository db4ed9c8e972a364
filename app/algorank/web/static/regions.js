// Brings a part of the page in line with the server's newer HTML. Only what differs is touched,
// so the focus, a selection, a scroll position and an open <details> all stay.
import { drawCharts } from "./charts.js";

const BROWSERS_OWN = ["open", "tabindex"];

export async function readPage(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export function update(region, page) {
  const fresh = page.getElementById(region.id);
  if (!fresh) return;
  patch(region, fresh);
  drawCharts(region);
  if (!region.dataset.live) revealRemedies(region);
}

// Unfolds each option that a message in `root` tells the user to set.
export function revealRemedies(root) {
  const messages = [...root.querySelectorAll(".error, .notice, .notes")].map((each) => each.textContent);
  const advice = messages.join(".").match(/\b(set|raise) [^.]*/gi)?.join(" ") ?? "";
  const words = new Set(advice.replaceAll("-", "_").match(/[a-z]\w*/g));
  for (const control of document.querySelectorAll("details [name]")) if (words.has(control.name)) reveal(control);
}

export function reveal(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return replace(old, fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
  } else if (old.dataset.figure) {
    old.dataset.figure = fresh.dataset.figure; // the children are plotly's
    old.ariaLabel = fresh.ariaLabel;
  } else if (!old.matches("form")) { // a form holds what the user typed, and its errors
    patchAttributes(old, fresh);
    const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
    freshes.forEach((child, i) => (olds[i] ? patch(olds[i], child) : old.append(child)));
    olds.slice(freshes.length).forEach((child) => replace(child));
  }
}

function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!BROWSERS_OWN.includes(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
}

export function replace(old, ...fresh) {
  if (old.nodeType === Node.ELEMENT_NODE) {
    const charts = [old, ...old.querySelectorAll("*")].filter((each) => each.dataset?.figure);
    charts.forEach((chart) => window.Plotly?.purge(chart)); // or its resize listener lives on
  }
  old.replaceWith(...fresh);
}

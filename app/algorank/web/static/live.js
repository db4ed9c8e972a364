// An element with `data-live="SECONDS"` is fetched again that often, from its `data-source` or
// else from this page's address, until the server sends it without that attribute.
import { readPage, update } from "./regions.js";

const TICK = 250;
const RETRY = 3000;
const due = new WeakMap();
const fetching = new Set();

export function keepLive() {
  tick();
  setInterval(tick, TICK);
}

export function refreshSoon() {
  document.querySelectorAll("[data-live]").forEach((region) => due.set(region, 0));
}

function tick() {
  if (document.hidden) return;
  for (const region of document.querySelectorAll("[data-live]")) {
    if (!due.has(region)) schedule(region, 1000 * region.dataset.live);
    if (Date.now() >= due.get(region) && !fetching.has(sourceOf(region))) refresh(sourceOf(region));
  }
}

async function refresh(source) {
  fetching.add(source);
  let page;
  let trouble = "The server does not answer. Trying again…";
  try {
    const response = await fetch(source);
    // Signed out or deleted meanwhile: the page that says so takes over.
    if ([401, 404].includes(response.status)) return location.reload();
    if (response.ok) page = await readPage(response);
    else trouble = (await response.json()).detail;
  } catch {
    // The server is away. The notice below says so.
  }
  Object.assign(document.getElementById("offline"), { hidden: Boolean(page), textContent: trouble });
  for (const region of document.querySelectorAll("[data-live]")) {
    if (sourceOf(region) !== source) continue;
    if (page) update(region, page);
    schedule(region, page ? 1000 * (region.dataset.live ?? 0) : RETRY);
  }
  fetching.delete(source);
}

function schedule(region, delay) {
  due.set(region, Date.now() + delay);
}

function sourceOf(region) {
  return region.dataset.source ?? location.pathname + location.search;
}

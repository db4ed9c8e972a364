// An element with `data-live="SECONDS"` is fetched again that often, from its `data-source` or
// else from this page's address, until the server sends it without that attribute. One with a
// `data-revision` below that of the page's heading is hidden, and fetched again at once.
import { readPage, update } from "./regions.js";

const TICK = 250;
const RETRY = 3000;
const [FIRST_PATIENCE, MOST_PATIENCE] = [5000, 80000];
const AWAY = "The server does not answer, so this page may be out of date. Trying again…";
const SLOW = "The server is slow to answer, so this page may be out of date. Trying again…";
const due = new WeakMap();
const fetching = new Set();
const troubles = new Map(); // by source, as is the next
const patience = new Map(); // it doubles after a request that hung, so a slow answer arrives in the end

export function keepLive() {
  tick();
  setInterval(tick, TICK);
}

export function refreshSoon() {
  document.querySelectorAll("[data-live]").forEach((region) => due.set(region, 0));
}

function hideOutdated() {
  const heading = document.getElementById("facts");
  for (const region of document.querySelectorAll("[data-revision][data-source]")) {
    const isBehind = Number(region.dataset.revision) < Number(heading.dataset.revision);
    if (!isBehind || region.matches(".outdated")) continue;
    region.classList.add("outdated");
    region.dataset.live = 0;
    due.set(region, 0);
  }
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
  const { page, trouble } = await ask(source);
  if (page) troubles.delete(source);
  else troubles.set(source, trouble);
  const [textContent = ""] = troubles.values();
  Object.assign(document.getElementById("offline"), { hidden: !textContent, textContent });
  for (const region of document.querySelectorAll("[data-live]")) {
    if (sourceOf(region) !== source) continue;
    if (page) update(region, page);
    schedule(region, page ? 1000 * (region.dataset.live ?? 0) : RETRY);
  }
  hideOutdated();
  fetching.delete(source);
}

async function ask(source) {
  const milliseconds = patience.get(source) ?? FIRST_PATIENCE;
  const signal = AbortSignal.timeout(milliseconds);
  try {
    const response = await fetch(source, { signal });
    // Signed out or deleted meanwhile: the page that says so takes over.
    if ([401, 404].includes(response.status)) location.reload();
    return response.ok ? { page: await readPage(response) } : { trouble: (await response.json()).detail ?? AWAY };
  } catch {
    if (signal.aborted) patience.set(source, Math.min(2 * milliseconds, MOST_PATIENCE));
    return { trouble: signal.aborted ? SLOW : AWAY };
  }
}

function schedule(region, delay) {
  due.set(region, Date.now() + delay);
}

function sourceOf(region) {
  return region.dataset.source ?? location.pathname + location.search;
}

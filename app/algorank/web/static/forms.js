// A form with `data-send` is sent in the background, so a chosen file and all that was typed
// outlast an error. The answer replaces the element that `data-into` names. A control with,
// or inside, `data-loads` sends its form to that address whenever it changes. An answer with
// `data-kept` is kept in the browser's history, so that Back returns to it.
import { drawCharts } from "./charts.js";
import { refreshSoon } from "./live.js";
import { readPage, replace, reveal, revealRemedies } from "./regions.js";

const UNSENT = "The server does not answer, or the file has changed on disk. Choose it again and retry.";
const sending = new WeakMap();
let pressed; // the button that sent the last form, until anything is changed

export function restoreAnswer() {
  const kept = new DOMParser().parseFromString(history.state?.answer ?? "", "text/html").querySelector("[data-kept]");
  const place = document.getElementById(kept?.id);
  if (place) replace(place, kept);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-send]")) return;
  event.preventDefault();
  // An answer with `data-stands` is a job that the same click has started already.
  const isRepeat = pressed === event.submitter && document.getElementById(answerOf(form))?.matches("[data-stands]");
  if (sending.has(form) || isRepeat) return;
  pressed = event.submitter;
  send(form, form.action, answerOf(form), event.submitter);
});

document.addEventListener("input", () => (pressed = undefined));

document.addEventListener("change", ({ target }) => {
  pressed = undefined;
  if (target.type === "file") showChosenFile(target);
  const { loads, into } = target.closest("[data-loads]")?.dataset ?? {};
  if (loads) send(target.form, loads, into);
});

// The whole page takes a dropped file. A near miss would otherwise leave the page for the file.
for (const type of ["dragover", "drop"]) {
  document.addEventListener(type, (event) => {
    const input = document.querySelector("input[type=file]");
    if (!input || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (type !== "drop") return;
    const first = new DataTransfer();
    first.items.add(event.dataTransfer.files[0]);
    input.files = first.files;
    input.scrollIntoView({ block: "nearest" });
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

function answerOf(form) {
  return form.getAttribute("data-into"); // a field named "dataset" hides `form.dataset`
}

function showChosenFile(input) {
  const caption = input.parentElement.querySelector("[data-filename]");
  caption.dataset.filename ||= caption.textContent;
  caption.textContent = input.files[0]?.name ?? caption.dataset.filename;
  const choices = document.getElementById(input.dataset.into)?.querySelector("select");
  if (choices) choices.disabled = true; // they are the columns of the file before
  const stale = document.getElementById(answerOf(input.form));
  replace(stale, Object.assign(document.createElement(stale.tagName), { id: stale.id }));
  history.replaceState(null, "");
}

async function send(form, address, into, submitter) {
  sending.get(form)?.abort();
  const request = new AbortController();
  sending.set(form, request);
  form.ariaBusy = "true";
  clearErrors(form);
  try {
    const [data, signal] = [new FormData(form, submitter), request.signal];
    const response = await (form.method === "post"
      ? fetch(address, { method: "POST", body: data, signal })
      : fetch(`${address}?${new URLSearchParams(data)}`, { signal }));
    if (response.status === 401) location.reload();
    else if (!response.ok) showProblem(form, await response.json());
    else if (into) show((await readPage(response)).getElementById(into), Boolean(submitter));
    // The form stays busy until the next page is here.
    else if (response.redirected && !form.hasAttribute("data-stay")) return location.assign(response.url);
    refreshSoon();
  } catch {
    if (!request.signal.aborted) showProblem(form, { detail: UNSENT });
  }
  if (sending.get(form) === request) {
    sending.delete(form);
    form.ariaBusy = null;
  }
}

function show(fresh, takesFocus) {
  const focused = document.activeElement.id;
  if (fresh.matches("[data-kept]")) history.replaceState({ answer: fresh.outerHTML }, "");
  replace(document.getElementById(fresh.id), fresh);
  revealRemedies(fresh);
  if (takesFocus) {
    fresh.tabIndex = -1;
    fresh.focus({ preventScroll: true });
    fresh.scrollIntoView({ block: "nearest" });
  } else {
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
  drawCharts(fresh);
}

function clearErrors(form) {
  form.querySelectorAll(".error").forEach((error) => (error.textContent = ""));
  form.querySelectorAll("[aria-invalid]").forEach((control) => (control.ariaInvalid = null));
}

function showProblem(form, { detail, errors = [] }) {
  const placed = errors.filter(({ field }) => document.getElementById(`${field}-error`));
  if (!placed.length) form.querySelector(":scope > .error:not([id])").textContent = detail;
  for (const { field, message } of placed.toReversed()) {
    document.getElementById(`${field}-error`).textContent = `${message}.`;
    const control = form.querySelector(`[name="${CSS.escape(field)}"]`);
    reveal(control);
    if (["checkbox", "radio"].includes(control.type)) continue;
    control.ariaInvalid = "true";
    control.focus();
  }
  revealRemedies(form);
}

// A radio button with `data-shows` chooses the element of that id among its siblings, and a button
// with `data-copies` copies the text of the <pre> beside it.

document.addEventListener("change", ({ target }) => {
  const chosen = document.getElementById(target.dataset.shows);
  for (const each of chosen?.parentElement.children ?? []) each.hidden = each !== chosen;
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copies]")) return;
  const text = target.parentElement.querySelector("pre");
  try {
    await navigator.clipboard.writeText(text.textContent);
    target.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(text); // a page on plain HTTP has no clipboard
    target.textContent = "Selected";
  }
  setTimeout(() => (target.textContent = "Copy"), 2000);
});

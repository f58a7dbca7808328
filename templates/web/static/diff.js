// Unfolding a large file, and commenting on a line.

import { byId, morph, parse, within } from "./dom.js";
import { draftIds, dropDraft, restoreDrafts } from "./drafts.js";

const QUOTED_CHARACTERS = 200;

export function listenToDiffs() {
  for (const file of document.querySelectorAll("details.file")) {
    if (draftIds().some((id) => id.includes(file.id))) file.toggleAttribute("open", true);
  }
  reopenComments();
  // This event does not bubble, so it is caught on its way down.
  document.addEventListener("toggle", unfoldOpenFiles, true);
  document.addEventListener("click", (event) => {
    const line = within(event, "button.n")?.parentElement;
    if (line) openComment(line);
  });
  document.addEventListener("reset", (event) => closeComment(within(event, "form.comment")));
  document.addEventListener("keydown", (event) => {
    const number = within(event, "button.n");
    if (!number || !["ArrowUp", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    const numbers = Array.from(number.closest(".lines")?.querySelectorAll("button.n") ?? []);
    const next = numbers[numbers.indexOf(number) + (event.key === "ArrowUp" ? -1 : 1)];
    if (next instanceof HTMLElement) next.focus();
  });
}

export function unfoldOpenFiles() {
  for (const lines of document.querySelectorAll("details[open] > [data-folded]:not([aria-busy])")) unfold(lines);
}

/** @param {Element} lines */
async function unfold(lines) {
  const file = lines.parentElement;
  const { source = "", stamp } = file?.dataset ?? {};
  lines.setAttribute("aria-busy", "true");
  // If this fails, it is tried again with the next news.
  const page = await fetch(source)
    .then((response) => response.text())
    .catch(() => "");
  lines.removeAttribute("aria-busy");
  const unfolded = parse(page).querySelector("#files .lines");
  // One that is folded no longer has been sent newer lines meanwhile.
  if (!unfolded || !lines.hasAttribute("data-folded")) return;
  keepingWhatIsTyped(() => morph(lines, unfolded));
  reopenComments();
  if (file?.dataset.stamp === stamp) lines.removeAttribute("data-folded");
  else unfoldOpenFiles();
}

/** Those that were being written before a reload. */
function reopenComments() {
  const unshown = draftIds().filter((id) => !document.getElementById(id));
  for (const line of unshown.map(lineOf)) if (line) openComment(line);
}

/**
 * Which line it is: the number that it has now, or that it had if it has been removed.
 * @param {Element} line
 */
function placeOf(line) {
  const [old, current] = Array.from(line.querySelectorAll(".n i"), (number) => number.textContent);
  return { isRemoved: !current, number: current || old || "" };
}

/** @param {Element} line */
function commentId(line) {
  const { isRemoved, number } = placeOf(line);
  return `comment-${line.closest(".file")?.id}-${isRemoved ? "old" : "new"}-${number}`;
}

/** @param {string} id A comment's. */
function lineOf(id) {
  const file = Array.from(document.querySelectorAll("details.file")).find((file) => id.includes(file.id));
  return Array.from(file?.querySelectorAll(".line") ?? []).find((line) => commentId(line) === id);
}

/** @param {Element} line */
function openComment(line) {
  if (!document.getElementById(commentId(line))) {
    const form = parse(byId("comment").innerHTML).querySelector("form");
    const file = line.closest("details");
    if (!form || !file) return;
    const { isRemoved, number } = placeOf(line);
    const words = (isRemoved ? form.dataset.onRemovedLine : form.dataset.onLine) ?? "";
    const place = words.replace("{line}", number).replace("{file}", () => file.dataset.path ?? "");
    const code = (line.querySelector("code")?.textContent ?? "").trim().slice(0, QUOTED_CHARACTERS).toWellFormed();
    form.id = commentId(line);
    form.dataset.place = code ? `${place}\n\n    ${code}` : place;
    form.dataset.op = JSON.stringify({ op: "task_reopen", task: Number(file.dataset.task) });
    line.after(form);
    restoreDrafts();
  }
  byId(commentId(line)).querySelector("textarea")?.focus();
}

/** @param {HTMLElement | null} form */
function closeComment(form) {
  if (!(form instanceof HTMLFormElement)) return;
  dropDraft(form);
  // By the time that a comment has been sent, the user may be writing the next.
  if (form.contains(document.activeElement)) form.previousElementSibling?.querySelector("button")?.focus();
  form.remove();
}

/**
 * Lets `redraw` change the page, and puts back the focus and each comment that was being written: under the line of
 * the same number, or else at the top. It still quotes the line that it was begun on.
 * @param {() => void} redraw
 */
export function keepingWhatIsTyped(redraw) {
  const comments = Array.from(document.querySelectorAll("form.comment"));
  const focused = document.activeElement;
  redraw();
  for (const comment of comments.filter((comment) => !comment.isConnected)) {
    const line = lineOf(comment.id);
    if (line) line.after(comment);
    else if (byId("files").hasChildNodes()) byId("files").prepend(comment);
  }
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

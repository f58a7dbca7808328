// Posting a form's operation, after asking where that is called for, and showing what came of it.

import { byId, parse, within } from "./dom.js";
import { draftIds, markAsSent, saveDraft } from "./drafts.js";

/** @typedef {Record<string, unknown>} Operation */
/** @typedef {{is_done: boolean, text: string, html?: string | null}} Outcome */

const TOAST_MS = 5000;
/** Where the tab keeps the id of the form whose answer it is waiting for. */
const UNANSWERED = "unanswered";
let toastTimer = 0;

export function listenToForms() {
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement && form.dataset.op)) return;
    event.preventDefault();
    submit(form, operationOf(form, event.submitter));
  });
  // One question with one answer takes one tap.
  document.addEventListener("click", (event) => {
    const option = within(event, "button.option");
    if (option instanceof HTMLButtonElement && option.form) {
      submit(option.form, { ...operationOf(option.form, null), answers: [option.value] });
    }
  });
  document.addEventListener("input", (event) => {
    const form = within(event, "form[data-op]");
    if (form instanceof HTMLFormElement) saveDraft(form);
    // Where only one answer can be given, the user's own words take the place of a choice.
    const chosen = within(event, "[type=text]")?.closest("[data-question]")?.querySelector("[type=radio]:checked");
    if (chosen instanceof HTMLInputElement) chosen.checked = false;
  });
  document.addEventListener("keydown", (event) => {
    const field = event.target;
    if (field instanceof HTMLTextAreaElement && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      field.form?.requestSubmit();
    }
  });
  byId("toast").addEventListener("click", () => byId("toast").replaceChildren());
  if (draftIds().includes(sessionStorage.getItem(UNANSWERED) ?? "")) toast(noAnswer());
  sessionStorage.removeItem(UNANSWERED);
}

/**
 * The form's own part, then its fields, then the part of the button that was pressed.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @returns {Operation}
 */
function operationOf(form, button) {
  /** @type {Operation} */
  const fields = Object.fromEntries(new FormData(form));
  if (form.dataset.place) fields.reason = `${form.dataset.place}\n\n${fields.reason}`;
  const answers = Array.from(form.querySelectorAll("[data-question]"), answerTo);
  return { ...JSON.parse(form.dataset.op ?? "{}"), ...fields, answers, ...JSON.parse(button?.dataset.op ?? "{}") };
}

/** @param {Element} question */
function answerTo(question) {
  const inputs = Array.from(question.querySelectorAll("input"));
  const given = inputs.filter((input) => input.checked || (input.type === "text" && input.value.trim()));
  return given[0]?.type === "radio" ? given[0].value : given.map((input) => input.value.trim()).join(", ");
}

/**
 * @param {HTMLFormElement} form
 * @param {Operation} operation
 */
async function submit(form, operation) {
  if (form.getAttribute("aria-busy") === "true") return;
  form.setAttribute("aria-busy", "true");
  const clear = markAsSent(form);
  const isWanted = !form.dataset.confirm || (await confirmed(form, operation));
  const outcome = isWanted ? await postTexts(form, operation) : null;
  form.removeAttribute("aria-busy");
  if (outcome?.is_done) clear();
  if (outcome?.html) showDialog("", parse(outcome.html), "");
  else if (outcome) toast(outcome);
}

/**
 * An undo first shows what it would change, and asks again if that is no longer so by the time of the answer.
 * @param {HTMLFormElement} form
 * @param {Operation} operation
 */
async function confirmed(form, operation) {
  const [question, verb] = [form.dataset.confirm ?? "", form.querySelector("button")?.textContent ?? ""];
  if (operation.op !== "undo") return showDialog(question, new DocumentFragment(), verb);
  let agreed = null;
  for (;;) {
    const tried = await post({ ...operation, dry_run: true });
    if (tried.is_done && tried.text === agreed) return true;
    const files = document.createElement("pre");
    files.textContent = tried.text;
    const isAgreed = await showDialog(question, files, tried.is_done ? verb : "");
    if (!isAgreed) return false;
    agreed = tried.text;
  }
}

/**
 * Each question has a dialog of its own, so that no answer can be taken for another's.
 * @param {string} title
 * @param {Node} body
 * @param {string} verb On the button that says yes. With none, there is no such button.
 * @returns {Promise<boolean>}
 */
function showDialog(title, body, verb) {
  const dialog = /** @type {HTMLDialogElement} */ (parse(byId("dialog").innerHTML).firstElementChild);
  dialog.querySelector("h2")?.append(title);
  dialog.querySelector(".body")?.append(body);
  dialog.ariaLabel = dialog.querySelector("h2:not(:empty)")?.textContent ?? null;
  const yes = dialog.querySelector("[value=yes]");
  if (verb) yes?.append(verb);
  else yes?.remove();
  document.body.append(dialog);
  dialog.showModal();
  dialog.scrollTop = 0;
  return new Promise((answer) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      answer(dialog.returnValue === "yes");
    });
  });
}

/**
 * If the page is loaded again before the answer comes, the draft comes back with a warning that it may have been sent.
 * @param {HTMLFormElement} form
 * @param {Operation} operation
 */
async function postTexts(form, operation) {
  sessionStorage.setItem(UNANSWERED, form.id);
  const outcome = await post(operation);
  sessionStorage.removeItem(UNANSWERED);
  return outcome;
}

/** @returns {Outcome} */
function noAnswer() {
  return { is_done: false, text: byId("toast").dataset.unsent ?? "" };
}

/**
 * @param {Operation} operation
 * @returns {Promise<Outcome>}
 */
async function post(operation) {
  const { tooLong = "" } = byId("toast").dataset;
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(operation) };
  try {
    const response = await fetch("/do", request);
    if (response.ok) return await response.json();
    return { is_done: false, text: response.status === 413 ? tooLong : (byId("refused").textContent ?? "") };
  } catch {
    return noAnswer();
  }
}

/**
 * A failure stays until it is clicked, or the next result comes.
 * @param {Outcome} outcome
 */
function toast({ is_done, text }) {
  const toast = byId("toast");
  toast.textContent = text;
  toast.classList.toggle("failed", !is_done);
  clearTimeout(toastTimer);
  if (is_done) toastTimer = setTimeout(() => toast.replaceChildren(), TOAST_MS);
}

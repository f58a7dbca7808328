// What the user has typed and not sent. It is kept for this tab, through a reload or a visit to another page.

import { byId } from "./dom.js";

/**
 * @param {HTMLFormElement} form
 * @returns {Array<HTMLInputElement | HTMLTextAreaElement>}
 */
function textFields(form) {
  return Array.from(/** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("input[type=text], textarea")));
}

/** @param {{id: string}} form */
function keyOf(form) {
  // Each run numbers its tasks and topics from 1.
  return `draft ${byId("bar").dataset.runsFinished} ${location.pathname} ${form.id}`;
}

/** @param {HTMLFormElement} form */
export function saveDraft(form) {
  const texts = textFields(form).map((field) => field.value);
  if (texts.some(Boolean)) sessionStorage.setItem(keyOf(form), JSON.stringify(texts));
  else dropDraft(form);
}

/** @param {HTMLFormElement} form */
export function dropDraft(form) {
  sessionStorage.removeItem(keyOf(form));
}

/**
 * Returns what takes the form's present texts out of it, once they have been sent. What has been typed since stays.
 * @param {HTMLFormElement} form
 */
export function markAsSent(form) {
  const sent = new Map(textFields(form).map((field) => [field, field.value]));
  return () => {
    for (const [field, text] of sent) if (field.value.startsWith(text)) field.value = field.value.slice(text.length);
    saveDraft(form);
    // That closes a comment. Any other form keeps what has been chosen in it.
    if (form.matches(".comment") && textFields(form).every((field) => !field.value)) form.reset();
  };
}

/** @returns {string[]} The ids of this page's forms that have a draft. */
export function draftIds() {
  const start = keyOf({ id: "" });
  return Object.keys(sessionStorage).flatMap((key) => (key.startsWith(start) ? [key.slice(start.length)] : []));
}

/** Fills each empty field that has a draft. */
export function restoreDrafts() {
  for (const form of Array.from(document.forms).filter((form) => form.id)) {
    /** @type {string[]} */
    const texts = JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "[]");
    textFields(form).forEach((field, at) => {
      if (!field.value && texts[at]) field.value = texts[at];
    });
  }
}

// What the user has typed and not sent. It is kept for this tab, through a reload or a visit to another page.

/**
 * @param {HTMLFormElement} form
 * @returns {Array<HTMLInputElement | HTMLTextAreaElement>}
 */
function textFields(form) {
  return Array.from(/** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("input[type=text], textarea")));
}

/** @param {{id: string}} form */
function keyOf(form) {
  return `draft ${location.pathname} ${form.id}`;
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

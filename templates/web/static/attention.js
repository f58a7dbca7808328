// What waits for the user: the tab's title, notifications, and keeping a tap off an ask that has only just come.

import { byId, within } from "./dom.js";

/** @typedef {{key: string, text: string}} Waiting */

/** A tap that was on its way to something else has landed by then. */
const ARMING_MS = 600;
/** One tap on these acts at once, and the next of them then moves under the finger. */
const CARDS = ":is(.ask, .need, .lesson)";

let asks = shownAsks();
let armingTimer = 0;
let isArmed = true;
let known = waiting().map(({ key }) => key);

function shownAsks() {
  return Array.from(document.querySelectorAll(CARDS), (ask) => ask.id).join();
}

/** @returns {Waiting[]} */
function waiting() {
  return JSON.parse(byId("bar").dataset.waiting ?? "[]");
}

/** @returns {NotificationPermission} */
function permission() {
  return "Notification" in window ? Notification.permission : "denied";
}

export function offerNotifications() {
  const offer = () => document.body.classList.toggle("can-ask-to-notify", permission() === "default");
  offer();
  document.addEventListener("click", (event) => {
    if (within(event, "#notify")) Notification.requestPermission().then(offer);
  });
}

/** To be called after each change to the page. */
export function attend() {
  document.title = byId("bar").dataset.title ?? "";
  if (shownAsks() !== asks) {
    asks = shownAsks();
    clearTimeout(armingTimer);
    isArmed = false;
    armingTimer = setTimeout(() => arm(true), ARMING_MS);
  }
  arm(isArmed);
  const news = waiting().filter(({ key }) => !known.includes(key));
  known = waiting().map(({ key }) => key);
  if (permission() === "granted" && !document.hasFocus()) news.forEach(notify);
}

/** @param {boolean} isReady */
function arm(isReady) {
  isArmed = isReady;
  for (const button of document.querySelectorAll(`${CARDS} button`)) button.toggleAttribute("disabled", !isReady);
}

/** @param {Waiting} need */
function notify({ key, text }) {
  try {
    // Several tabs give one notification, since they give it the same tag.
    new Notification(document.title, { body: text, tag: key }).addEventListener("click", () => {
      window.focus();
      if (location.pathname !== "/") location.assign("/");
    });
  } catch {
    // A phone's browser lets no page make one.
  }
}

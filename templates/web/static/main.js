// The server makes all the HTML. This keeps it live, and posts its forms.

import { attend, offerNotifications } from "./attention.js";
import { keepingWhatIsTyped, listenToDiffs, unfoldOpenFiles } from "./diff.js";
import { byId, morph, parse, within } from "./dom.js";
import { restoreDrafts } from "./drafts.js";
import { listenToForms } from "./forms.js";
import { Connection } from "./live.js";
import { drawFrame } from "./screen.js";

const SEARCH_PAUSE_MS = 150;
let searchTimer = 0;

const connection = new Connection((news) => {
  if (news.kind === "frame") return drawFrame(news);
  const { runsFinished } = byId("bar").dataset;
  keepingWhatIsTyped(() => {
    for (const [id, html] of Object.entries(news.html)) morph(byId(id), parse(html));
  });
  if (byId("bar").dataset.runsFinished !== runsFinished) dropWhatIsOfTheLastRun();
  restoreDrafts();
  attend();
  unfoldOpenFiles();
});

/** Each run numbers its tasks and topics from 1, so these would act on others. */
function dropWhatIsOfTheLastRun() {
  for (const dialog of document.querySelectorAll("dialog")) if (dialog.querySelector("[value=yes]")) dialog.close();
  for (const comment of document.querySelectorAll("form.comment")) comment.remove();
}

document.addEventListener("input", (event) => {
  const form = within(event, "#search");
  if (!(form instanceof HTMLFormElement)) return;
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => {
    const filters = Array.from(new FormData(form), ([name, value]) => [name, String(value)]);
    history.replaceState(null, "", `?${new URLSearchParams(filters.filter(([, value]) => value))}`);
    connection.open();
  }, SEARCH_PAUSE_MS);
});

listenToForms();
listenToDiffs();
offerNotifications();
restoreDrafts();

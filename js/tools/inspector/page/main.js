import { showBandwidth } from "./bandwidth.js";
import { forgetBars, lastSerial, showBars } from "./chart.js";
import { showDetail } from "./detail.js";
import { byId, bytes, count, setText } from "./dom.js";
import { showFailures } from "./failures.js";
import { showEntities, showTables, showWrongSearch } from "./lists.js";

const POLL_MILLISECONDS = 250;
/** For when the answer to what the user just did is still being worked out. */
const HURRIED_MILLISECONDS = 50;
const NOTICE_MILLISECONDS = 8000;
/** A server that is stuck in a tick keeps its connections, and only says nothing. */
const SILENT_MILLISECONDS = 2000;
/** A connection that has died unnoticed is given up, so that a new one can be tried. */
const GIVE_UP_MILLISECONDS = 15_000;
const STATUS_TEXTS = {
  manual: "not started, or stepped by its program",
  unheeded: "its program goes on: it should ask inspector.isPaused",
  offline: "no connection",
  silent: "not answering",
};

/** What the user has asked to see. `version` moves with it, so that an older answer is dropped. */
const view = { search: "", page: 0, entity: 0, version: 0 };
let wake = () => {};
let noticeTimer;
let isHurried = true;

function look(changes) {
  Object.assign(view, changes, { version: view.version + 1 });
  isHurried = true;
  wake();
}

const call = async (path, init) =>
  (
    await fetch(`api/${path}`, { ...init, signal: AbortSignal.timeout(GIVE_UP_MILLISECONDS) })
  ).json();
const get = (path, query) => call(`${path}?${new URLSearchParams(query)}`);

function notify(text) {
  Object.assign(byId("notice"), { textContent: text ?? "", hidden: text === undefined });
  clearTimeout(noticeTimer);
  if (text !== undefined) noticeTimer = setTimeout(notify, NOTICE_MILLISECONDS);
}

/** One at a time, so that they arrive in the order of the clicks. */
let lastAction = Promise.resolve();

/** `report` gets the error's text, or `undefined`. */
function act(request, report = notify) {
  const headers = { "content-type": "application/json" };
  const init = { method: "POST", headers, body: JSON.stringify(request) };
  lastAction = lastAction.then(async () => {
    const { result, error } = await call("act", init).catch(() => ({
      error: "The server did not answer. It may still do this.",
    }));
    report(error);
    look({});
    return result;
  });
  return lastAction;
}

const select = (entity) => look({ entity });

function search(text) {
  if (byId("search").value !== text) byId("search").value = text;
  look({ search: text, page: 0 });
}

function showStatus(status) {
  byId("status").className = status;
  document.body.classList.toggle("stale", status === "offline" || status === "silent");
  setText(byId("status"), STATUS_TEXTS[status] ?? status);
}

function showState({ status, isReadOnly, detail, ...state }) {
  const isPaused = status === "paused" || status === "unheeded";
  showStatus(status);
  document.body.classList.toggle("read-only", isReadOnly);
  setText(byId("tick"), count(state.tick));
  setText(byId("entity-count"), count(state.entities));
  setText(byId("bytes"), bytes(state.bytes));
  setText(byId("pause"), isPaused ? "Resume" : "Pause");
  byId("pause").onclick = () => act({ action: isPaused ? "resume" : "pause" });
  byId("step").disabled = !isPaused;
  for (const action of ["undo", "redo"])
    Object.assign(byId(action), { disabled: state[action] === null, title: state[action] ?? "" });
  showFailures(state.failures);
  showBars(state.bars);
  showBandwidth(state.bandwidth, select);
  showTables(state.tables, search);
  view.entity = detail.entity ?? 0;
  showDetail(detail, { act, select, search, isReadOnly });
}

async function refresh() {
  const { version, entity, search, page } = view;
  const [state, list] = await Promise.all([
    get("state", { entity, after: lastSerial() }),
    get("entities", { search, page }),
  ]);
  if (version !== view.version) return;
  isHurried &&= list.isUpdating === true;
  if (state.error === undefined) showState(state);
  else notify(state.error);
  if (list.error === undefined) {
    view.page = list.page;
    showEntities(list, view.entity, select);
  } else showWrongSearch(list.error);
}

for (const action of ["step", "undo", "redo"]) byId(action).onclick = () => act({ action });
byId("spawn").onclick = async () => select((await act({ action: "spawn" })) ?? view.entity);
byId("deselect").onclick = () => select(0);
byId("search").oninput = ({ target }) => search(target.value);
byId("previous").onclick = () => look({ page: Math.max(0, view.page - 1) });
byId("next").onclick = () => look({ page: view.page + 1 });
byId("page").onchange = ({ target }) => look({ page: Math.max(0, (target.value | 0) - 1) });

for (;;) {
  const { version } = view;
  const silence = setTimeout(showStatus, SILENT_MILLISECONDS, "silent");
  try {
    if (!document.hidden) await refresh();
  } catch (thrown) {
    isHurried = false;
    showStatus(thrown.name === "TimeoutError" ? "silent" : "offline");
    // The next answer may come from another process.
    forgetBars();
    console.warn(thrown);
  }
  clearTimeout(silence);
  if (version !== view.version) continue;
  await new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, isHurried && !document.hidden ? HURRIED_MILLISECONDS : POLL_MILLISECONDS);
  });
}

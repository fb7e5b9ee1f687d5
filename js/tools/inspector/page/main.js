import { forgetBars, lastSerial, showBars } from "./chart.js";
import { showDetail } from "./detail.js";
import { byId, bytes, count, setText } from "./dom.js";
import { showEntities, showMatches, showTables } from "./lists.js";

const POLL_MILLISECONDS = 250;
/** For when the answer to what the user just did is still being worked out. */
const HURRIED_MILLISECONDS = 50;
const NOTICE_MILLISECONDS = 8000;
const STATUS_TEXTS = {
  manual: "not started, or stepped by its program",
  unheeded: "its program goes on: it should ask inspector.isPaused",
  offline: "no connection",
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

const get = async (path, query) =>
  (await fetch(`api/${path}?${new URLSearchParams(query)}`)).json();

function notify(text) {
  Object.assign(byId("notice"), { textContent: text ?? "", hidden: text === undefined });
  clearTimeout(noticeTimer);
  if (text !== undefined) noticeTimer = setTimeout(notify, NOTICE_MILLISECONDS);
}

/** One at a time, so that they arrive in the order of the clicks. */
let lastAction = Promise.resolve();

function act(request) {
  const headers = { "content-type": "application/json" };
  lastAction = lastAction.then(async () => {
    const { result, error } = await fetch("api/act", {
      method: "POST",
      headers,
      body: JSON.stringify(request),
    })
      .then((response) => response.json())
      .catch(() => ({ error: "The server did not answer." }));
    notify(error);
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
  showBars(state.bars);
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
  } else showMatches(list.error, true);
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
  try {
    if (!document.hidden) await refresh();
  } catch (thrown) {
    isHurried = false;
    showStatus("offline");
    // The next answer may come from another process.
    forgetBars();
    console.warn(thrown);
  }
  if (version !== view.version) continue;
  await new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, isHurried && !document.hidden ? HURRIED_MILLISECONDS : POLL_MILLISECONDS);
  });
}

import { byId, bytes, count, element, setText, showList } from "./dom.js";

const OWN_PREFIX = "colonnade:";

function searchFor(components) {
  const terms = components.filter((name) => !name.startsWith(OWN_PREFIX));
  const quoted = terms.map((name) => (/[\s!=<>~,&]/.test(name) ? `"${name}"` : name));
  if (components.includes(`${OWN_PREFIX}disabled`)) quoted.push("is:disabled");
  return quoted.join(" ");
}

export function showTables({ count: total, largest }, search) {
  const summary = total > largest.length ? `the ${largest.length} largest of ` : "";
  setText(byId("table-summary"), summary + count(total));
  const keyOf = ({ id, components }) => JSON.stringify([id, components]);
  const tables = largest.map((it) => ({
    ...it,
    share: it.byteLength / largest[0].byteLength || 0,
  }));
  showList(byId("tables"), tables, keyOf, ({ components, archetype }) => {
    const names = components.map((name) => name.replace(OWN_PREFIX, "")).join(", ") || "(nothing)";
    const fill = element("div", { className: "fill" });
    const kind = element("small", {}, archetype ? "" : " set");
    const [rows, memory] = [element("td"), element("td")];
    const onclick = () => search(searchFor(components));
    const node = element("tr", { onclick }, element("td", {}, names, kind, fill), rows, memory);
    const update = (table) => {
      setText(rows, count(table.count));
      setText(memory, bytes(table.byteLength));
      node.title = `${count(table.count)} of ${count(table.capacity)} rows in use`;
      fill.style.width = `${Math.max(2, 100 * table.share)}%`;
      fill.style.setProperty("--used", `${(100 * table.count) / (table.capacity || 1)}%`);
    };
    return { node, update };
  });
}

function partOfRow([name]) {
  const values = element("span");
  return {
    node: element("span", {}, element("b", {}, name), values),
    update: ([, text]) => setText(values, text),
  };
}

function showReadings(readings) {
  const keyed = readings.map((reading, at) => ({ ...reading, key: JSON.stringify([at, reading]) }));
  showList(
    byId("readings"),
    keyed,
    ({ key }) => key,
    ({ text, doubt, isWrong }) => {
      const className = isWrong ? "wrong" : doubt ? "doubtful" : "";
      return { node: element("span", { className }, doubt ? `${text} (${doubt})` : text) };
    },
  );
}

export function showEntities({ total, progress, readings, page, pages, rows }, selected, select) {
  const searching = progress < 1 ? ` so far, ${Math.floor(progress * 100)}% searched` : "";
  setText(byId("matches"), count(total) + searching);
  showReadings(readings);
  if (document.activeElement !== byId("page")) byId("page").value = page + 1;
  setText(byId("pages"), `of ${count(pages)}`);
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pages - 1;
  const marked = rows.map((row) => ({ ...row, isSelected: row.entity === selected }));
  showList(
    byId("rows"),
    marked,
    ({ entity }) => entity,
    ({ entity }) => {
      const [parts, more] = [element("span"), element("small")];
      const handle = element("span", { className: "handle" }, `${entity}`);
      const properties = { className: "row", onclick: () => select(entity) };
      const node = element("button", properties, handle, parts, more);
      const update = (row) => {
        node.classList.toggle("selected", row.isSelected);
        node.classList.toggle("disabled", row.isDisabled);
        showList(parts, row.parts, ([name]) => name, partOfRow);
        setText(more, row.more > 0 ? ` and ${row.more} more` : "");
      };
      return { node, update };
    },
  );
}

/** The rows of an earlier search would pass for the answer to this one. */
export function showWrongSearch(text) {
  const readings = [{ text, isWrong: true }];
  showEntities({ total: 0, progress: 1, readings, page: 0, pages: 1, rows: [] });
  setText(byId("matches"), "");
}

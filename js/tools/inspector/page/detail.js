import { byId, count, element, setText, showList } from "./dom.js";

function inputFor({ type, members }) {
  const className = "value";
  if (members) return element("select", { className }, ...members.map((it) => new Option(it, it)));
  if (type === "bool") return element("input", { className, type: "checkbox" });
  // An input would drop the line breaks of a text.
  if (type === "string") return element("textarea", { className, rows: 1, spellcheck: false });
  return element("input", { className, spellcheck: false });
}

function fieldView(field, place, { act, select, isReadOnly }) {
  const input = inputFor(field);
  const isBox = field.type === "bool";
  const isTyped = !isBox && !field.members;
  let [text, sending] = ["", 0];
  /** What was typed and refused. It stays until it is mended, sent again or dropped. */
  let refused;
  const show = () => {
    if (isBox) input.checked = text === "true";
    else if (input.value !== text) input.value = text;
  };
  const refusal = element("p", { className: "refusal", role: "alert", hidden: true });
  const report = (error) => {
    Object.assign(refusal, { textContent: error ?? "", hidden: error === undefined });
    refused = error !== undefined && isTyped ? input.value : undefined;
    input.ariaInvalid = `${error !== undefined}`;
  };
  const send = async () => {
    sending++;
    const typed = isBox ? `${input.checked}` : input.value;
    await act({ action: "set", ...place, field: field.name, text: typed }, report);
    sending--;
  };
  input.onchange = send;
  input.onkeydown = (event) => {
    const isDone = event.key === "Enter" && !event.shiftKey && !event.isComposing;
    if (!isTyped || !(isDone || event.key === "Escape")) return;
    event.preventDefault();
    if (!isDone) {
      report(undefined);
      show();
    } else if (input.value === refused) send();
    input.blur();
  };
  const onclick = () => select(Number(text));
  const follow = element("button", { className: "link", title: "Show that entity", onclick }, "→");
  const label = element(
    "span",
    { className: "label" },
    field.name,
    " ",
    element("small", {}, field.type),
  );
  input.ariaLabel = `${place.name}.${field.name}`;
  return {
    node: element("div", { className: "field" }, label, input, follow, refusal),
    update(now) {
      // What is being typed must not be overwritten by the next tick's value.
      if (
        sending === 0 &&
        refused === undefined &&
        !(isTyped && document.activeElement === input)
      ) {
        text = now.text;
        show();
      }
      input.disabled = isReadOnly || now.isCut;
      follow.hidden = field.type !== "ref" || text === "null";
    },
  };
}

function partView({ name, target }, entity, page) {
  const place = { entity, name, target };
  const title = element("h3", {}, name);
  if (target !== undefined) {
    const onclick = () => page.select(target);
    title.append(element("button", { className: "link", onclick }, `→ ${target}`));
  }
  if (entity !== null) {
    const onclick = () => page.act({ action: "remove", ...place });
    const ariaLabel = `Remove ${name}`;
    title.append(element("button", { className: "quiet edits", ariaLabel, onclick }, "×"));
  }
  const [fields, note] = [element("div"), element("pre")];
  return {
    node: element("div", { className: "part" }, title, fields, note),
    update(part) {
      showList(
        fields,
        part.fields,
        (it) => it.name,
        (it) => fieldView(it, place, page),
      );
      setText(note, part.object ?? (part.more > 0 ? `and ${count(part.more)} more pairs` : ""));
    },
  };
}

function about({ entity, isAlive, index, generation, space, parts }) {
  if (entity === null) return parts.length === 0 ? "none; pick an entity" : "";
  if (!isAlive) return "is not alive";
  return `#${index} gen ${generation}${space === undefined ? "" : ` in ${space}`}`;
}

function showAdding({ entity, addable }, act) {
  const [choice, target] = [byId("addable"), byId("target")];
  showList(
    choice,
    addable,
    ({ name }) => name,
    ({ name }) => ({ node: new Option(name, name) }),
  );
  choice.onchange = () => {
    target.hidden = addable[choice.selectedIndex]?.kind !== "relation";
  };
  choice.onchange();
  byId("add").disabled = addable.length === 0;
  byId("add").onclick = () =>
    act({ action: "add", entity, name: choice.value, target: Number(target.value) });
}

export function showDetail(detail, page) {
  const { entity, isAlive, isDisabled, parts } = detail;
  const isEntity = entity !== null && isAlive;
  setText(byId("subject"), entity === null ? "Singletons" : `${entity}`);
  setText(byId("about"), about(detail));
  byId("deselect").hidden = entity === null;
  byId("entity-actions").hidden = byId("adding").hidden = !isEntity;
  const keyOf = ({ name, target }) => `${entity} ${target} ${name}`;
  showList(byId("parts"), parts, keyOf, (part) => partView(part, entity, page));
  if (!isEntity) return;
  setText(byId("disable"), isDisabled ? "Enable" : "Disable");
  byId("disable").onclick = () => page.act({ action: isDisabled ? "enable" : "disable", entity });
  byId("despawn").onclick = () => page.act({ action: "despawn", entity });
  byId("sources").onclick = () => page.search(`to:${entity}`);
  showAdding(detail, page.act);
}

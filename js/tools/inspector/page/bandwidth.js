import { byId, bytes, count, element, setText, showList } from "./dom.js";

const perSecond = (rate) => (rate === null ? "…" : `${bytes(rate)}/s`);

/** A row that starts with `heading`, and has a cell for each text of `textsOf(item)`. */
function rowView(item, heading, textsOf) {
  const cells = textsOf(item).map(() => element("td"));
  return {
    node: element("tr", {}, element("td", {}, ...heading), ...cells),
    update(now) {
      for (const [at, text] of textsOf(now).entries()) setText(cells[at], text);
    },
  };
}

const flowTexts = ({ rate, total }) => [perSecond(rate), bytes(total)];
const peerTexts = (peer) => [count(peer.inView), count(peer.waiting), ...flowTexts(peer)];

function componentView(component) {
  const name = component.name || element("small", {}, "headers and entities");
  return rowView(component, [name], flowTexts);
}

function peerView(peer, select) {
  const { number, entity, paused } = peer;
  const link = element(
    "button",
    { className: "link", onclick: () => select(entity) },
    `→ ${entity}`,
  );
  const heading = [`${number} `, entity === null ? "" : link, paused ? " paused" : ""];
  return rowView(peer, heading, peerTexts);
}

export function showBandwidth(bandwidth, select) {
  byId("bandwidth").hidden = bandwidth === null;
  if (bandwidth === null) return;
  const { rate, components, peers, peerCount } = bandwidth;
  const listed = peerCount > peers.length ? `, the ${peers.length} busiest listed` : "";
  const receivers = `${count(peerCount)} ${peerCount === 1 ? "peer" : "peers"}`;
  setText(byId("bandwidth-summary"), `${perSecond(rate)} to ${receivers}${listed}`);
  showList(byId("by-component"), components, ({ name }) => name, componentView);
  const keyOf = ({ number, entity, paused }) => `${number} ${entity} ${paused}`;
  showList(byId("by-peer"), peers, keyOf, (peer) => peerView(peer, select));
}

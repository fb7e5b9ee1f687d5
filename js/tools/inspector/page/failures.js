import { byId, count, element, setText, showList } from "./dom.js";

function failureView() {
  let [shown, dismissed] = [];
  const [message, when] = [element("span"), element("small")];
  const onclick = () => {
    dismissed = shown;
    node.hidden = true;
  };
  const dismiss = element("button", { className: "quiet", ariaLabel: "Dismiss", onclick }, "×");
  const node = element("li", {}, message, when, dismiss);
  return {
    node,
    update(failure) {
      shown = failure.count;
      node.hidden = shown === dismissed;
      setText(message, failure.message);
      const times = shown === 1 ? "once," : `${count(shown)} times, last`;
      setText(when, `${times} at tick ${count(failure.tick)}`);
    },
  };
}

/** One that is dismissed comes back when it is thrown again. */
export function showFailures(failures) {
  // In a fixed order, so that those that keep coming do not change places.
  const sorted = failures.toSorted((a, b) => a.source.localeCompare(b.source));
  showList(byId("failures"), sorted, ({ source }) => source, failureView);
}

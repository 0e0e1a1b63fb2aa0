// The requests that failed, with those that are alike as one.

/**
 * The places of the steps in each set, in the order of their first.
 * @param {Run} run
 */
function refusalsIn(run) {
  /** @type {Map<string, number[]>} */
  const sets = new Map();
  for (const [place, { actor, verb, kind, name, brief, request }] of run.steps.entries()) {
    if (!request?.refuser) continue;
    const likeness = [actor, verb, kind, name, brief, request.code, request.refuser].join();
    const set = sets.get(likeness) ?? [];
    set.push(place);
    sets.set(likeness, set);
  }
  return [...sets.values()];
}

/**
 * @param {Run} run
 * @param {Go} go
 * @returns {View}
 */
function refusalsView(run, go) {
  const sets = refusalsIn(run);
  if (sets.length === 0) return { element: el("section", "view", el("p", "hint", "No request was refused.")) };
  /** @param {number[]} set */
  const drawRow = (set) => {
    const times = el("span", "time", `${set.length.toLocaleString("en")} ×`);
    return el("div", stepClasses(run, set[0]), times, drawActor(run.actorOf(set[0])), drawDeed(run.steps[set[0]]));
  };
  const filter = () => {
    const matches = matcher(search.value);
    list.setItems(sets.filter(([place]) => matches(() => textsOf(run, place))));
  };
  const pane = new Pane("Select a request to see why it was refused.");
  const list = new List("Refused requests", drawRow, ([at]) => pane.show(drawStep(run, at, timelineLink(run, at, go))));
  const search = searchBox("Search refusals", filter);
  filter();
  list.select(0);
  const main = el("div", "column", el("div", "toolbar", search), list.element);
  return { element: el("section", "view", el("div", "split", main, pane.element)) };
}

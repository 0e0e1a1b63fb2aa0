// Every step of a run, in order.

/** @type {[Routine, string][]} */
const ROUTINES = [
  ["read", "Reads"],
  ["event", "Events"],
  ["renewal", "Lease renewals"],
];

/**
 * @param {Run} run
 * @param {Go} go
 * @returns {View}
 */
function timelineView(run, go) {
  /** @type {Set<Routine>} */
  const routines = new Set();
  /** @type {Set<number>} */
  const actors = new Set();
  const pane = new Pane("Select a step to see what it did.");
  const list = new List("Steps", drawRow, (place) => pane.show(drawStep(run, place, objectLink(run, place, go))));
  const lanes = new Lanes(run, actors, filter, (position) => list.select(position));
  const search = searchBox("Search names and YAML", filter);
  const total = el("span", "total");
  const toggles = ROUTINES.map(([routine, label]) => {
    const number = run.steps.filter((step) => step.routine === routine).length;
    return number > 0 && toggle(routines, routine, filter, label, count(number));
  });

  /** @param {number} place */
  function drawRow(place) {
    const step = run.steps[place];
    const time = el("span", "time", elapsed(step.time));
    return el("div", stepClasses(run, place), time, drawActor(run.actorOf(place)), drawDeed(step));
  }

  function filter() {
    const matches = matcher(search.value);
    const wantsFaults = [...actors].some((actor) => run.actors[actor].role === "faults");
    const places = [...run.steps.keys()].filter((place) => {
      const { actor, routine, request } = run.steps[place];
      const isInLane = actors.size === 0 || actors.has(actor) || (wantsFaults && request?.fault);
      return isInLane && (!routine || routines.has(routine)) && matches(() => textsOf(run, place));
    });
    lanes.setSteps(places);
    list.setItems(places);
    fill(total, `${places.length.toLocaleString("en")} of ${counted(run.steps.length, "step")}`);
  }

  /** It lifts whichever filters hide the step. @param {number} place */
  function show(place) {
    if (!list.items.includes(place)) {
      search.value = "";
      for (const lane of lanes.element.querySelectorAll("button")) if (lane.ariaPressed === "true") lane.click();
      const { routine } = run.steps[place];
      const own = toggles[ROUTINES.findIndex(([it]) => it === routine)];
      if (own && own.ariaPressed === "false") own.click();
      filter();
    }
    list.select(list.items.indexOf(place));
    list.element.focus();
  }

  list.onScroll = (first, end) => lanes.follow(first, end, list.selected);
  filter();
  const first = list.items.findIndex((place) => run.actorOf(place).role === "program" && run.steps[place].verb);
  list.select(first);
  const main = el("div", "column", el("div", "toolbar", search, ...toggles, total), list.element);
  return { element: el("section", "view", lanes.element, el("div", "split", main, pane.element)), show };
}

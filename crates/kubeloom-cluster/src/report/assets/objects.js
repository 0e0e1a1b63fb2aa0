// Who owns what, how each object ended, and how it got there.

const CHANGES_AT_ONCE = 20;
const DEEPEST_INDENT = 10;

/**
 * Every object under its first owner, depth first. Owners that form a circle are cut apart.
 * @param {Run} run
 */
function ownershipTree({ objects }) {
  const children = objects.map(() => /** @type {number[]} */ ([]));
  for (const [object, { owners }] of objects.entries()) if (owners) children[owners[0]].push(object);
  const roots = [...objects.keys()].filter((object) => !objects[object].owners);
  /** @type {Map<number, {depth: number, parent: number}>} */
  const nodes = new Map();
  // Families come first, as they are what the tree is for.
  const families = roots.filter((root) => children[root].length > 0);
  for (const root of [...families, ...roots, ...objects.keys()]) {
    const stack = [{ object: root, depth: 0, parent: -1 }];
    for (let next = stack.pop(); next; next = stack.pop()) {
      const { object, depth } = next;
      if (nodes.has(object)) continue;
      nodes.set(object, next);
      for (const child of children[object].toReversed())
        stack.push({ object: child, depth: depth + 1, parent: object });
    }
  }
  return { nodes, children };
}

/** @param {KubeObject} object */
function drawState({ state }) {
  return state !== "present" && el("span", `badge ${state}`, state);
}

/**
 * @param {Run} run
 * @param {number} object
 * @param {Go} go
 */
function drawHistory(run, object, go) {
  const history = run.histories[object];
  const element = el("div", "history");
  /** @param {number} place */
  const drawChange = (place) => {
    const step = run.steps[place];
    const verb = el("span", `verb ${step.sort}`, text(step.verb));
    const when = button("link", () => go("Timeline", run, place), `step ${place + 1}, ${elapsed(step.time)}`);
    const head = el("header", "", verb, drawActor(run.actorOf(place)), drawOutcome(step), when);
    return el("section", "change", head, drawDiff(run, place, 8));
  };
  /** @param {number} first */
  const turnTo = (first) => {
    const end = Math.min(first + CHANGES_AT_ONCE, history.length);
    const last = history.length - 1 - ((history.length - 1) % CHANGES_AT_ONCE);
    const turns = Object.entries({
      First: 0,
      Earlier: first - CHANGES_AT_ONCE,
      Later: first + CHANGES_AT_ONCE,
      Last: last,
    });
    const pager = turns.map(([label, to], place) => {
      const turn = () => {
        turnTo(to);
        element.querySelectorAll("button")[place].focus();
      };
      const isIdle = to < 0 || to > last || to === first;
      return last > 0 && Object.assign(button("plain", isIdle ? () => {} : turn, label), { ariaDisabled: isIdle });
    });
    const title = last > 0 ? `${first + 1} to ${end} of ` : "";
    fill(
      element,
      el("h3", "", title + counted(history.length, "change"), ...pager),
      ...history.slice(first, end).map(drawChange),
    );
  };
  if (history.length > 0) turnTo(0);
  else fill(element, el("h3", "", "Unchanged in this run"), drawYaml(run.linesBefore(object, 0)));
  return element;
}

/**
 * @param {Run} run
 * @param {number} place
 * @param {Go} go
 */
function drawObject(run, place, go) {
  const object = run.objects[place];
  const owners = object.owners?.map((it) => button("link", () => go("Objects", run, it), drawSubject(run.objects[it])));
  const last = el("details", "", el("summary", "", "As it last was"));
  last.addEventListener("toggle", () => last.append(drawYaml(run.linesBefore(place, Infinity))), { once: true });
  return el(
    "article",
    "",
    el("h2", "", drawSubject(object), " ", drawState(object)),
    drawFacts([
      [object.state === "terminating" ? "Finalizers" : "Why", text(object.why)],
      ["Owned by", owners && el("span", "links", ...owners.slice(0, 100))],
    ]),
    run.histories[place].length > 0 && last,
    drawHistory(run, place, go),
  );
}

/**
 * @param {Run} run
 * @param {Go} go
 * @returns {View}
 */
function objectsView(run, go) {
  const { nodes, children } = ownershipTree(run);
  /** @param {number} object */
  const isEvent = (object) => run.steps[run.histories[object][0]]?.routine === "event";
  /** @param {number} object */
  const isUnready = (object) => ["progressing", "failed", "terminating"].includes(run.objects[object].state);
  /** @type {Set<"events" | "unready">} */
  const options = new Set();
  /** @type {Set<number>} */
  const folded = new Set();
  const pane = new Pane("Select an object to see its changes.");
  const list = new List("Objects", drawRow, (object) => pane.show(drawObject(run, object, go)));
  const search = searchBox("Search kinds and names", filter);
  const total = el("span", "total");
  const [unready, events] = [isUnready, isEvent].map((test) => [...nodes.keys()].filter(test).length);
  const onlyUnready = toggle(options, "unready", filter, "Only unready", count(unready));
  const withEvents = toggle(options, "events", filter, "Events", count(events));

  /** @param {number} place */
  function drawRow(place) {
    const [object, changes] = [run.objects[place], run.histories[place].length];
    const twist = el("span", children[place].length ? `twist ${folded.has(place) ? "shut" : "open"}` : "twist");
    twist.addEventListener("click", () => fold(place, !folded.has(place)));
    twist.style.marginLeft = `${18 * Math.min(nodes.get(place)?.depth ?? 0, DEEPEST_INDENT)}px`;
    const deed = el("span", "deed", drawSubject(object), el("span", "brief", text(object.why)), drawState(object));
    return el(
      "div",
      `node is-${object.state}`,
      twist,
      deed,
      el("span", "changes", changes ? counted(changes, "change") : "unchanged"),
    );
  }

  /**
   * @param {number} object
   * @param {boolean} isFolded
   */
  function fold(object, isFolded) {
    if (isFolded) folded.add(object);
    else folded.delete(object);
    list.select(list.items.indexOf(object));
    filter();
  }

  function filter() {
    const matches = matcher(search.value);
    const kept = new Set();
    // Backwards, so that an object that is kept can keep its owner.
    for (const [object, { parent }] of [...nodes].reverse()) {
      const { kind, name } = run.objects[object];
      const isWanted = (options.has("events") || !isEvent(object)) && (!options.has("unready") || isUnready(object));
      if (kept.has(object) || (isWanted && matches(() => [kind, name]))) kept.add(object).add(parent);
    }
    const shown = new Set();
    for (const [object, { parent }] of nodes) {
      if (kept.has(object) && (parent < 0 || (shown.has(parent) && !folded.has(parent)))) shown.add(object);
    }
    list.setItems([...shown]);
    fill(total, `${shown.size.toLocaleString("en")} of ${counted(nodes.size, "object")}`);
  }

  /** It lifts whichever filters hide the object. @param {number} object */
  function show(object) {
    if (!list.items.includes(object)) {
      search.value = "";
      folded.clear();
      if (options.has("unready")) onlyUnready.click();
      if (isEvent(object) && !options.has("events")) withEvents.click();
      filter();
    }
    list.select(list.items.indexOf(object));
    list.element.focus();
  }

  list.element.addEventListener("keydown", ({ key }) => {
    if (list.selected >= 0 && ["ArrowLeft", "ArrowRight"].includes(key))
      fold(list.items[list.selected], key === "ArrowLeft");
  });
  filter();
  list.select(0);
  const toolbar = el("div", "toolbar", search, unready > 0 && onlyUnready, events > 0 && withEvents, total);
  return {
    element: el("section", "view", el("div", "split", el("div", "column", toolbar, list.element), pane.element)),
    show,
  };
}

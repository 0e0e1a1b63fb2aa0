// A good run and a bad one, side by side.

/** The row that marks where the runs part. @type {Row} */
const PARTING = [null, null, false];

/**
 * @param {Run} run
 * @param {number | null} place
 * @param {"good" | "bad"} side
 * @param {Row} row
 */
function drawSide(run, place, side, [good, bad, differs]) {
  if (place === null) return el("div", "side absent");
  const [step, actor] = [run.steps[place], run.actorOf(place)];
  const isAlone = (good === null || bad === null) && actor.role !== "faults";
  const verdict = isAlone ? { good: "missing", bad: "extra" }[side] : differs && "differs";
  const tag = verdict && step.object !== undefined && el("span", "tag", isAlone ? "only in this run" : "differs");
  return el("div", `side ${stepClasses(run, place)} ${verdict || ""}`, drawActor(actor), drawDeed(step), tag);
}

/**
 * @param {Run} good
 * @param {Run} bad
 * @param {Alignment} alignment
 * @param {Go} go
 */
function drawComparison(good, bad, { rows, parting }, go) {
  /** @type {Set<"controllers">} */
  const options = new Set();
  const details = Object.assign(el("div", "pair"), { hidden: true });
  const list = new List("The two runs", drawRow, open);

  /** @param {Row} row */
  function drawRow(row) {
    if (row === PARTING) return el("div", "parting", el("span", "", "The runs part here"));
    return el("div", "sides", drawSide(good, row[0], "good", row), drawSide(bad, row[1], "bad", row));
  }

  /** @param {Row} row */
  function open(row) {
    const panes = [good, bad].map((run, side) => {
      const [pane, place] = [new Pane("This run has no such step."), row[side ? 1 : 0]];
      if (place !== null) pane.show(drawStep(run, place, timelineLink(run, place, go), objectLink(run, place, go)));
      return pane.element;
    });
    fill(details, ...panes, button("plain close", close, "Close"));
    details.hidden = row === PARTING;
  }

  function close() {
    details.hidden = true;
    list.element.focus();
  }

  /** Of the controllers' work, that is the objects that come or go in one run only. @param {Row} row */
  function tellsTheStory([left, right]) {
    const [run, place] = right === null ? [good, left ?? 0] : [bad, right];
    const isAlone = left === null || right === null;
    return run.actorOf(place).role !== "controller" || (isAlone && run.steps[place].sort !== "modified");
  }

  function filter() {
    const marked = parting === null ? rows : rows.toSpliced(parting, 0, PARTING);
    list.setItems(marked.filter((row) => row === PARTING || options.has("controllers") || tellsTheStory(row)));
    if (list.selected < 0) list.reveal(Math.max(list.items.indexOf(PARTING), 0));
  }

  filter();
  const folded = rows.filter((row) => !tellsTheStory(row)).length;
  const controllers = folded > 0 && toggle(options, "controllers", filter, "All controllers’ steps", count(folded));
  const heads = el(
    "div",
    "heads",
    el("div", "good", el("h3", "", "Good run"), "undisturbed"),
    el("div", "bad", el("h3", "", "Bad run"), controllers),
  );
  const element = el("div", "comparison", heads, list.element, details);
  element.addEventListener("keydown", ({ key }) => key === "Escape" && close());
  return element;
}

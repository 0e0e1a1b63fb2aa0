// One step: as a line, and in full.

/** @type {Record<Refuser, [label: string, explanation: string]>} */
const REFUSERS = {
  rbac: ["RBAC", "Refused by RBAC"],
  admission: ["admission", "Refused by admission, after RBAC had allowed it"],
  fault: ["injected", "Failed by an injected fault"],
  server: ["", "Refused by the API server"],
  nobody: ["", "The connection ended before the reply"],
};

/** @param {Actor} actor */
function drawActor({ name, role }) {
  return Object.assign(el("span", `actor ${role}`, text(name)), { title: text(name) });
}

/** @param {Step} step */
function drawOutcome({ request }) {
  if (!request?.refuser) return request?.fault ? el("span", "badge fault", text(request.fault)) : null;
  const words = request.code ? `${request.code} ${REFUSERS[request.refuser][0]}` : "no reply";
  return el("span", `badge ${request.refuser === "fault" ? "fault" : "refused"}`, words.trim());
}

/** @param {{kind?: TextId, name?: TextId}} subject */
function drawSubject({ kind, name }) {
  const [, namespace = "", own = ""] = text(name).match(/^([^/]+\/)?(.*)$/s) ?? [];
  return el("span", "subject", el("b", "", text(kind)), " ", el("span", "namespace", namespace), own);
}

/**
 * What was done, on one line.
 * @param {Step} step
 */
function drawDeed(step) {
  if (!step.verb) return el("span", "deed", el("span", "words", ...prose(text(step.brief))));
  const verb = el("span", `verb ${step.sort}`, text(step.verb));
  return el("span", "deed", verb, drawSubject(step), el("span", "brief", text(step.brief)), drawOutcome(step));
}

/**
 * The classes of a step's line.
 * @param {Run} run
 * @param {number} place
 */
function stepClasses(run, place) {
  const { sort, routine } = run.steps[place];
  return `step by-${run.actorOf(place).role} is-${sort} ${routine ? "routine" : ""}`;
}

/**
 * All that a search for steps looks through.
 * @param {Run} run
 * @param {number} place
 */
function textsOf(run, place) {
  const { verb, kind, name, brief, user, request, edits = [] } = run.steps[place];
  return [run.actorOf(place).name, verb, kind, name, brief, user, request?.verb].concat(edits.flatMap((it) => it[2]));
}

/** @param {[string, Child][]} facts */
function drawFacts(facts) {
  return el(
    "dl",
    "facts",
    ...facts.flatMap(([name, value]) => (value ? [el("dt", "", name), el("dd", "", value)] : [])),
  );
}

/** @param {Step} step */
function drawRefusal({ request, brief, sort }) {
  if (!request?.refuser) return [];
  const words = sort === "request" ? text(brief) : "The change was stored all the same.";
  const { refuser, role } = request;
  const reason = el("div", `callout ${refuser}`, el("b", "", REFUSERS[refuser][1]), words && el("p", "", words));
  if (!role) return [reason];
  return [
    reason,
    el("h3", "", "The rule that was missing", copyButton(`${role.map(text).join("\n")}\n`)),
    drawYaml(role),
  ];
}

/**
 * @param {Run} run
 * @param {number} place
 * @param {Child[]} links
 */
function drawStep(run, place, ...links) {
  const step = run.steps[place];
  const { request, sort } = step;
  const time = new Date(run.began + step.time).toISOString();
  return el(
    "article",
    "",
    el("h2", "", ...(step.verb ? [`${text(step.verb)} `, drawSubject(step)] : prose(text(step.brief)))),
    drawFacts([
      ["By", drawActor(run.actorOf(place))],
      ["As", [text(step.user), step.manager && `field manager ${text(step.manager)}`].filter(Boolean).join(", ")],
      [
        "Request",
        request && el("code", "", `${text(request.verb)} ${text(request.uri)} → ${request.code ?? "no reply"}`),
      ],
      ["Fault", text(request?.fault)],
      ["Outcome", Boolean(step.verb) && step.object === undefined && !request?.refuser && text(step.brief)],
      ["When", `step ${place + 1}, after ${elapsed(step.time)}, at ${time}`],
    ]),
    el("p", "links", ...links),
    ...drawRefusal(step),
    sort === "deleted" && el("h3", "", "As it last was"),
    drawDiff(run, place, LINES_AT_ONCE),
  );
}

/**
 * @param {Run} run
 * @param {number} place
 * @param {Go} go
 */
function objectLink(run, place, go) {
  const { object } = run.steps[place];
  return object !== undefined && button("link", () => go("Objects", run, object), "History of this object");
}

/**
 * @param {Run} run
 * @param {number} place
 * @param {Go} go
 */
function timelineLink(run, place, go) {
  return button("link", () => go("Timeline", run, place), "Show in the timeline");
}

/** The side of a view that shows what is selected. */
class Pane {
  /** @param {string} hint */
  constructor(hint) {
    this.element = Object.assign(el("aside", "pane", el("p", "hint", hint)), { ariaLabel: "Details", tabIndex: 0 });
  }

  /** @param {Child[]} children */
  show(...children) {
    fill(this.element, ...children);
    this.element.scrollTop = 0;
  }
}

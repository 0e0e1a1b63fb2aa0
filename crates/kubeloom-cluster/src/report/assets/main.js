// The frame: which run is looked at, and in which view.

const RUN_VIEWS = { Timeline: timelineView, Objects: objectsView, Refusals: refusalsView };

/** @typedef {"Findings" | keyof typeof RUN_VIEWS} Tab */

/** It is open at first, since it tells what was not tried or not compared. */
function drawSummary() {
  const [first, ...notes] = page.summary.map((it) => prose(text(it)));
  if (notes.length === 0) return first && el("footer", "summary", ...first);
  const details = el("details", "", el("summary", "", ...first), ...notes.map((note) => el("p", "", ...note)));
  return el("footer", "summary", Object.assign(details, { open: true }));
}

class Frame {
  #good = new Run(page.run);
  #bad = page.findings.map(({ run }) => run && new Run(run));
  #run = this.#good;
  /** @type {Tab} */
  #tab = page.findings.length > 0 ? "Findings" : "Timeline";
  /** Those that have been opened for this run. They stay, with their filters. @type {Map<Tab, View>} */
  #views = new Map();
  /** @type {Map<Tab, HTMLButtonElement>} */
  #tabs = new Map();
  #picker = Object.assign(el("select", "picker"), { ariaLabel: "Run" });
  #main = el("main", "");
  #losses = el("p", "losses");

  constructor() {
    /** @type {Tab[]} */
    const tabs = ["Findings", "Timeline", "Objects", "Refusals"];
    for (const tab of tabs.slice(page.findings.length > 0 ? 0 : 1)) {
      this.#tabs.set(
        tab,
        button("tab", () => this.open(tab)),
      );
    }
    this.#picker.add(new Option("Good run", "-1"));
    for (const [place, run] of this.#bad.entries()) {
      if (run) this.#picker.add(new Option(`Run of finding ${place + 1}`, String(place)));
    }
    this.#picker.addEventListener("change", () => {
      this.#choose(this.#bad[Number(this.#picker.value)] ?? this.#good);
      this.open(this.#tab);
    });
    const brand = el("span", "brand", "kubeloom");
    const nav = Object.assign(el("nav", "tabs", ...this.#tabs.values()), { ariaLabel: "Views" });
    const bar = el("header", "bar", brand, el("h1", "", text(page.title)), this.#picker, nav);
    document.body.append(el("div", "frame", bar, this.#losses, this.#main, drawSummary()));
    this.open(this.#tab);
  }

  /** @param {Tab} tab */
  open(tab) {
    const view = this.#views.get(tab) ?? this.#make(tab);
    this.#tab = tab;
    for (const { element } of this.#views.values()) element.hidden = element !== view.element;
    this.#label();
    return view;
  }

  /** @type {Go} */
  #go = (tab, run, place) => {
    this.#choose(run);
    this.open(tab).show?.(place);
  };

  /** @param {Tab} tab */
  #make(tab) {
    const view =
      tab === "Findings"
        ? findingsView(this.#good, this.#bad, (run) => this.#choose(run), this.#go)
        : RUN_VIEWS[tab](this.#run, this.#go);
    this.#views.set(tab, view);
    this.#main.append(view.element);
    return view;
  }

  /** @param {Run} run */
  #choose(run) {
    if (run === this.#run) return;
    this.#run = run;
    for (const [tab, { element }] of this.#views) {
      if (tab === "Findings") continue;
      element.remove();
      this.#views.delete(tab);
    }
    this.#label();
  }

  #label() {
    const counts = { Findings: page.findings.length, Timeline: 0, Objects: 0, Refusals: refusalsIn(this.#run).length };
    for (const [tab, element] of this.#tabs) {
      fill(element, tab, counts[tab] > 0 && count(counts[tab]));
      element.ariaCurrent = String(tab === this.#tab);
    }
    this.#picker.value = String(this.#bad.indexOf(this.#run));
    this.#picker.hidden = this.#picker.length === 1 || this.#tab === "Findings";
    const losses = new Set([
      ...this.#run.losses,
      ...(this.#tab === "Findings" ? this.#good.losses : []),
      ...page.caveats,
    ]);
    fill(this.#losses, [...losses].join(" "));
  }
}

document.title = `${text(page.title)} · kubeloom`;
new Frame();
document.addEventListener("keydown", (event) => {
  const search = document.querySelector(".view:not([hidden]) .search");
  if (event.key !== "/" || event.target === search || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});

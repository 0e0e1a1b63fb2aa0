// A whole run at a glance: a lane for each actor, and a mark for each step.
//
// Steps are spaced evenly, in order. A clock that stands still, or skips an hour, shows only in the labels.

const LANE_HEIGHT = 20;
const TIME_LABELS = 6;
/** @type {Role[]} */
const LANE_ORDER = ["program", "faults", "harness", "controller"];

class Lanes {
  /** The places of the steps that are drawn. @type {number[]} */
  #places = [];
  #canvas = el("canvas", "");
  #window = el("div", "window");
  #cursor = el("div", "cursor");
  #axis = el("div", "axis");
  #run;
  /** The lane of each actor. */
  #laneOf;
  #faultLane;
  #laneCount;

  /**
   * @param {Run} run
   * @param {Set<number>} chosen The actors to which the timeline is narrowed, if any.
   * @param {() => void} narrowed
   * @param {(position: number) => void} pick
   */
  constructor(run, chosen, narrowed, pick) {
    const { actors } = run;
    const order = LANE_ORDER.flatMap((role) => [...actors.keys()].filter((it) => actors[it].role === role));
    this.#run = run;
    this.#laneOf = actors.map((_, actor) => order.indexOf(actor));
    this.#faultLane = order.findIndex((actor) => actors[actor].role === "faults");
    this.#laneCount = order.length;
    const names = order.map((actor) => toggle(chosen, actor, narrowed, drawActor(actors[actor])));
    for (const name of names) name.title = `Narrow the timeline to ${name.textContent}`;
    const plot = el("div", "plot", this.#window, this.#canvas, this.#cursor);
    /** @param {PointerEvent} event */
    const point = (event) => {
      if (event.buttons === 1) pick(this.#nearest(event.offsetX, Math.floor(event.offsetY / LANE_HEIGHT)));
    };
    this.#canvas.addEventListener("pointerdown", point);
    this.#canvas.addEventListener("pointermove", point);
    this.#canvas.style.height = `${order.length * LANE_HEIGHT}px`;
    this.element = el("div", "lanes", el("div", "tracks", el("div", "names", ...names), plot), this.#axis);
    new ResizeObserver(() => this.#paint()).observe(plot);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#paint());
  }

  /** @param {number[]} places */
  setSteps(places) {
    this.#places = places;
    const label = (/** @type {unknown} */ _, /** @type {number} */ number) =>
      el(
        "span",
        "",
        elapsed(this.#run.steps[places[Math.round((number * (places.length - 1)) / (TIME_LABELS - 1))]].time),
      );
    fill(this.#axis, ...Array.from({ length: places.length ? TIME_LABELS : 0 }, label));
    this.#paint();
  }

  /**
   * Shows which positions the list has in view, and which it has selected.
   * @param {number} first
   * @param {number} end
   * @param {number} selected
   */
  follow(first, end, selected) {
    /** @param {number} position */
    const share = (position) => `${(100 * position) / Math.max(this.#places.length, 1)}%`;
    Object.assign(this.#window.style, { left: share(first), width: share(end - first) });
    this.#window.hidden = end - first >= this.#places.length;
    this.#cursor.style.left = share(selected + 0.5);
    this.#cursor.hidden = selected < 0;
  }

  /**
   * The position of the step in `lane` that is within reach of `x`, or else of any step there.
   * @param {number} x
   * @param {number} lane
   */
  #nearest(x, lane) {
    const perPixel = this.#places.length / this.#canvas.clientWidth;
    const position = Math.floor(x * perPixel);
    for (let away = 0; away <= 6 * perPixel; away++) {
      for (const near of [position - away, position + away]) {
        if (this.#laneOf[this.#run.steps[this.#places[near]]?.actor] === lane) return near;
      }
    }
    return position;
  }

  #paint() {
    const [width, height] = [this.#canvas.clientWidth, this.#laneCount * LANE_HEIGHT];
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = this.#canvas.getContext("2d");
    if (!pen || width === 0) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const colours = new Map([...LANE_ORDER, "bad", "faint"].map((name) => [name, this.#colour(name)]));
    const spacing = width / this.#places.length;
    const radius = Math.max(1, Math.min(4.5, spacing / 2 + 1));
    const painted = new Set();
    /** Marks that fall on one pixel are painted once. @type {(x: number, lane: number, colour: string) => void} */
    const mark = (x, lane, colour) => {
      const spot = `${Math.round(x)} ${lane} ${colour}`;
      if (painted.has(spot)) return;
      painted.add(spot);
      pen.fillStyle = colours.get(colour) ?? "";
      pen.beginPath();
      pen.roundRect(x - radius, (lane + 0.5) * LANE_HEIGHT - 4.5, 2 * radius, 9, radius);
      pen.fill();
      if (colour === "faults") pen.fillRect(x - 0.5, 0, 1, height);
    };
    // Trouble is painted last, so that it shows in a crowd.
    for (const paintsTrouble of [false, true]) {
      for (const [position, place] of this.#places.entries()) {
        const { actor, request, routine } = this.#run.steps[place];
        const [x, { role }] = [(position + 0.5) * spacing, this.#run.actors[actor]];
        if (paintsTrouble && request?.fault) mark(x, this.#faultLane, "faults");
        if (paintsTrouble !== Boolean(request?.refuser)) continue;
        mark(x, this.#laneOf[actor], paintsTrouble ? "bad" : routine ? "faint" : role);
      }
    }
  }

  /** A canvas knows neither variables nor `light-dark`. @param {string} name */
  #colour(name) {
    this.#canvas.style.color = `var(--${name})`;
    return getComputedStyle(this.#canvas).color;
  }
}

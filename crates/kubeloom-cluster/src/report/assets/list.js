// A list of any length that draws only the rows in view.

const ROW_HEIGHT = 30;
const SPARE_ROWS = 8;

/** @template Item */
class List {
  /** @type {Item[]} */
  items = [];
  /** The place of the selected item, or -1. */
  selected = -1;
  /** Hears which places are in view. @type {(first: number, end: number) => void} */
  onScroll = () => {};
  /** A place to scroll to once the list has a height. @type {number | null} */
  #wanted = null;
  /** The rows that are drawn. One stays while it is in view, so that a click or a selection of text holds. */
  #rows = /** @type {Map<number, HTMLElement>} */ (new Map());
  #sheet = el("div", "sheet");
  #drawRow;
  #onSelect;

  /**
   * @param {string} label
   * @param {(item: Item) => HTMLElement} drawRow
   * @param {(item: Item) => void} onSelect
   */
  constructor(label, drawRow, onSelect) {
    this.#drawRow = drawRow;
    this.#onSelect = onSelect;
    this.element = Object.assign(el("div", "list", this.#sheet), { role: "listbox", ariaLabel: label, tabIndex: 0 });
    this.element.addEventListener("scroll", () => this.#draw());
    this.element.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /**
   * The selected item stays so, if it is among the new ones.
   * @param {Item[]} items
   */
  setItems(items) {
    this.selected = items.indexOf(this.items[this.selected]);
    this.items = items;
    this.#rows.clear();
    fill(this.#sheet);
    this.#sheet.style.height = `${items.length * ROW_HEIGHT}px`;
    this.element.classList.toggle("empty", items.length === 0);
    this.reveal(Math.max(this.selected, 0));
  }

  /** @param {number} place */
  select(place) {
    if (this.items.length === 0) return;
    this.selected = Math.max(0, Math.min(place, this.items.length - 1));
    this.#onSelect(this.items[this.selected]);
    this.reveal(this.selected);
  }

  /** @param {number} place */
  reveal(place) {
    this.#wanted = place;
    this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const screen = Math.floor(this.element.clientHeight / ROW_HEIGHT);
    /** @type {Record<string, number | undefined>} */
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: screen, PageUp: -screen, End: Infinity, Home: -Infinity };
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    this.select(
      this.selected < 0 && Math.abs(move) === 1 ? Math.ceil(this.element.scrollTop / ROW_HEIGHT) : this.selected + move,
    );
  }

  /** A near row is only just brought into view, and a far one with what leads up to it. @param {number} place */
  #scrollTo(place) {
    const { scrollTop, clientHeight } = this.element;
    const top = place * ROW_HEIGHT;
    const nearest = Math.max(Math.min(scrollTop, top), top + ROW_HEIGHT - clientHeight);
    const isNear =
      place === this.selected ? Math.abs(nearest - scrollTop) <= clientHeight : top < clientHeight / 2 && !scrollTop;
    this.element.scrollTop = isNear ? nearest : top - ROW_HEIGHT * Math.floor(clientHeight / 3 / ROW_HEIGHT);
  }

  #draw() {
    const height = this.element.clientHeight;
    if (height === 0) return;
    if (this.#wanted !== null) this.#scrollTo(this.#wanted);
    this.#wanted = null;
    const top = this.element.scrollTop / ROW_HEIGHT;
    const bottom = Math.min(top + height / ROW_HEIGHT, this.items.length);
    const first = Math.max(Math.floor(top) - SPARE_ROWS, 0);
    const end = Math.min(Math.ceil(bottom) + SPARE_ROWS, this.items.length);
    for (const [place, row] of this.#rows) {
      if (place >= first && place < end) continue;
      row.remove();
      this.#rows.delete(place);
    }
    for (let place = end - 1; place >= first; place--) {
      const row = this.#rows.get(place) ?? this.#add(place);
      row.ariaSelected = String(place === this.selected);
    }
    this.element.ariaActiveDescendantElement = this.#rows.get(this.selected) ?? null;
    this.onScroll(top, bottom);
  }

  /** @param {number} place */
  #add(place) {
    const row = this.#drawRow(this.items[place]);
    Object.assign(row, { role: "option", ariaPosInSet: place + 1, ariaSetSize: this.items.length });
    row.classList.add("row");
    row.style.top = `${place * ROW_HEIGHT}px`;
    row.addEventListener("click", () => this.select(place));
    this.#sheet.insertBefore(row, this.#rows.get(place + 1) ?? null);
    this.#rows.set(place, row);
    return row;
  }
}

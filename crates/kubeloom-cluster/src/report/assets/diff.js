// YAML, and what a step did to it.

/** @typedef {{id: TextId, sign: "" | "added" | "removed"}} Line */

const CONTEXT_LINES = 2;
const LONG_LINE = 200;
const LINES_AT_ONCE = 200;

/**
 * @param {TextId[]} ids
 * @param {Line["sign"]} sign
 * @returns {Line[]}
 */
function signed(ids, sign) {
  return ids.map((id) => ({ id, sign }));
}

/** @param {Line} line */
function drawLine({ id, sign }) {
  const [, key = "", rest = ""] = text(id).match(/^([ -]*[\w./-]+:(?= |$))?(.*)$/s) ?? [];
  const value = el("span", "", rest);
  if (rest.length > LONG_LINE) {
    const unfold = button("link", () => fill(value, rest), "… show all");
    fill(value, rest.slice(0, LONG_LINE / 4), unfold);
  }
  return el("div", `line ${sign}`, el("span", "key", key), value);
}

/**
 * The first `shown` lines, and a button for the rest.
 * @param {Line[]} lines
 * @param {number} shown
 * @returns {HTMLElement[]}
 */
function drawLines(lines, shown) {
  if (lines.length <= shown + 1) return lines.map(drawLine);
  const rest = lines.slice(shown);
  const unfold = () => {
    const block = more.parentElement;
    more.replaceWith(...drawLines(rest, LINES_AT_ONCE));
    block?.focus({ preventScroll: true });
  };
  const more = button("fold", unfold, counted(rest.length, rest[0].sign ? "more line" : "unchanged line"));
  return [...lines.slice(0, shown).map(drawLine), more];
}

/** @param {HTMLElement[]} lines */
function codeBlock(lines) {
  return Object.assign(el("div", "code", ...lines), { tabIndex: -1 });
}

/** @param {TextId[]} ids */
function drawYaml(ids) {
  return codeBlock(drawLines(signed(ids, ""), LINES_AT_ONCE));
}

/**
 * Unchanged lines, folded but for those that are next to a change or that say where the next one is.
 * @param {TextId[]} ids
 * @param {boolean} followsChange
 * @param {TextId | undefined} next The first line of the change that comes after them.
 */
function drawContext(ids, followsChange, next) {
  const kept = ids.map((_, place) => followsChange && place < CONTEXT_LINES);
  let depth = next === undefined ? 0 : text(next).search(/[^ -]|$/);
  for (let place = ids.length - 1; next !== undefined && place >= 0; place--) {
    const own = page.texts[ids[place]].search(/[^ -]|$/);
    kept[place] ||= own < depth || place >= ids.length - CONTEXT_LINES;
    depth = Math.min(depth, own);
  }
  const drawn = [];
  for (let start = 0, end = 1; start < ids.length; end++) {
    if (kept[end] === kept[start]) continue;
    drawn.push(...drawLines(signed(ids.slice(start, end), ""), kept[start] ? LINES_AT_ONCE : 0));
    start = end;
  }
  return drawn;
}

/**
 * @param {Run} run
 * @param {number} place
 * @param {number} shown How many lines of an object that comes or goes are unfolded.
 */
function drawDiff(run, place, shown) {
  const { object, sort, edits = [] } = run.steps[place];
  if (object === undefined) return null;
  const old = run.linesBefore(object, place);
  if (sort === "deleted") return codeBlock(drawLines(signed(old, "removed"), shown));
  /** @param {number} first @returns {HTMLElement[]} */
  const drawFrom = (first) => {
    const drawn = [];
    let [next, at] = [first, first ? edits[first - 1][0] + edits[first - 1][1] : 0];
    for (; next < edits.length && drawn.length < LINES_AT_ONCE; next++) {
      const [start, removed, added] = edits[next];
      const changed = signed(old.slice(start, start + removed), "removed").concat(signed(added, "added"));
      drawn.push(...drawContext(old.slice(at, start), next > 0, changed[0].id));
      drawn.push(...drawLines(changed, sort === "added" ? shown : LINES_AT_ONCE));
      at = start + removed;
    }
    if (next === edits.length) return [...drawn, ...drawContext(old.slice(at), next > 0, undefined)];
    const more = button("fold", () => more.replaceWith(...drawFrom(next)), counted(edits.length - next, "more edit"));
    return [...drawn, more];
  };
  return codeBlock(drawFrom(0));
}

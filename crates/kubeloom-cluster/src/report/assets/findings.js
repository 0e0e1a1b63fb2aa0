// What an exploration found.

const DIFFERENCES_AT_ONCE = 200;

/** @param {string} sentence */
function capitalised(sentence) {
  return sentence.charAt(0).toUpperCase() + sentence.slice(1);
}

/** @param {TextId} difference */
function drawDifference(difference) {
  const [, sort, rest = ""] = text(difference).match(/^(?:(extra|missing|changed)\s+)?(.*)$/s) ?? [];
  return el("li", "", sort && el("span", `badge ${sort}`, sort), el("code", "", rest));
}

/**
 * @param {Finding} finding
 * @param {number} number
 */
function drawVerdict({ cause, effect, differences, token, output }, number) {
  const replay = `--replay ${/^[\w@%+=:,./-]+$/.test(text(token)) ? text(token) : `'${text(token).replaceAll("'", "'\\''")}'`}`;
  const more = differences.length - DIFFERENCES_AT_ONCE;
  const printed = el(
    "details",
    "",
    el("summary", "", "What was printed last"),
    el("pre", "code", output.map(text).join("\n")),
  );
  return el(
    "header",
    "verdict",
    el("p", "eyebrow", `Finding ${number} of ${page.findings.length}`),
    el("h2", "", ...prose(capitalised(text(cause)))),
    el("p", "effect", ...prose(capitalised(text(effect)))),
    differences.length > 0 &&
      el(
        "ul",
        "differences",
        ...differences.slice(0, DIFFERENCES_AT_ONCE).map(drawDifference),
        more > 0 && el("li", "", `and ${more} more`),
      ),
    el("div", "replay", el("code", "", replay), copyButton(replay)),
    output.length > 0 && printed,
  );
}

/**
 * @param {Run} good
 * @param {(Run | null)[]} bad The run of each finding.
 * @param {(run: Run) => void} chosen
 * @param {Go} go
 * @returns {View}
 */
function findingsView(good, bad, chosen, go) {
  const body = el("div", "finding");
  const entries = page.findings.map(({ cause, effect }, place) => {
    const words = el(
      "span",
      "",
      el("span", "cause", ...prose(capitalised(text(cause)))),
      el("span", "result", text(effect)),
    );
    return button("entry", () => show(place), el("span", "number", String(place + 1)), words);
  });

  /** @param {number} place */
  function show(place) {
    const [finding, run] = [page.findings[place], bad[place]];
    for (const [other, entry] of entries.entries()) entry.ariaCurrent = String(other === place);
    const absent = el("p", "hint", "This run and its output are not in the page. Replay it with --report to see them.");
    fill(
      body,
      drawVerdict(finding, place + 1),
      run && finding.alignment ? drawComparison(good, run, finding.alignment, go) : absent,
    );
    chosen(run ?? good);
  }

  show(0);
  const index = entries.length > 1 && Object.assign(el("nav", "index", ...entries), { ariaLabel: "Findings" });
  return { element: el("section", "view findings", index, body) };
}

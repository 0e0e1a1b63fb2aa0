// Uses real pages as a reader would: node check.js KUBELOOM

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launch, record } from "./pages.js";

const kubeloom = process.argv[2];
const [shop, crowd] = await Promise.all([record(kubeloom, "shop"), record(kubeloom, "crowd")]);
const [findings, clean] = [await record(kubeloom, "findings"), await record(kubeloom, "clean")];
const browser = await launch();
const tally = { passed: 0, failed: 0 };

/** Every check also fails on a request, on anything in the console, and on a page that is wider than its window. */
async function check(name, path, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const [url, trouble] = [pathToFileURL(path).href, []];
  page.on("request", (request) => request.url() === url || trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.stack));
  const shown = (selector, hasText) => page.locator(selector, { hasText }).filter({ visible: true });
  const reader = {
    page,
    shown,
    sees: (selector, text) => shown(selector, text).first().waitFor(),
    click: (selector, text) => shown(selector, text).first().click(),
    search: (words) => shown(".search").fill(words),
  };
  try {
    await page.goto(url);
    await use(reader);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it is too wide");
    assert.deepEqual(trouble, []);
    tally.passed++;
  } catch (error) {
    console.error(`FAIL ${name}: ${error.stack}\n${trouble.join("\n")}`);
    tally.failed++;
  }
  await page.close();
}

async function isInView(locator) {
  const [own, list] = await locator.evaluate((it) =>
    [it, it.closest(".list")].map((box) => box.getBoundingClientRect().toJSON()),
  );
  return own.top >= list.top - 1 && own.bottom <= list.bottom + 1;
}

await check("lanes narrow the timeline", shop, async ({ shown, sees, click }) => {
  const lanes = await shown(".names .actor").allTextContents();
  assert.deepEqual(lanes.slice(0, 3), ["program", "shop:default", "faults"]);
  for (const lane of ["set-up", "deployment controller", "scheduler", "kubelet"]) assert.ok(lanes.includes(lane), lane);
  await click(".names button", "faults");
  assert.equal(await shown(".row").count(), 1);
  await sees(".row", "403 injected");
  await click("canvas");
  await sees(".pane", "Failed by an injected fault");
});

await check("reads and Events are shown on request", shop, async ({ shown, sees, click, search }) => {
  for (const [words, toggle] of [
    ["program get deployment", "Reads"],
    ["event scheduled", "Events"],
  ]) {
    await search(words);
    assert.equal(await shown(".row.routine").count(), 0);
    await click(".toggle", toggle);
    await sees(".row.routine");
  }
});

await check("a change is a diff, and leads to its object and back", shop, async ({ page, shown, sees, click }) => {
  await page.keyboard.press("/");
  await page.keyboard.type("program update orders replicas");
  await click(".row", "spec.replicas: 3");
  assert.deepEqual(await shown(".line.removed").allTextContents(), ["  generation: 1", "  replicas: 2"]);
  assert.deepEqual(await shown(".line.added").allTextContents(), ["  generation: 2", "  replicas: 3"]);
  const folded = await shown(".line").count();
  await click(".fold");
  assert.ok((await shown(".line").count()) > folded);
  await click(".link", "History");
  await sees(".pane h2", "Deployment shop/orders ready");
  await click(".change:has(.actor.controller) .link");
  await sees(".row[aria-selected=true]", "deployment controller");
});

await check("the tree shows owners and readiness", shop, async ({ page, shown, sees, click, search }) => {
  await click(".tab", "Objects");
  await search("pod storefront");
  assert.deepEqual(await shown(".row b").allTextContents(), ["Deployment", "ReplicaSet", "Pod", "Pod", "Pod"]);
  await click(".twist.open");
  assert.equal(await shown(".row").count(), 1);
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowDown");
  await sees(".pane", /Owned by\s*Deployment/);
  await search("");
  await click(".toggle", "Only unready");
  await sees(".row", "InvalidImageName");
  assert.equal(await shown(".row", "storefront").count(), 0);
});

await check("a long history comes in pages", shop, async ({ shown, sees, click, search }) => {
  await click(".tab", "Objects");
  await search("counter");
  await click(".row");
  await click(".plain", "Last");
  await sees("h3", "21 to 22 of 22 changes");
  assert.deepEqual(await shown(".line.added").allTextContents(), ['    count: "20"', '    count: "21"']);
  await click("summary", "As it last was");
  await sees("details .line", 'count: "21"');
});

await check("three kinds of 403 are told apart", shop, async ({ shown, sees, click }) => {
  await click(".tab", "Refusals");
  await click(".row", "403 RBAC");
  await sees(".pane .code", /kind: Role.*namespace: shop.*- apps.*- deployments.*- delete/);
  for (const [badge, reason] of [
    ["403 admission", "serviceaccount"],
    ["403 injected", "injected fault"],
  ]) {
    await click(".row", badge);
    await sees(".callout", reason);
    assert.equal(await shown(".pane .code").count(), 0);
  }
});

await check("hostile text stays text", shop, async ({ page, sees, click, search }) => {
  await search("hostile");
  await click(".row", "ConfigMap");
  await sees(".line", '</script><!--<img src="missing.png"');
  await click(".line .link", "show all");
  await sees(".line", "more bytes");
  await search("txt.exe");
  await sees(".row", "<b>\\u{202e}txt.exe\\u{1b}");
  assert.equal(await page.locator("img").count(), 0);
});

await check("Secrets are masked", shop, async ({ sees, click, search }) => {
  assert.doesNotMatch(readFileSync(shop, "utf8"), /CANARY|Q0FOQVJZ/);
  await search("update secret login");
  await click(".row");
  await sees(".line.added", "password: <masked, change 1>");
});

await check("10,000 changes keep a small DOM", crowd, async ({ page, shown, sees, click }) => {
  const elements = () => page.locator("*").count();
  const { run } = JSON.parse(await page.locator("#data").textContent());
  assert.ok(run.steps.filter((step) => step.object !== undefined).length >= 10_000);
  await click(".toggle", "Events");
  for (const key of ["Home", "PageDown", "End", "ArrowUp"]) await shown(".list").press(key);
  await sees(".pane h2", "create ConfigMap default/last");
  assert.ok(await isInView(shown(".row[aria-selected=true]")));
  assert.ok((await elements()) < 1500);
  await click(".tab", "Objects");
  await shown(".list").press("End");
  assert.ok((await elements()) < 2500);
});

await check("a finding opens where its runs part", findings, async ({ page, shown, sees, click }) => {
  await sees(".verdict h2", /^Killed just after.*jobs/);
  await sees(".differences", /extra.*monday/);
  await sees(".replay", "--replay");
  assert.ok(await isInView(shown(".parting")));
  assert.equal(await shown(".extra.by-program", "create").count(), 1);
  assert.equal(await shown(".missing.is-added").count(), 0);
  await click(".extra.by-program", "monday");
  await sees(".pair .pane:nth-child(1)", "no such step");
  await sees(".pair .pane:nth-child(2)", "generateName: monday-");
  await page.keyboard.press("Escape");
  assert.equal(await shown(".pair").count(), 0);
  await click("summary", "printed");
  await sees(".verdict pre", "created");
  await click(".toggle", "controllers");
  await sees(".side", "kubelet");
});

await check("each finding leads to its own run", findings, async ({ shown, sees, click }) => {
  await click(".entry:last-child");
  const number = await shown(".entry").count();
  await sees(".eyebrow", `Finding ${number} of`);
  await click(".side.by-faults");
  await click(".link", "Show in the timeline");
  await sees(".row.by-faults[aria-selected=true]");
  await shown(".picker").selectOption("Good run");
  await sees(".names");
  assert.equal(await shown(".names", "faults").count(), 0);
});

await check("with no finding it shows the good run", clean, async ({ shown, sees }) => {
  await sees(".summary", "0 findings");
  await sees(".row", "metadata.labels.seen");
  assert.equal(await shown(".tab", "Findings").count(), 0);
});

/** A copy of a page with changed data, for what only a long exploration would give. */
function edited(path, edit) {
  const [, before, json, after] = readFileSync(path, "utf8").match(/^(.*"application\/json">)([^<]*)(.*)$/s);
  const data = JSON.parse(json);
  edit(data);
  writeFileSync(`${path}.html`, before + JSON.stringify(data).replaceAll("<", "\\u003c") + after);
  return `${path}.html`;
}

const long = edited(findings, ({ summary, texts, findings }) => {
  for (let number = 1; number <= 8; number++) summary.push(texts.push(`Note ${number}`) - 1);
  Object.assign(findings[0], { run: null, alignment: null, output: [] });
});
await check(
  "a long summary is shown whole, and a run that is left out says so",
  long,
  async ({ shown, sees, click }) => {
    await sees(".hint", "not in the page");
    await sees("footer p", "Note 8");
    assert.ok(await shown("footer").evaluate((it) => it.scrollHeight <= it.clientHeight));
    await click("footer summary");
    assert.equal(await shown("footer p").count(), 0);
  },
);

const phone = { viewport: { width: 420, height: 800 }, colorScheme: "dark" };
await check(
  "every view fits a narrow, dark window",
  findings,
  async ({ page, sees, click }) => {
    for (const tab of ["Timeline", "Objects", "Findings"]) {
      await click(".tab", tab);
      await sees(".row");
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), tab);
    }
    assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(14, 17, 22)");
  },
  phone,
);

await browser.close();
console.log(`${tally.passed} passed, ${tally.failed} failed`);

// Takes the README's picture: node conformance/page/screenshot.js target/debug/kubeloom docs/finding.png

import { pathToFileURL } from "node:url";
import { launch, record } from "./pages.js";

const [kubeloom, path] = process.argv.slice(2);
const url = pathToFileURL(await record(kubeloom, "findings")).href;
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, deviceScaleFactor: 1.5 });
await page.goto(url);
await page.getByText("The runs part here").waitFor();
await page.screenshot({ path });
await browser.close();

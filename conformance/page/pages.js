// Real pages, and a browser to open them in.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { chromium } from "playwright-core";

/** The exit code of each run, its arguments, and the folder that it is made in. */
const RUNS = {
  shop: { code: 0, cwd: "runs", words: "sandbox -n shop -f ../../../examples/shop -- ./shop.sh" },
  crowd: {
    code: 0,
    cwd: "runs",
    words: "sandbox --nodes 20 --timeout 10m -f crowd.yaml -- kubeloom create configmap last",
  },
  findings: { code: 1, cwd: "../../examples/explore", words: "explore -f setup.yaml -- ./scheduler.sh" },
  clean: {
    code: 0,
    cwd: "../../examples/explore",
    words: "explore -f setup.yaml -- kubeloom label configmap started seen=true --overwrite",
  },
};

const folder = mkdtempSync(join(tmpdir(), "kubeloom-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/**
 * Has `kubeloom` write the page of a run, and gives its path.
 * @param {string} kubeloom
 * @param {keyof typeof RUNS} name
 */
export async function record(kubeloom, name) {
  const [path, [command, ...words]] = [join(folder, `${name}.html`), RUNS[name].words.split(" ")];
  const child = spawn(resolve(kubeloom), [command, "--report", path, ...words], {
    cwd: new URL(RUNS[name].cwd, import.meta.url),
    env: { ...process.env, KUBERC: "off", PATH: dirname(resolve(kubeloom)) + delimiter + process.env.PATH },
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  if (code !== RUNS[name].code) throw new Error(`the run ${name} ended with ${code}:\n${stdout}${stderr}`);
  return path;
}

/** Starts the browser that CHROMIUM names, or the one on PATH. */
export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((place) => join(place, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on PATH; install it, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

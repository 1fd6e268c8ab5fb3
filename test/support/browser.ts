import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { findProgram, systemPath } from "../../src/local-cluster/command.ts";
import { ensurePrograms } from "./debian.ts";
import { type Stack, succeeds } from "./stack.ts";

/** Chromium asks Google's hosts by itself, so it may resolve no name but those of loopback. */
const ON_THIS_MACHINE = [
  "--no-proxy-server",
  "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

export async function startBrowser(): Promise<Browser> {
  await ensurePrograms({ chromium: "chromium" });
  return chromium.launch({ executablePath: findProgram("chromium", systemPath(process.env)), args: ON_THIS_MACHINE });
}

export async function consoleUrl(stack: Stack): Promise<string> {
  return (await succeeds(stack.cli(["console", "--no-open"]))).trim();
}

/** Opens the URL in a browser that has stored nothing yet. */
export async function openPage(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const viewport = { width: 1280, height: 800 };
  const page = await (await browser.newContext({ baseURL: new URL(url).origin, viewport, ...options })).newPage();
  page.setDefaultTimeout(45_000);
  await page.goto(url);
  return page;
}

/** Returns the text of each cell of the table in the panel with this title, by rows. */
export function tableRows(page: Page, title: string): Promise<string[][]> {
  return page
    .getByRole("group", { name: title, exact: true })
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent?.trim() ?? "")));
}

/** Lists what axe finds in the page as it is now, of any severity. */
export async function accessibilityFindings(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run()");
  return violations.map(({ impact, id, nodes }) => `${impact} ${id}: ${nodes.map(({ html }) => html).join(" ")}`);
}

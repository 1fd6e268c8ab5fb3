// This takes the README's picture of the console, from a stack that it starts and then deletes.
import { consoleUrl, openPage, startBrowser } from "../test/support/browser.ts";
import { deployScene } from "../test/support/console-scene.ts";
import { Stack } from "../test/support/stack.ts";

const [stack, browser] = [new Stack(), await startBrowser()];
try {
  await deployScene(stack);
  const viewport = { width: 1200, height: 720 };
  const page = await openPage(browser, await consoleUrl(stack), { viewport, deviceScaleFactor: 1.5 });
  await page.getByRole("article").getByText("CrashLoopBackOff").waitFor();
  await page.screenshot({ path: "docs/console.png", fullPage: true });
} finally {
  await Promise.all([browser.close(), stack.destroy()]);
}

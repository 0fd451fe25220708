// The browser, and what the tests do in it.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { setUp, tearDown, tenter } from "./user.mjs";

// Unlike `import`, this finds it through NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");
const { CHROMIUM, SCREENSHOTS, PAGE } = process.env;
export const PHONE = { viewport: { width: 380, height: 800 }, hasTouch: true, isMobile: true };

/** The viewer's `url`, and the `forwarder` file that leads there. */
export let served;
let browser;

before(async () => {
  served = await setUp();
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  browser = await chromium.launch({ executablePath: CHROMIUM, args });
});

after(async () => {
  await browser?.close();
  tearDown();
});

/** A test on a fresh page, which must log no error and ask no other server for anything. */
export function scenario(name, steps, device) {
  test(name, async (context) => {
    const page = await newPage(device);
    context.after(() => page.close());
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && !message.text().includes("status of 400") && problems.push(message.text()));
    page.on("request", (request) => new URL(request.url()).origin !== new URL(served.url).origin && problems.push(request.url()));
    await page.goto(served.url);
    await settled(page);
    await steps(page);
    assert.deepEqual(problems, []);
  });
}

export async function newPage(device) {
  const desktop = { viewport: { width: 1200, height: 828 }, deviceScaleFactor: 1.5, locale: "en-GB", timezoneId: "UTC" };
  const page = await browser.newPage({ ...desktop, ...device });
  page.setDefaultTimeout(90_000);
  if (PAGE) {
    await page.route(/\.(js|css)$|\/\?key=/, (route) => {
      const name = new URL(route.request().url()).pathname.slice(1) || "index.html";
      return route.fulfill({ path: join(PAGE, name) });
    });
  }
  return page;
}

export const settled = (page) => page.locator("#list[aria-busy=false]").waitFor();
export const entries = (page, hasText) => page.locator("article", { hasText });
export const stored = (project) => tenter(project, ["export"]).trim().split("\n").map((line) => JSON.parse(line));

export async function click(page, name) {
  await page.getByRole("button", { name }).first().click();
  await settled(page);
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export async function photograph(page, name) {
  for (const colorScheme of SCREENSHOTS ? ["dark", "light"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`) });
  }
}

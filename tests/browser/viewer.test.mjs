import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";

import { MARKUP, setUp, tearDown, tenter } from "./user.mjs";

// Unlike `import`, this finds it through NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");
const { CHROMIUM, SCREENSHOTS } = process.env;
let browser, url, forwarder;

before(async () => {
  ({ url, forwarder } = await setUp());
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  browser = await chromium.launch({ executablePath: CHROMIUM, args });
});

after(async () => {
  await browser?.close();
  tearDown();
});

/** A test on a fresh page, which must log no error and ask no other server for anything. */
function scenario(name, steps) {
  test(name, async () => {
    const options = { viewport: { width: 1200, height: 828 }, deviceScaleFactor: 1.5, locale: "en-GB", timezoneId: "UTC" };
    const page = await browser.newPage(options);
    page.setDefaultTimeout(90_000);
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && !message.text().includes("status of 400") && problems.push(message.text()));
    page.on("request", (request) => new URL(request.url()).origin !== new URL(url).origin && problems.push(request.url()));
    await page.goto(url);
    await settled(page);
    await steps(page);
    assert.deepEqual(problems, []);
    await page.close();
  });
}

const settled = (page) => page.locator("#list[aria-busy=false]").waitFor();
const entries = (page, hasText) => page.locator("article", { hasText });
const stored = (project) => tenter(project, ["export"]).trim().split("\n").map((line) => JSON.parse(line));

async function click(page, name) {
  await page.getByRole("button", { name }).first().click();
  await settled(page);
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

async function photograph(page, name) {
  for (const colorScheme of SCREENSHOTS ? ["dark", "light"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`) });
  }
}

scenario("the timeline opens on this project, and narrows by session, kind and project", async (page) => {
  assert.equal(await page.locator("h1").textContent(), "acme/shop");
  assert.equal(await entries(page).count(), 6);
  await photograph(page, "timeline");
  await click(page, "Show session");
  assert.equal(await entries(page).count(), 2);
  await click(page, "Lessons");
  assert.match(await entries(page).textContent(), /docker compose/);
  await page.goBack();
  await entries(page, "charged twice").waitFor();
  await click(page, "Global notes");
  assert.match(await entries(page).textContent(), /commit subjects/);
});

scenario("it follows the colour scheme, and fits a phone", async (page) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.setViewportSize({ width: 380, height: 800 });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await photograph(page, "phone");
});

scenario("a long timeline comes in pages, from either end", async (page) => {
  await click(page, "acme/infra");
  assert.equal(await entries(page).count(), 50);
  await click(page, "Show more");
  await click(page, "Show more");
  assert.deepEqual(await page.locator("article .text").allTextContents(), stored("infra").map(({ text }) => text).reverse());
  assert.ok(await page.locator("#more").isHidden());
  await page.getByLabel("Oldest first").check();
  await settled(page);
  assert.match(await entries(page).first().textContent(), /Runner 0 /);
});

scenario("markup in a memory stays text", async (page) => {
  await click(page, "acme/website");
  await press(page, "j", "o");
  assert.deepEqual(await page.locator("article :is(.prompt, .text, pre)").allTextContents(), [`é😀 ${MARKUP}`, MARKUP, MARKUP]);
  await photograph(page, "markup");
  await page.getByLabel("Search memories").fill("<b>bold</b> markup (");
  await page.locator("mark").first().waitFor();
  assert.equal(await entries(page, MARKUP).locator(".text").textContent(), MARKUP);
  await entries(page, MARKUP).getByRole("button", { name: "Forget" }).click();
  assert.ok((await page.locator("#doomed").textContent()).endsWith(MARKUP));
  assert.equal(await page.locator(":is(main, dialog) :is(img, script, b)").count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

scenario("it shows what a prompt was given and why, and leads to the memory", async (page) => {
  await press(page, "2");
  const given = entries(page, "Have we seen this before?").first().locator(".given", { hasText: "idempotency key" });
  await given.getByText("Signals").click();
  await given.locator(".signals p").first().waitFor();
  await photograph(page, "injected");
  await given.getByRole("button").click();
  await entries(page, "src/payments/retry.test.ts").waitFor();
});

scenario("it shows what the guard stopped", async (page) => {
  await press(page, "3");
  assert.match(await entries(page, "git push --force origin main").textContent(), /Asked/);
  await photograph(page, "guard");
  await click(page, "acme/infra");
  assert.equal(await entries(page).count(), 0);
});

scenario("the keyboard alone searches by meaning and forgets", async (page) => {
  await press(page, "/");
  await page.keyboard.type("why is the product listing so slow");
  await page.waitForFunction(() => history.state.query?.endsWith("slow"));
  await settled(page);
  assert.match(await entries(page).first().textContent(), /joined query/);
  await photograph(page, "search");
  await press(page, "Enter", "f", "Enter");
  await page.locator("#forget").waitFor({ state: "hidden" });
  assert.ok(stored("shop").some(({ text }) => text.includes("joined query")), "Cancel is the default");
  await press(page, "f", "Tab");
  await photograph(page, "forget");
  await press(page, "Enter");
  await page.getByText("5 memories").waitFor();
  assert.equal(await entries(page, "joined query").count(), 0);
  assert.ok(!stored("shop").some(({ text }) => text.includes("joined query")));
});

scenario("a memory is pinned, replaced and restored", async (page) => {
  await click(page, "All projects");
  await entries(page, "sandbox certificate").focus();
  await press(page, "p");
  await entries(page, "sandbox certificate").getByText("Pinned").waitFor();
  await press(page, "r");
  await page.getByLabel("The new text").fill(" ");
  await press(page, "Control+Enter");
  await page.getByRole("alert").getByText("empty").waitFor();
  await page.getByLabel("The new text").fill("Push notifications use one key in all builds.");
  await press(page, "Control+Enter");
  await entries(page, "one key").waitFor();
  const [old, note] = stored("mobile-app");
  assert.deepEqual([old.replaced_by, note.pinned], [note.id, true]);

  await page.getByLabel("Hidden and replaced").check();
  await entries(page, "sandbox certificate").getByRole("button", { name: "Restore" }).click();
  await entries(page, "sandbox certificate").getByRole("button", { name: "Replace" }).waitFor();
  assert.equal(stored("mobile-app")[0].replaced_by, undefined);
});

test("the file that the browser is given leads to the page", async () => {
  const page = await browser.newPage();
  await page.goto(pathToFileURL(forwarder).href);
  await entries(page, "charged twice").waitFor();
});

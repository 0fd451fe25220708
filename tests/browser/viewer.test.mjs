import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { PHONE, click, entries, newPage, photograph, press, scenario, served, settled, stored } from "./scenario.mjs";
import { MARKUP, hook, newProject, remember, shellCall, startEmptyViewer, tenter } from "./user.mjs";

const texts = (page) => page.locator("article .text").allTextContents();

async function searchFor(page, words) {
  await page.getByLabel("Search memories").fill(words);
  await press(page, "Enter");
  await settled(page);
}

scenario("the timeline opens on this project, and narrows by session, kind and project", async (page) => {
  assert.equal(await page.locator("h1").textContent(), "acme/shop");
  assert.equal(await entries(page).count(), 7);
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
  for (const name of ["Memories", "Injected", "Guard", "Standing rules"]) {
    await click(page, name);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), name);
    await photograph(page, `phone-${name}`);
  }
}, PHONE);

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
  await settled(page);
  assert.deepEqual(await page.locator("article :is(.prompt, .text, .file)").allTextContents(), [`é😀 ${MARKUP}`, MARKUP, MARKUP]);
  await photograph(page, "markup");
  await page.getByLabel("Search memories").fill("<b>bold</b> markup (");
  await page.locator("mark").first().waitFor();
  assert.equal(await entries(page, MARKUP).locator(".text").textContent(), MARKUP);
  await entries(page, MARKUP).getByRole("button", { name: "Forget" }).click();
  assert.ok((await page.locator("#doomed").textContent()).endsWith(MARKUP));
  assert.equal(await page.locator(":is(main, dialog) :is(img, script, b)").count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
});

scenario("Markdown is rendered, and what it holds neither runs nor loads", async (page) => {
  await click(page, "acme/billing");
  await press(page, "j", "o");
  const text = entries(page, "show a total").locator(".text");
  assert.equal(await text.locator("table").textContent(), "fromto199919.99");
  assert.equal(await text.locator("pre").textContent(), "const total = formatMoney(sum(lines));\n  // <b>cents</b>");
  assert.match(await text.locator("pre code").evaluate((code) => getComputedStyle(code).fontFamily), /monospace/);
  assert.deepEqual(await text.locator("strong, em, ol ul li").allTextContents(), ["never", "keep snake_case_names"]);
  const targets = await text.locator("a").evaluateAll((links) => links.map(({ href }) => href));
  assert.deepEqual(targets, ["https://example.com/money", "https://example.com/pixel.png"]);
  await text.getByText("run", { exact: true }).click();
  assert.equal(await text.locator("img, script, b").count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
  await photograph(page, "markdown");

  const endings = await page.evaluate(async () => {
    const { markdown } = await import("./markdown.js");
    const units = ["> ", "- ", "[", "**a", " `", "[a](", " *a", "|", "|-\n", " ", "```\n"];
    return units.map((unit) => markdown(`${unit.repeat(50_000)}end`).textContent.endsWith("end"));
  });
  assert.ok(endings.every(Boolean), "text that never closes what it opens is shown to its end");
});

scenario("it shows what a prompt was given and why, and leads to the memory", async (page) => {
  await press(page, "2");
  const given = entries(page, "Have we seen this before?").first().locator(".given", { hasText: "idempotency key" });
  assert.match(await given.locator(".facts").textContent(), /^\d+% likely to help[A-Z][^\d]+\.Open$/);
  assert.match(await page.locator(".given", { hasText: "integer cents" }).first().locator(".facts").textContent(), /^It is pinned/);
  await photograph(page, "injected");
  await given.getByRole("button").click();
  await entries(page, "pnpm test payments").getByText("7f3c1b52").waitFor();
});

scenario("Injected has the prompts that got nothing, and a lesson under its occasion", async (page) => {
  newProject("quiet", "The office plants are watered on Mondays.");
  hook("quiet", "UserPromptSubmit", { prompt: "Add a dark mode to the settings page" });
  const failure = { tool_name: "Bash", tool_use_id: "1", tool_input: { command: "pnpm test payments" }, error: "connect ECONNREFUSED 127.0.0.1:5433" };
  hook("shop", "PostToolUseFailure", failure, "docker compose");
  await press(page, "2");
  await click(page, "All projects");
  assert.match(await entries(page, "dark mode").textContent(), /Nothing was added\. No memory/);
  assert.match(await entries(page, "failed with the same error").locator(".prompt").textContent(), /after a command/);
  await photograph(page, "injected-all");
});

scenario("a forgotten note leaves Injected alone", async (page) => {
  newProject("pins", "--pin", "Tabs are four wide.");
  remember("pins", "--pin", "Lines end at 100.");
  hook("pins", "UserPromptSubmit", { prompt: "Add a footer" }, "Tabs");
  await page.reload();
  await click(page, "pins");
  await entries(page, "Tabs").getByRole("button", { name: "Forget" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Forget" }).click();
  await page.getByText("Forgotten.").waitFor();
  await click(page, "Injected");
  assert.deepEqual(await entries(page, "Add a footer").locator(".text").allTextContents(), ["Lines end at 100."]);
});

scenario("Guard shows the match among its lines, the safer way and how to allow it", async (page) => {
  const steps = Array.from({ length: 90 }, (_, number) => `echo preparing step ${number}`);
  shellCall("shop", [...steps, "git push --force origin release", "echo released"].join("\n"));
  shellCall("shop", "rm -rf ~");
  await press(page, "3");
  const script = entries(page, "origin release");
  assert.equal(await script.locator("mark").textContent(), "git push --force origin release");
  assert.match(await script.locator("pre").textContent(), /step 89\ngit push.*\necho released$/);
  assert.match(await script.textContent(), /^Asked.*Safer wayUse git push --force-with-lease.*tenter allow [0-9a-f]{12}/s);
  await photograph(page, "guard");
  await click(page, "acme/infra");
  assert.equal(await entries(page).count(), 0);
});

scenario("two projects of one name stay apart", async (page) => {
  for (const client of ["north", "south"]) {
    newProject(`${client}/api`, `The ${client} API is versioned.`);
    shellCall(`${client}/api`, `git push --force origin ${client}`);
  }
  await page.reload();
  await click(page, "All projects");
  await entries(page, "south API").getByRole("button", { name: "Replace" }).click();
  await page.getByLabel("The new text").fill("The south API is frozen.");
  await press(page, "Control+Enter");
  await page.getByText("Replaced.").waitFor();
  await click(page, "south/api");
  assert.deepEqual(await texts(page), ["The south API is frozen."]);
  await click(page, "Guard");
  assert.deepEqual(await page.locator("article pre").allTextContents(), ["git push --force origin south"]);
  await photograph(page, "namesakes");
});

scenario("the page follows what happens elsewhere, and a stale card replaces what stands in its place", async (page) => {
  const first = newProject("live", "--pin", "Deploys are on Monday.");
  await page.reload();
  await click(page, "live");
  await press(page, "j");
  remember("live", "Reviews take a day.");
  await entries(page, "Reviews").waitFor();
  await page.getByText("2 memories").waitFor();
  assert.match(await page.locator("article:focus").textContent(), /Monday/, "the focus stays");

  await press(page, "r");
  await page.getByLabel("The new text").fill("Deploys are on Friday.");
  remember("live", "Deploys are on Tuesday.", "--replaces", first);
  await press(page, "Control+Enter");
  await page.getByText("4 memories, 2 of them hidden or replaced").waitFor();
  assert.deepEqual(await texts(page), ["Deploys are on Friday.", "Reviews take a day."]);
  assert.equal(JSON.parse(tenter("live", ["--json", "list", "--pinned"])).length, 1);
});

scenario("a key that is pressed before the results come acts on the first hit", async (page) => {
  await page.route("**/request", (route) => setTimeout(() => route.fallback(), 300));
  await press(page, "j", "/");
  await page.keyboard.type("when is staging deployed");
  await press(page, "Enter", "p");
  await page.getByText("Pinned. Every session").waitFor();
  assert.deepEqual(stored("shop").filter(({ pinned }) => pinned).map(({ text }) => text.split(" ")[0]), ["Staging", "Prices"]);
  await press(page, "p");
  await page.getByText("Unpinned.").waitFor();
  await settled(page);
});

scenario("the second half of a double tap answers no question", async (page) => {
  // The page's animations are stopped, so that a slow machine still taps at once.
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Animation.setPlaybackRate", { playbackRate: 0 });
  await entries(page, "Staging").getByRole("button", { name: "Forget" }).tap();
  await page.locator("#forget").waitFor();
  for (const name of ["Forget", "Cancel"]) {
    const { x, y } = await page.getByRole("dialog").getByRole("button", { name }).boundingBox();
    await page.touchscreen.tap(x + 20, y + 10);
    assert.ok(await page.locator("#forget").isVisible(), name);
  }
  await devTools.send("Animation.setPlaybackRate", { playbackRate: 1 });
  await page.getByRole("button", { name: "Cancel" }).tap();
  await page.locator("#forget").waitFor({ state: "hidden" });
  assert.ok(stored("shop").some(({ text }) => text.includes("Staging")));
}, PHONE);

scenario("Back and Reload return to the same place", async (page) => {
  await click(page, "acme/archive");
  await click(page, "Show more");
  const card = entries(page, "Task 40");
  await card.scrollIntoViewIfNeeded();
  const top = async () => Math.round((await card.boundingBox()).y);
  await card.focus();
  const before = await top();
  await press(page, "s");
  await page.getByText("Session old-40").waitFor();
  await settled(page);
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await entries(page, "Task 41").waitFor();
    assert.ok(Math.abs((await top()) - before) <= 1);
    assert.match(await page.locator("article:focus").textContent(), /Task 40/);
  }
});

scenario("a search for nonsense has no match, and one for an id has that memory", async (page) => {
  await searchFor(page, "zzqxv wkjhf");
  await page.getByText("No match").waitFor();
  const { id } = stored("shop").find(({ text }) => text.includes("integer cents"));
  await searchFor(page, `[${id.slice(0, 8)}]`);
  assert.match(await entries(page).textContent(), /integer cents/);
});

scenario("a file has its history, with the files that change with it and its lessons", async (page) => {
  await click(page, "src/payments/retry.ts");
  await page.getByRole("heading", { name: "History of src/payments/retry.ts" }).waitFor();
  assert.equal(await entries(page).count(), 2);
  assert.deepEqual(await page.locator(".partner").allTextContents(), ["src/payments/retry.test.ts2 times", "src/config.ts1 time"]);
  await photograph(page, "file");
  await click(page, "This failed");
  await photograph(page, "lesson");
  await click(page, "Why are some customers");
  assert.match(await entries(page).textContent(), /idempotency/);
  await searchFor(page, "config.ts");
  await page.locator(".about-file").getByRole("button", { name: "src/config.ts" }).click();
  await page.getByRole("heading", { name: "History of src/config.ts" }).waitFor();
});

scenario("it names authors and agents", async (page) => {
  await page.locator(".run", { hasText: "Claude Code" }).first().waitFor();
  assert.match(await entries(page, "integer cents").textContent(), /by you/);
  await click(page, "acme/billing");
  assert.match(await entries(page, "Invoices").textContent(), /by nightly-job/);
  assert.match(await entries(page, "tax tables").textContent(), /by an agent/);
});

scenario("standing rules are listed, reworded and dropped", async (page) => {
  newProject("ruled", "--rule", "Always use pnpm.");
  remember("ruled", "--rule", "Never edit the generated client.");
  await click(page, "ruled");
  await click(page, "Standing rules");
  await photograph(page, "rules");
  await entries(page, "pnpm").getByRole("button", { name: "Drop" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Drop" }).click();
  await page.getByText("Dropped.").waitFor();
  await press(page, "r");
  await page.getByLabel("The new text").fill("Never edit files in gen/.");
  await press(page, "Control+Enter");
  await entries(page, "gen/").waitFor();
  const rules = JSON.parse(tenter("ruled", ["--json", "list", "--kind", "rule"]));
  assert.deepEqual(rules.map(({ text }) => text), ["Never edit files in gen/."]);
});

test("a page that has lost its viewer says so, and keeps its list", async () => {
  const page = await newPage();
  await page.goto(served.url);
  await settled(page);
  await page.route("**/request", (route) => route.abort());
  await page.getByText("This may be out of date").waitFor();
  await entries(page, "charged twice").waitFor();
  await page.unroute("**/request");
  await page.locator("#problem").waitFor({ state: "hidden" });
  await page.close();
});

test("an empty store points to `tenter install`", async () => {
  const page = await newPage();
  await page.goto(await startEmptyViewer());
  await page.getByText("tenter install").waitFor();
  await photograph(page, "empty");
  await page.close();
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
  await page.getByText("6 memories").waitFor();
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
  await entries(page, "one key").getByRole("button", { name: "Restore" }).waitFor();
  assert.deepEqual(stored("mobile-app").map((memory) => memory.replaced_by), [undefined, old.id], "restoring is an undo");
});

test("the file that the browser is given leads to the page", async () => {
  const page = await newPage();
  await page.goto(pathToFileURL(served.forwarder).href);
  await entries(page, "charged twice").waitFor();
});

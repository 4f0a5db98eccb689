// Reads the handbooks `lab` and `hostile` of the current folder in Chromium, from their files.
"use strict";
const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const fs = require("node:fs");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const visit = (page, path) => page.goto(pathToFileURL(path).href);

async function byKeyboard(page) {
  await visit(page, "lab/index.html");
  await page.keyboard.press("/");
  await page.keyboard.type("nova:compute:database:host");
  await page.keyboard.press("Enter");
  await page.waitForSelector("#results a");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  const why = await page.locator(".why").first().innerText();
  assert.match(why, /wins\s+host: \$\{_param:nova_database_host\}[^]*database_vip_address: 10\.0\.0\.50[^]*lost\s+host: 127\.0\.0\.1/);
  assert.ok(page.url().endsWith("node/cmp01.lab.local.html#/nova/compute/database/host"), page.url());
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  assert.match(await page.locator(".source :target").innerText(), /host: \$\{_param:nova_database_host\}/);
}

// Each page has no dead link, runs nothing of the model's, and fits a phone.
async function everyPage(page, book) {
  await page.setViewportSize({ width: 360, height: 700 });
  for (const file of fs.readdirSync(book, { recursive: true }).filter((name) => name.endsWith(".html"))) {
    await visit(page, `${book}/${file}`);
    const seen = await page.evaluate(() => {
      for (let depth = 0; depth < 9; depth++) {
        document.querySelectorAll("details").forEach((details) => (details.fill(), (details.open = true)));
      }
      const links = [...document.querySelectorAll("a[href]")];
      return {
        links: links.map((link) => new URL(link.getAttribute("href"), location.href).href),
        markup: document.querySelectorAll("img, b").length,
        width: document.documentElement.scrollWidth,
      };
    });
    assert.deepEqual([seen.markup, seen.width], [0, 360], file);
    for (const link of seen.links) assert.ok(fs.existsSync(fileURLToPath(link)), `${file}: ${link}`);
  }
}

async function textStaysText(page) {
  await visit(page, "hostile/search.html");
  await page.keyboard.type("</script>");
  await page.locator("#results a").click();
  assert.match(await page.locator(".value[open] > summary").innerText(), /^\.\.\/a#b: .*<\/script><img src=x/);
  assert.equal(await page.evaluate(() => window.ran), undefined);
}

async function main() {
  const executablePath = execSync("command -v chromium").toString().trim();
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage();
  const troubles = [];
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("request", (request) => /^(file|data):/.test(request.url()) || troubles.push(request.url()));
  await byKeyboard(page);
  await textStaysText(page);
  await everyPage(page, "lab");
  await everyPage(page, "hostile");
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  assert.equal(backgrounds.size, 2);
  assert.deepEqual(troubles, []);
  await browser.close();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});

// usage: node handbook-picture.js CHROMIUM URL PICTURE
const { chromium } = require("playwright-core");

(async ([executablePath, url, path]) => {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1100, height: 760 } });
  await page.goto(url, { waitUntil: "networkidle" });
  // The link scrolls to its value, and the picture should show the top of the page too.
  await page.mouse.wheel(0, -1000);
  await page.waitForFunction("scrollY === 0");
  await page.screenshot({ path });
  await browser.close();
})(process.argv.slice(2));

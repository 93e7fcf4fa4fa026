// Signs up, bets and checks the round in Firefox, and prints what it saw as JSON. test_other_browsers.py runs it.
// It uses Puppeteer because Playwright's driver sends commands that a Firefox ESR does not have.

import puppeteer from "puppeteer-core";

const [executablePath, clientUrl] = process.argv.slice(2);

const NO_BACKGROUND_TRAFFIC = {
  "app.normandy.enabled": false,
  "app.update.enabled": false,
  "browser.region.update.enabled": false,
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true, // so that whatever is left can reach no host by its name
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "toolkit.telemetry.enabled": false,
};

const firefox = await puppeteer.launch({
  browser: "firefox",
  executablePath,
  timeout: 120_000,
  extraPrefsFirefox: { ...NO_BACKGROUND_TRAFFIC, "ui.prefersReducedMotion": 1 },
});

try {
  const page = await firefox.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  const textOf = async (selector) => (await page.waitForSelector(selector)).evaluate((found) => found.textContent);

  await page.goto(`${clientUrl}#/game/bingo`);
  const signUp = "form:has([name=date_of_birth])";
  await page.locator(`${signUp} [name=username]`).fill("ada");
  await page.locator(`${signUp} [name=password]`).fill("a long password");
  await page.$eval("[name=date_of_birth]", (input) => {
    input.value = "1990-01-01";
  });
  await page.locator(`${signUp} button`).click();

  await page.locator(".controls .main").click();
  const checkLink = await page.waitForSelector(".dock a[href^='#/fairness/']");
  const balance = await textOf("#balance");
  await checkLink.click();
  await page.locator("form:has([name=seed]) button").click();
  const verdict = await textOf(".panel:is(.right, .wrong) h2");

  console.log(JSON.stringify({ browser: await firefox.userAgent(), balance, verdict, errors }));
} finally {
  await firefox.close();
}

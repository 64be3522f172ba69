/* The playground as scripts/playground serves it, in the Chromium that is on the PATH. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

import { chromium } from 'playwright-core';

export async function startPlayground(options = {}) {
  const script = fileURLToPath(new URL('../scripts/playground.js', import.meta.url));
  const server = spawn('node', [script, '--port', '0'], { stdio: ['ignore', 'pipe', 'inherit'] });
  process.on('exit', () => server.kill());
  const [greeting] = await once(server.stdout, 'data');
  const url = /http:\S+/.exec(greeting)[0];

  const executablePath =
    process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic', '--enable-unsafe-swiftshader'],
  });
  const page = await browser.newPage({
    viewport: { width: 1000, height: 720 },
    hasTouch: true,
    ...options,
  });
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.goto(url);
  await page.waitForFunction(() => window.playground);

  const frames = () =>
    page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  const shown = (selector) => page.locator(`section:not([hidden]) ${selector}`);
  return {
    url,
    page,
    errors,
    frames,
    shown,
    stop: () => (server.kill(), browser.close()),

    async press(name) {
      await shown(`[name=${name}]`).click();
      await frames();
    },

    async figure(name) {
      await frames();
      return (await shown(`dt:text-is("${name}") + dd`).textContent())
        .replaceAll(',', '')
        .replace('−', '-');
    },

    /** Leaves the button down. */
    async hold([x, y], [dx, dy]) {
      await page.mouse.move(x, y);
      await page.mouse.down();
      await page.mouse.move(x + dx, y + dy, { steps: 4 });
      await frames();
    },

    /** Drops files, given as names and texts, and gives what the page says of them. */
    async drop(files) {
      await page.evaluate((files) => {
        document.querySelector('#notice').textContent = '';
        const dataTransfer = new DataTransfer();
        for (const [name, text] of Object.entries(files))
          dataTransfer.items.add(new File([text], name));
        document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
      }, files);
      await page.locator('#notice:not(:empty)').waitFor();
      await frames();
      return page.locator('#notice').textContent();
    },

    async save() {
      const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')]);
      return readFileSync(await download.path(), 'utf8');
    },
  };
}

// A file server on loopback, and a headless Chromium that uses the page as a person does.
import { readFile } from "node:fs/promises";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";
import { chromium } from "playwright-core";

export const site = new URL("../../build/web/", import.meta.url);
const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

function findChromium() {
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => process.env.PATH.split(delimiter).map((dir) => join(dir, name)));
  const found = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!found) throw new Error("install Chromium, or give its path in CHROMIUM");
  return found;
}

// start serves build/web under a sub-path, with no compression and no special headers.
export async function start(graphics = ["--disable-gpu", "--disable-webgl2"]) {
  const traffic = { bytes: 0, requests: [] };
  const server = createServer(async (request, response) => {
    const name = new URL(request.url, "http://localhost").pathname.match(/^\/room\/(.*)/)?.[1];
    const body = name !== undefined && (await readFile(new URL(`./${name || "index.html"}`, site)).catch(() => {}));
    if (!body) return response.writeHead(404).end();
    traffic.bytes += body.length;
    response.writeHead(200, { "Content-Type": types[extname(name || "index.html")] ?? "application/octet-stream", "Content-Length": body.length }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const address = `http://127.0.0.1:${server.address().port}/room/`;
  const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-quic", ...graphics] });

  // visitor returns a tab in a browser profile of its own.
  async function visitor(url = address, options = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, colorScheme: "dark", permissions: ["clipboard-read", "clipboard-write"], ...options });
    context.setDefaultTimeout(120_000);
    context.on("request", (request) => traffic.requests.push(`${request.method()} ${request.url()}`));
    const tab = new Tab(await context.newPage());
    await tab.page.goto(url);
    return tab;
  }
  return { address, traffic, visitor, stop: () => browser.close().then(() => server.close()) };
}

function readScreen() {
  const buffer = window.lab?.buffer.active;
  return Array.from({ length: buffer?.length ?? 0 }, (_, y) => buffer.getLine(y).translateToString()).join("\n");
}

class Tab {
  errors = [];

  constructor(page) {
    this.page = page;
    page.on("pageerror", (error) => this.errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
  }

  screen() {
    return this.page.evaluate(readScreen);
  }

  // sees waits until the screen matches.
  async sees(pattern, seconds = 120) {
    for (const end = Date.now() + 1000 * seconds; ; await this.page.waitForTimeout(50)) {
      const screen = await this.screen();
      const match = screen.match(pattern);
      if (match) return match;
      if (Date.now() > end) throw new Error(`no ${pattern} in:\n${screen}\n${await this.page.textContent("dialog pre")}\n${this.errors}`);
    }
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async command(line) {
    await this.page.keyboard.type(`:${line}\n`);
  }

  // pointAt returns where some text is in the window.
  async pointAt(text) {
    const lines = (await this.screen()).split("\n");
    const row = lines.findIndex((line) => line.includes(text));
    const box = await this.page.locator(".xterm-screen").boundingBox();
    const cols = await this.page.evaluate(() => lab.cols);
    return [box.x + ((lines[row].indexOf(text) + 0.3) * box.width) / cols, box.y + ((row + 0.5) * box.height) / lines.length];
  }

  // drop drags files or folders in from the disk.
  async drop(...files) {
    const session = await this.page.context().newCDPSession(this.page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await session.send("Input.dispatchDragEvent", { type, x: 300, y: 200, data: { items: [], files, dragOperationsMask: 1 } });
    }
  }

  // dialog waits for one, and closes it. It returns its text and its link.
  async dialog() {
    await this.page.waitForSelector("dialog[open]");
    const said = [await this.page.textContent("dialog pre"), await this.page.inputValue("dialog input")];
    await this.page.click("dialog button");
    return said;
  }

  async downloads(action) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), action()]);
    return { name: download.suggestedFilename(), text: await readFile(await download.path(), "utf8") };
  }
}

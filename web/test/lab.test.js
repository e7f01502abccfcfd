// The page in build/web, used as a learner and an instructor use it.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { deflateSync } from "node:zlib";
import { site, start } from "./rig.js";

const rig = await start();
const disk = mkdtempSync(join(tmpdir(), "quantscope-web-"));
after(() => rig.stop().then(() => rmSync(disk, { recursive: true })));

function file(name, content) {
  mkdirSync(dirname(join(disk, name)), { recursive: true });
  writeFileSync(join(disk, name), content);
  return join(disk, name);
}

function safetensors(name, shape, values) {
  const data = Buffer.from(new Float32Array(values).buffer);
  const header = Buffer.from(JSON.stringify({ [name]: { dtype: "F32", shape, data_offsets: [0, data.length] } }));
  return Buffer.concat([Buffer.from(new BigUint64Array([BigInt(header.length)]).buffer), header, data]);
}

const linkTo = (scenario) => `${rig.address}#scenario=${deflateSync(scenario).toString("base64url")}`;

// using runs a test in a fresh profile, where nothing may fail or leave the page's folder.
function using(name, fragment, run) {
  test(name, async () => {
    const tab = await rig.visitor(rig.address + fragment);
    try {
      await tab.sees(/1 Quantize|Lessons/);
      await run(tab);
      assert.deepEqual(tab.errors, []);
      assert.deepEqual(rig.traffic.requests.filter((request) => !request.startsWith(`GET ${rig.address}`) && !request.startsWith("GET blob:")), []);
    } finally {
      await tab.page.context().close();
    }
  });
}

test("the whole folder is under 8 MB", () => {
  const sizes = readdirSync(site, { recursive: true }).map((name) => statSync(new URL(name, site)).size);
  assert.ok(sizes.reduce((a, b) => a + b) < 8e6);
});

using("a lesson is taken, and its progress outlasts a reload", "#lesson=scale", async (tab) => {
  await tab.sees(/To quantize is to replace/);
  await tab.press("Space");
  await tab.sees(/What becomes of 0\.65/);
  await tab.press("3");
  await tab.sees(/It is 0\.1 away/);
  await tab.page.waitForFunction(() => localStorage["quantscope/progress.json"].includes('"right"'));
  await tab.page.reload();
  await tab.sees(/This is where you left off/);

  await tab.press("j", "End", "ArrowUp", "Enter");
  await tab.sees(/Work out a scale/);
  await tab.command("scale 0.0323"); // 1/31: the top code reaches 1
  await tab.press("Space");
  await tab.page.waitForFunction(() => localStorage["quantscope/progress.json"].includes('"done"'));
  await tab.press("q");
  await tab.sees(/1 Quantize.*\n.*Settings ─+ observed/);
  await tab.page.reload();
  await tab.sees(/SQNR/);
  await tab.press("C");
  await tab.sees(/Scale and rounding.*✓ done/);
  await tab.press("q");
  await tab.sees(/Back in the lab/);
});

using("a clicker presents a lesson", "#play=scale", async (tab) => {
  await tab.sees(/To quantize is to replace/);
  await tab.press("F5");
  await tab.sees(/whole lab/);
  await tab.press("PageDown");
  await tab.sees(/What becomes of 0\.65/);
});

using("dropped files open, and saved ones download", "", async (tab) => {
  // On a grid of whole numbers each of these is off by a quarter, so the MSE is 1/16.
  await tab.drop(file("my weights.safetensors", safetensors("w", [2, 2], [0.25, 1.25, 2.75, 3.75])));
  await tab.sees(/2×2/);
  await tab.command("scale 1");
  await tab.sees(/MSE +0\.0625/);
  await tab.press("Control+g");
  await tab.sees(/a link cannot carry my weights/);
  const moment = await tab.downloads(() => tab.press("M"));
  assert.equal(moment.name, "moment-1.yaml");
  assert.match(moment.text, /my weights\.safetensors/);
  await tab.sees(/A drop on this page returns to it/);

  await tab.press("*");
  await tab.sees(/Recording to/);
  await tab.command("bits 7");
  assert.match((await tab.downloads(() => tab.press("*"))).text, /bits: 7/);

  await tab.drop(file("broken.yaml", "version: 1\ntitle: Broken\nsteps:\n  - set: {bitz: 4}\n"));
  assert.match((await tab.dialog())[0], /broken\.yaml:4.*bits/s);
  await tab.drop(file("data.csv", "1\n2\n9\n"), file("demo.yaml", "version: 1\ntitle: Demo\nsettings: {data: data.csv}\nsteps:\n  - say: The largest is {data-max}.\n"));
  await tab.sees(/The largest is 9/);
  await tab.press("q");
  await tab.sees(/bits +\W* 7/);

  await tab.drop(dirname(file("model/model.safetensors", safetensors("w", [3, 5], Array.from({ length: 15 }, (_, i) => i)))));
  await tab.sees(/3×5/);
});

using("a link carries the moment, and a bad one says why", "", async (tab) => {
  await tab.command("data outliers");
  await tab.command("bits 3");
  await tab.page.click("#share");
  const [, link] = await tab.dialog();
  assert.equal(await tab.page.evaluate(() => navigator.clipboard.readText()), link);
  const [, sqnr] = await tab.sees(/of 8 levels used.*SQNR +(\S+) dB/s);

  const other = await rig.visitor(link);
  await other.sees(new RegExp(`of 8 levels used.*SQNR +${sqnr} dB.*outliers`, "s"));
  await other.page.context().close();

  for (const [bad, why] of [
    [link.slice(0, -9), /cut short/],
    [`${rig.address}#lesson=cliping`, /clipping/],
    [`${rig.address}#lesson=tour`, /#play=tour/],
    [linkTo("version: 1\ntitle: T\nsettings: {data: 'hf://a/b'}\nsteps:\n  - say: Hello.\n"), /a browser cannot download/],
    [linkTo("#".repeat(2 << 20)), /1 MiB/],
    [linkTo("version: 1\ntitle: T\nsteps:\n  - save-python: x.py\n"), /save-python/],
  ]) {
    await tab.page.goto(bad);
    assert.match((await tab.dialog())[0], why);
  }
  await tab.page.goto(linkTo("version: 1\ntitle: T\nsteps:\n  - say: <b>Hello</b> room.\n"));
  await tab.sees(/<b>Hello<\/b> room/);
});

using("the mouse, the window, the clipboard and the theme work", "", async (tab) => {
  await tab.page.mouse.click(...(await tab.pointAt("▶")));
  await tab.sees(/of 32 levels used/);
  await tab.page.setViewportSize({ width: 1000, height: 600 });
  await tab.page.waitForFunction(() => lab.cols < 120 && lab.buffer.active.getLine(1).translateToString().trimEnd().endsWith("╮"));

  await tab.page.evaluate(() => navigator.clipboard.writeText("tensor([[1., 2., 3.],\n [4., 5., 6.]])"));
  await tab.press("Control+v");
  await tab.sees(/2×3/);
  await tab.page.keyboard.down("Shift");
  await tab.page.mouse.dblclick(...(await tab.pointAt("SQNR")));
  await tab.page.keyboard.up("Shift");
  await tab.press("Control+c");
  assert.equal(await tab.page.evaluate(() => navigator.clipboard.readText()), "SQNR");
  await tab.press("y");
  await tab.sees(/The same in PyTorch/);
  assert.match(await tab.page.evaluate(() => navigator.clipboard.readText()), /import torch/);

  await tab.press("q", "T");
  await tab.page.waitForFunction(() => getComputedStyle(document.body).backgroundColor === "rgb(255, 255, 255)");
});

using("long work shows its progress and stops, and what cannot work says so", "", async (tab) => {
  await tab.page.setViewportSize({ width: 1600, height: 720 });
  await tab.command("size 1M");
  await tab.command("stream 1000");
  await tab.sees(/catching up \d+ %/);
  await tab.press("Escape");
  await tab.sees(/Stopped, and left undone: stream/);
  for (const [command, why] of [["backend cuda", /browser cannot reach CUDA/], ["data hf://a/b", /cannot download/], ["data -", /a browser cannot open/]]) {
    await tab.command(command);
    await tab.sees(why);
  }
});

// Prints the figures of docs/browser.md.
import { start } from "./rig.js";

const rig = await start();
const began = Date.now();
const tab = await rig.visitor();
await tab.sees(/SQNR/);
console.log(`${rig.traffic.bytes} bytes were served, and the lab showed after ${Date.now() - began} ms`);

// time is from a key's event until xterm.js has drawn a screen that matches.
async function time(key, pattern) {
  await tab.page.evaluate((pattern) => {
    window.took = new Promise((resolve) => {
      let pressed;
      addEventListener("keydown", (event) => (pressed = event.timeStamp), { capture: true, once: true });
      const watch = lab.onRender(() => {
        const text = Array.from({ length: lab.rows }, (_, y) => lab.buffer.active.getLine(y).translateToString()).join("\n");
        if (pressed && pattern.test(text)) {
          resolve(performance.now() - pressed);
          watch.dispose();
        }
      });
    });
  }, pattern);
  await tab.press(key);
  return tab.page.evaluate(() => took);
}

const times = [];
for (let i = 0; i < 100; i++) {
  await tab.page.waitForTimeout(100);
  times.push(await (i % 2 ? time("ArrowLeft", /of 16 levels used/) : time("ArrowRight", /of 32 levels used/)));
}
const first = times[0];
times.sort((a, b) => a - b);
console.log(`a turn of bits: median ${times[50].toFixed()} ms, 95th percentile ${times[94].toFixed()} ms, the first ${first.toFixed()} ms`);

const report = (what, ms) => console.log(`${what}: ${(ms / 1000).toFixed(1)} s`);
const scored = /changes at (\d+) of/;
report("Language, its first score", await time("8", scored));
const [before] = await tab.sees(scored);
await tab.page.keyboard.type(":bits 3");
report("Language, the score after a change", await time("Enter", new RegExp(`(?!${before})${scored.source}`)));
await tab.page.keyboard.press(":");
console.log(`a key while the model runs: ${(await time("b", /:b/)).toFixed()} ms`);
await tab.press("Escape");
report("Layer, its first result", await time("9", /output SQNR +\d/));
await rig.stop();

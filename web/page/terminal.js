// xterm.js, with its font and its colours.
import { loadModule } from "./load.js";

const [{ Terminal }, { FitAddon }, { WebglAddon }] = await Promise.all(["xterm", "addon-fit", "addon-webgl"].map((name) => loadModule(`vendor/${name}.js.brotli`)));
const style = getComputedStyle(document.body);
const fitter = new FitAddon();

// A global, so that tests can read the screen.
export const terminal = (window.lab = new Terminal({
  fontFamily: style.fontFamily,
  convertEol: true, // Bubble Tea expects it of what is not a tty
  scrollback: 0,
  rescaleOverlappingGlyphs: true,
  macOptionClickForcesSelection: true,
}));

// xterm.js measures and caches glyphs once, so the font must be there first. Few systems have braille in a monospaced one.
export function loadFont() {
  const load = async (part, weight) =>
    document.fonts.add(await new FontFace("Lab Mono", `url(vendor/cascadia-mono-${part}-${weight}-normal.woff2)`, { weight }).load());
  return Promise.all(["braille", "symbols2", "greek", "latin"].flatMap((part) => [load(part, "400"), load(part, "700")]));
}

export function open(element) {
  terminal.loadAddon(fitter);
  terminal.open(element);
  try {
    // It draws boxes and blocks without seams. Without WebGL, the font does.
    const webgl = new WebglAddon();
    webgl.onContextLoss(() => webgl.dispose());
    terminal.loadAddon(webgl);
  } catch {}
  fit();
}

// fit takes smaller type if the window would otherwise hold less than 80×24. At 15.5 a block is a whole number of pixels high.
export function fit() {
  for (let size = 15.5; size >= 7; size--) {
    terminal.options.fontSize = size;
    const room = fitter.proposeDimensions();
    if (room?.cols >= 80 && room.rows >= 24) break;
  }
  fitter.fit();
}

export function setTheme(light) {
  document.documentElement.classList.toggle("light", light);
  const colour = (name) => style.getPropertyValue(name);
  terminal.options.theme = { background: colour("--paper"), foreground: colour("--ink"), selectionBackground: colour("--input") + "66" };
}

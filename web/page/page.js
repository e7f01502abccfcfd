// The page around the lab: a terminal, and what a worker cannot do for itself.
import { loadProgram } from "./load.js";
import { droppedFiles } from "./drop.js";
import { fit, loadFont, open, setTheme, terminal } from "./terminal.js";

const $ = (selector) => document.querySelector(selector);
const worker = new Worker("worker.js");
const send = (what, value = "") => worker.postMessage([what, value]);
const progressKey = "quantscope/progress.json";
const resting = "Drop a file to open it. It never leaves this computer.";
const light = matchMedia("(prefers-color-scheme: light)").matches;
let recording = false;
let noteTimer;

function show(text, link = "") {
  $("dialog pre").textContent = text;
  Object.assign($("dialog input"), { value: link, hidden: !link });
  if (!$("dialog").open) $("dialog").showModal();
  $("dialog input").select();
}

function setStatus(text) {
  clearTimeout(noteTimer);
  $("#status").textContent = text || resting;
  if (text) $("#loading p")?.replaceChildren(text);
}

// Only https and localhost have navigator.clipboard, and a room's own server is neither.
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener("copy", fill, true);
    const copied = document.execCommand("copy");
    removeEventListener("copy", fill, true);
    return copied;
  }
}

const addressOf = (fragment) => location.href.split("#")[0] + (fragment && "#" + fragment);

// What the worker can ask for.
const handlers = {
  output(bytes) {
    terminal.write(bytes);
    $("#loading")?.remove();
  },
  theme: setTheme,
  address: (fragment) => history.replaceState(null, "", addressOf(fragment)),
  recording: (now) => (recording = now),
  busy: setStatus,
  note(text) {
    setStatus(text);
    noteTimer = setTimeout(setStatus, 6000);
  },
  error: (text) => show(text.replace(/^this /, "This ")),
  crash: (text) => show(`The lab has stopped. Reload the page to start again; your progress in the course is kept.\n\n${text}`),
  async link(fragment) {
    const link = addressOf(fragment);
    show((await copy(link)) ? "The link is on the clipboard." : "Copy this link:", link);
  },
  save({ name, blob }) {
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    handlers.note(`${name} is in your downloads.`);
  },
  async progress(blob) {
    try {
      localStorage.setItem(progressKey, await blob.text());
    } catch {
      handlers.note("This browser stores nothing, so your progress ends with this tab.");
    }
  },
};
worker.onmessage = ({ data: [what, value] }) => handlers[what](value);
worker.onerror = (event) => handlers.crash(event.message ?? "worker.js did not load");

function storedProgress() {
  try {
    return localStorage.getItem(progressKey);
  } catch {
    return null; // saving says so
  }
}

function connectTerminal() {
  terminal.onData((text) => send("input", text));
  terminal.onResize((size) => send("resize", size));
  new ResizeObserver(fit).observe($("#terminal"));
  terminal.parser.registerOscHandler(52, (request) => {
    copy(new TextDecoder().decode(Uint8Array.from(atob(request.split(";")[1]), (c) => c.charCodeAt(0))));
    return true;
  });
  // The browser keeps its keys for copying, pasting, reloading, the address and the size of text.
  terminal.attachCustomKeyEventHandler((event) => {
    if (event.ctrlKey && event.key === "g") {
      event.preventDefault();
      if (event.type === "keydown") send("link");
      return false;
    }
    if (event.key === "F5" && location.hash.startsWith("#play=")) return true; // a clicker's first button
    return !(event.ctrlKey && /^[cvrl0+=-]$/i.test(event.key)) && !/^F(5|11|12)$/.test(event.key);
  });
}

function connectPage() {
  $("#open").onclick = () => $("#chooser").click();
  $("#share").onclick = () => send("link");
  $("footer").onclick = $("dialog").onclose = () => terminal.focus();
  $("#chooser").onchange = ({ target }) => {
    send("drop", [...target.files].map((file) => [file.name, file]));
    target.value = "";
  };
  const dropping = (now) => document.body.classList.toggle("dropping", now);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    dropping(true);
  });
  addEventListener("dragleave", () => dropping(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    dropping(false);
    $("dialog").close();
    terminal.focus();
    droppedFiles(event.dataTransfer).then((files) => send("drop", files), (error) => show(error.message));
  });
  addEventListener("hashchange", () => send("visit", location.hash.slice(1)));
  addEventListener("storage", ({ key, newValue }) => key === progressKey && send("progress", newValue));
  addEventListener("beforeunload", (event) => recording && event.preventDefault());
}

setTheme(light);
try {
  const [program] = await Promise.all([
    loadProgram("quantscope.wasm.brotli", (done, total) => {
      if (done <= total) $("#loading progress").value = done / total;
      $("#loading p").textContent = `${(done / 1e6).toFixed(1)} MB` + (done <= total ? ` of ${(total / 1e6).toFixed(1)}` : "");
    }),
    loadFont(),
  ]);
  $("#loading p").textContent = "Starting…";
  open($("#terminal"));
  const { cols, rows } = terminal;
  send("progress", storedProgress());
  send("start", { program, cols, rows, light, fragment: location.hash.slice(1) });
  connectTerminal();
  connectPage();
  setStatus();
  terminal.focus();
} catch (error) {
  $("#loading progress").remove();
  $("#loading p").textContent = `The lab cannot be loaded: ${error.message}`;
}

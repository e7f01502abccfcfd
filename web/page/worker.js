// The worker that runs the Go program, and gives it standard streams and files.
importScripts("files.js", "vendor/wasm_exec.js");

const progressPath = ".state/quantscope/progress.json";
const tell = (what, value) => postMessage([what, value]);
const files = new Files();
let held = ""; // a recording, which is downloaded once it is complete
let served;
const serving = new Promise((resolve) => (served = resolve));
const ask = async (what, value) => (await serving)(what, value);

// What Go calls, and reads: also cols, rows, light and fragment.
globalThis.page = {
  tell,
  serve: served,
  hold(path) {
    const complete = held;
    held = Files.resolve(path);
    if (fresh.delete(complete)) deliver(complete);
    tell("recording", held !== "");
  },
};
const fresh = new Set(); // written while held

// The lab ends every save by renaming a temporary file.
function deliver(path) {
  const blob = files.content(path);
  if (path === held) fresh.add(path);
  else if (path === progressPath) tell("progress", blob);
  else if (!path.startsWith(progressPath)) tell("save", { name: path.split("/").pop(), blob });
}

let typed = new Uint8Array();
let onTyped = () => {};
async function readInput(buffer, offset, length) {
  if (!typed.length) await new Promise((resolve) => (onTyped = resolve));
  const some = typed.subarray(0, length);
  buffer.set(some, offset);
  typed = typed.subarray(length);
  return some.length;
}

let complaints = ""; // standard error, where the runtime says why it stopped
function writeSync(fd, bytes) {
  if (fd === 1) tell("output", bytes.slice());
  else complaints = (complaints + new TextDecoder().decode(bytes)).slice(0, 2000);
  return bytes.length;
}

const calls = {
  read: (fd, ...rest) => (fd === 0 ? readInput(...rest) : files.read(fd, ...rest)),
  write: (fd, bytes, ...rest) => (fd <= 2 ? writeSync(fd, bytes) : files.write(fd, bytes, ...rest)),
  rename(from, to) {
    files.rename(from, to);
    deliver(Files.resolve(to));
  },
};
for (const name of Object.keys(fs).filter((name) => name in files)) {
  const call = calls[name] ?? ((...args) => files[name](...args));
  fs[name] = (...args) => {
    const done = args.pop();
    const fail = (error) => done({ code: typeof error.code === "string" ? error.code : "EIO" });
    let result;
    try {
      result = call(...args);
    } catch (error) {
      return fail(error);
    }
    // An answer at once keeps a frame from waiting for other work.
    if (result instanceof Promise) result.then((value) => done(null, value), fail);
    else done(null, result);
  };
}
Object.assign(fs, { constants: files.constants, writeSync });
process.cwd = () => "/";

const handlers = {
  async start({ program, ...facts }) {
    Object.assign(page, facts);
    const go = new Go();
    go.env = { HOME: "/", XDG_STATE_HOME: "/.state", TERM: "xterm-256color", COLORTERM: "truecolor", TTY_FORCE: "1" };
    go.exit = (code) => code && tell("crash", complaints);
    await go.run(await WebAssembly.instantiate(program, go.importObject));
  },
  input(text) {
    typed = new Uint8Array([...typed, ...new TextEncoder().encode(text)]);
    onTyped();
  },
  resize(size) {
    Object.assign(page, size);
    return ask("resize", "");
  },
  progress: (text) => text !== null && files.put(progressPath, new Blob([text])),
  // Of several files it opens a scenario, since the rest is its data, or else the largest, with its folder.
  drop(dropped) {
    for (const [path, file] of dropped) files.put(path, file);
    const scenario = dropped.find(([path]) => /^([^/]*\/)?[^/]*\.ya?ml$/i.test(path) && !dropped.some(([other]) => other.endsWith("/config.json")));
    const largest = dropped.sort(([, a], [, b]) => b.size - a.size)[0];
    return largest && ask("open", scenario?.[0] ?? largest[0].split("/")[0]);
  },
  visit: (fragment) => ask("visit", fragment),
  link: () => ask("link", ""),
};
onmessage = async ({ data: [what, value] }) => {
  try {
    await handlers[what](value);
  } catch (error) {
    tell("crash", complaints || String(error));
  }
};

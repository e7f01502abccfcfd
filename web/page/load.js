// The large files are stored compressed and unpacked here, since many servers do not compress.
import { decompress, default as startDecoder } from "./vendor/brotli_dec_wasm.js";

const decoder = startDecoder();

export const loadProgram = async (url, onProgress) => WebAssembly.compile(await unpack(url, onProgress));

export const loadModule = async (url) => import(URL.createObjectURL(new Blob([await unpack(url)], { type: "text/javascript" })));

// The total is 0 if the server does not tell it.
async function unpack(url, onProgress = () => {}) {
  const response = await fetch(url, { cache: "no-cache" }); // the program must match the page
  if (!response.ok) throw new Error(`${url}: ${response.status} ${response.statusText}`);
  const total = Number(response.headers.get("Content-Length"));
  let done = 0;
  const count = new TransformStream({
    transform(chunk, out) {
      onProgress((done += chunk.length), total);
      out.enqueue(chunk);
    },
  });
  const [packed] = await Promise.all([new Response(response.body.pipeThrough(count)).arrayBuffer(), decoder]);
  return decompress(new Uint8Array(packed));
}

export const loadProgram = (url, onProgress) => WebAssembly.compileStreaming(unpack(url, "application/wasm", onProgress));

export const loadModule = async (url) => import(URL.createObjectURL(await (await unpack(url, "text/javascript")).blob()));

// unpack returns the content of a gzipped file. The total is 0 if the server does not tell it.
async function unpack(url, type, onProgress = () => {}) {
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
  const blob = await new Response(response.body.pipeThrough(count)).blob();
  // Some servers send a .gz file as an encoding, which the browser has undone already.
  const [first] = new Uint8Array(await blob.slice(0, 1).arrayBuffer());
  const content = first === 0x1f ? blob.stream().pipeThrough(new DecompressionStream("gzip")) : blob.stream();
  return new Response(content, { headers: { "Content-Type": type } });
}

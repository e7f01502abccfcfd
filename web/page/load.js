// download returns a gzipped WebAssembly program, compiled. The total is 0 if the server does not tell it.
export async function download(url, onProgress) {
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
  const program = first === 0x1f ? blob.stream().pipeThrough(new DecompressionStream("gzip")) : blob.stream();
  return WebAssembly.compileStreaming(new Response(program, { headers: { "Content-Type": "application/wasm" } }));
}

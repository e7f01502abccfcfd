// The part of Node's fs that Go calls, in memory. A file is a Blob, so a dropped one is read
// from the disk only as far as it is needed. Folders exist as far as files are in them.
class Files {
  #nodes = new Map(); // by path
  #open = new Map(); // by descriptor
  #count = 2;

  constants = { O_WRONLY: 1, O_RDWR: 2, O_CREAT: 64, O_EXCL: 128, O_TRUNC: 512, O_APPEND: 1024, O_DIRECTORY: 65536 };

  static resolve(path) {
    const parts = [];
    for (const part of path.split("/")) {
      if (part === "..") parts.pop();
      else if (part && part !== ".") parts.push(part);
    }
    return parts.join("/");
  }

  static #fail(code) {
    throw Object.assign(new Error(code), { code });
  }

  // put returns the new file. Whoever has the old one open keeps it.
  put(path, blob) {
    const node = { blob, ino: ++this.#count, time: Date.now() };
    this.#nodes.set(Files.resolve(path), node);
    return node;
  }

  content(path) {
    return this.#nodes.get(Files.resolve(path))?.blob;
  }

  #find(path) {
    const folder = { ino: 0, time: 0 };
    return this.#nodes.get(Files.resolve(path)) ?? (!Files.resolve(path) || this.readdir(path).length ? folder : Files.#fail("ENOENT"));
  }

  static #describe({ blob, ino, time }) {
    const rest = { dev: 1, nlink: 1, uid: 0, gid: 0, rdev: 0, blksize: 4096, blocks: 0, atimeMs: time, mtimeMs: time, ctimeMs: time };
    return { ...rest, ino, mode: blob ? 0o100644 : 0o40755, size: blob?.size ?? 0, isDirectory: () => !blob };
  }

  stat(path) {
    return Files.#describe(this.#find(path));
  }

  lstat(path) {
    return this.stat(path);
  }

  fstat(fd) {
    return Files.#describe(this.#open.get(fd)?.node ?? Files.#fail("EBADF"));
  }

  readdir(path) {
    const prefix = Files.resolve(path).replace(/.$/s, "$&/");
    const inside = [...this.#nodes.keys()].filter((other) => other.startsWith(prefix));
    return [...new Set(inside.map((other) => other.slice(prefix.length).split("/")[0]))];
  }

  open(path, flags) {
    const { O_CREAT, O_EXCL, O_TRUNC } = this.constants;
    const exists = this.content(path);
    if (exists && flags & O_EXCL) Files.#fail("EEXIST");
    const node = flags & (exists ? O_TRUNC : O_CREAT) ? this.put(path, new Blob()) : this.#find(path);
    this.#open.set(++this.#count, { node, at: 0 });
    return this.#count;
  }

  close(fd) {
    this.#open.delete(fd);
  }

  async read(fd, buffer, offset, length, position) {
    const file = this.#open.get(fd);
    const from = position ?? file.at;
    const slice = (file.node.blob ?? Files.#fail("EISDIR")).slice(from, from + length);
    const bytes = new Uint8Array(await slice.arrayBuffer()); // it fails if the file has changed since it was dropped
    buffer.set(bytes, offset);
    if (position === null) file.at += bytes.length;
    return bytes.length;
  }

  // write only appends, as the lab does.
  write(fd, buffer, offset, length, position) {
    if (position !== null) Files.#fail("ESPIPE");
    const { node } = this.#open.get(fd);
    node.blob = new Blob([node.blob, buffer.subarray(offset, offset + length)]);
    return length;
  }

  rename(from, to) {
    const node = this.#find(from);
    this.unlink(from);
    this.#nodes.set(Files.resolve(to), node);
  }

  unlink(path) {
    if (!this.#nodes.delete(Files.resolve(path))) Files.#fail("ENOENT");
  }

  mkdir() {}
  fsync() {}
  fchmod() {}
}

const maxFiles = 1000;

// droppedFiles returns [path, File] for each file of a drop, those in folders included. It reads none.
export async function droppedFiles(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return [...transfer.files].map((file) => [file.name, file]);
  const files = [];
  for (const entry of entries) {
    if (entry.isFile) {
      files.push([entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]);
      continue;
    }
    const reader = entry.createReader();
    for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) {
      entries.push(...some.filter(({ name }) => !name.startsWith(".")));
      if (entries.length > maxFiles) throw new Error(`That is more than ${maxFiles} files. Drop one model's folder.`);
    }
  }
  return files;
}

// The upload page: gather dropped files with their paths, and show how much has been sent.
const upload = document.getElementById("upload");
if (upload) {
  const chosen = new Map(); // path: file
  const [drop, status, clear, bar] = [".drop", "#chosen", "#clear", "progress"].map((name) => upload.querySelector(name));

  const describe = () => {
    const size = [...chosen.values()].reduce((sum, file) => sum + file.size, 0);
    const { mostBytes, mostFiles } = upload.dataset;
    const names = [...chosen.keys()].slice(0, 3).join(", ") + (chosen.size > 3 ? ", …" : "");
    const count = `${chosen.size.toLocaleString("en")} file${chosen.size === 1 ? "" : "s"}`;
    let refusal = "";
    if (!chosen.size) refusal = "Nothing is chosen yet.";
    else if (size > mostBytes) refusal = `An upload may have ${mostBytes / 1e9} GB at most. Send the files in several.`;
    else if (chosen.size > mostFiles) refusal = `${count} are too many to send one by one. Zip them first.`;
    status.textContent = refusal || `${count}, ${Math.max(0.1, size / 1e6).toFixed(1)} MB: ${names}`;
    clear.hidden = !chosen.size;
    return !refusal;
  };

  const gather = async (entry) => {
    if (entry.name.startsWith(".")) return;
    if (entry.isFile) return chosen.set(entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends)));
    const reader = entry.createReader();
    for (let part; (part = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
      await Promise.all(part.map(gather));
    }
  };

  for (const input of upload.querySelectorAll("[type=file]")) {
    const take = () => {
      for (const file of input.files) chosen.set(file.webkitRelativePath || file.name, file);
      input.value = "";
      describe();
    };
    input.addEventListener("change", take);
    take(); // whatever was chosen before this script had loaded
  }
  clear.addEventListener("click", () => {
    chosen.clear();
    describe();
  });
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      event.preventDefault();
      drop.classList.toggle("over", name === "dragover");
    });
  }
  document.addEventListener("drop", async (event) => {
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    await Promise.all(found.map(([entry, file]) => (entry ? gather(entry) : chosen.set(file.name, file))));
    describe();
  });

  upload.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!describe()) return upload.querySelector("[type=file]").focus();
    const body = new FormData(upload);
    body.delete("uploads");
    body.set("paths", JSON.stringify([...chosen.keys()]));
    for (const file of chosen.values()) body.append("uploads", file, file.name);
    const request = new XMLHttpRequest();
    const sending = (busy) => {
      event.submitter.disabled = busy;
      bar.hidden = !busy;
    };
    request.upload.addEventListener("progress", (sent) => (bar.value = sent.loaded / sent.total));
    request.addEventListener("loadend", () => {
      if (request.status === 200 && request.responseURL !== location.href) return location.assign(request.responseURL);
      sending(false);
      const cause = new DOMParser().parseFromString(request.responseText, "text/html").querySelector(".errorlist");
      status.textContent = cause?.textContent ?? "The upload did not go through. Check the connection, reload the page and try again.";
    });
    request.open("POST", location.pathname);
    request.send(body);
    sending(true);
  });
}

// The preview: a changed mapping must be looked at again before it is imported.
document.getElementById("mapping")?.addEventListener("input", (event) => {
  if (event.target.name === "consent") return;
  document.getElementById("again").classList.add("primary");
  document.querySelector("[name=confirm]")?.setAttribute("hidden", "");
});

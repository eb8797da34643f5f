impasto.dropzone = (root, props, trigger, watch, fixed) => {
  const { make } = impasto;
  const SHOWN = 7;
  const input = make("input", { type: "file", accept: fixed.accept, multiple: fixed.most > 1, "aria-label": fixed.prompt });
  const held = make("div", { className: "held" });
  const words = make("span", { className: "prompt" });
  const clear = make("button", { className: "clear", "aria-label": "Remove", onclick: () => set([]) }, "\u00d7");
  const problems = make("div", { className: "note error", role: "alert" });
  const zone = make("label", { className: "zone" }, input, held, words);
  root.className = "dropzone";
  root.append(zone, clear, problems);

  function render() {
    const files = props.value ?? [];
    held.replaceChildren(...files.slice(0, SHOWN).map((file) => {
      const picture = impasto.thumbnail(file);
      picture.onerror = () => picture.remove();
      return picture;
    }));
    held.classList.toggle("many", files.length > 1);
    words.replaceChildren(fixed.prompt);
    if (files.length) words.prepend(make("b", {}, files.length > 1 ? `${files.length} files` : files[0].name));
    clear.hidden = !files.length;
  }

  function set(files) {
    props.value = files;
    render();
    trigger("input");
  }

  async function upload(files) {
    if (!files.length) return;
    if (files.length > fixed.most) {
      problems.textContent = `That is ${files.length} files; the limit here is ${fixed.most}.`;
      return;
    }
    const taken = [], refused = [];
    for (const [number, file] of files.entries()) {
      words.textContent = `Reading ${number + 1} of ${files.length}\u2026`;
      try {
        const answer = await fetch(impasto.url(`upload?name=${encodeURIComponent(file.name)}`), { method: "POST", body: file });
        if (answer.ok) taken.push(await answer.json());
        else refused.push(await answer.text());
      } catch {
        refused.push(`${file.name} could not be sent: it is too large, or the server has stopped.`);
      }
    }
    problems.textContent = refused.join("\n");
    input.value = "";
    if (taken.length) set(taken);
    else render();
  }

  input.onchange = () => upload([...input.files]);
  zone.ondragover = (event) => { event.preventDefault(); zone.classList.add("over"); };
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => { event.preventDefault(); zone.ondragleave(); upload([...event.dataTransfer.files]); };
  if (fixed.paste) document.addEventListener("paste", (event) => root.offsetParent && upload([...event.clipboardData.files]));
  watch("value", () => { problems.textContent = ""; render(); });
  render();
};

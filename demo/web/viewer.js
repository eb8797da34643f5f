impasto.viewer = (root, props, trigger, watch, fixed) => {
  const { make } = impasto;
  const address = (file) => impasto.url(`file/${file.token}`);
  const stage = make("div", { className: "stage" });
  const buttons = make("div", { className: "buttons" });
  const problem = make("div", { className: "note error", role: "alert" });
  const slider = make("input", { type: "range", min: 0, max: 100, value: 30, "aria-label": "Before and after" });
  slider.oninput = () => stage.style.setProperty("--split", `${slider.value}%`);
  slider.oninput();
  root.className = "viewer";
  root.append(stage, buttons, problem);

  function downloadButton(file, number) {
    const button = make("button", { className: number ? "action" : "action primary" }, file.label);
    button.onclick = async () => {
      Object.assign(button, { disabled: true, textContent: "Preparing the full size\u2026" });
      try {
        const answer = await fetch(address(file));
        if (answer.ok) impasto.save(await answer.blob(), file.name);
        else problem.textContent = await answer.text();
      } catch {
        problem.textContent = "The server has stopped.";
      }
      Object.assign(button, { disabled: false, textContent: file.label });
    };
    return button;
  }

  let turns = 0;
  async function render() {
    const turn = ++turns;
    const { before, after, video, downloads = [] } = props.value ?? {};
    const pictures = [[after, "after"], [before, "before"]].filter(([file]) => file)
      .map(([file, name]) => make("img", { src: address(file), className: name, alt: name === "after" ? "Painted" : "Original" }));
    await Promise.allSettled(pictures.map((picture) => picture.decode())); // the old picture stays until then
    if (turn !== turns) return;
    if (video) stage.replaceChildren(make("video", { src: address(video), controls: true, playsInline: true }));
    else if (after) stage.replaceChildren(make("div", { className: "frame" }, ...pictures, before && slider, before && make("i")));
    else stage.replaceChildren(make("p", {}, downloads.length ? "Your files are ready." : fixed.empty));
    buttons.replaceChildren(...downloads.map(downloadButton));
    problem.textContent = "";
    root.classList.remove("busy");
  }
  watch("value", render);
  render();
};

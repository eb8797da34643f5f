impasto.note = (root, props, trigger, watch) => {
  const { make } = impasto;
  root.setAttribute("role", "status");
  const render = () => {
    const { text = "", tone = "plain", share, chips = [] } = props.value ?? {};
    root.className = `note ${tone}`;
    root.replaceChildren(text, ...chips.map((chip) => make("span", { className: "chip" }, chip)));
    if (tone === "busy") root.append(make("progress", share == null ? {} : { value: share }));
  };
  watch("value", render);
  render();
};

impasto.gallery = (root, props, trigger, watch, fixed) => {
  const { make } = impasto;
  root.className = "photos";
  function card(item) {
    const fire = (event) => () => { props.value = { ...item }; trigger(event); };
    const label = fixed.actions ? `Photos like ${item.name}` : item.caption ?? item.name;
    const open = make("button", { className: "open", title: label, onclick: fire("select") }, impasto.thumbnail(item, label));
    const actions = fixed.actions ? [
      make("button", { onclick: fire("edit"), "aria-label": `Stylize ${item.name}` }, "Stylize"),
      make("button", { onclick: fire("apply"), title: "Learn this picture's style", "aria-label": `Train on ${item.name}` }, "Train"),
    ] : [];
    const caption = item.caption && make("figcaption", {}, make("span", { title: item.faint ? "Not a confident match" : "" }, item.caption), ...actions);
    return make("figure", { className: item.faint ? "faint" : "" }, open, caption);
  }
  const render = () => root.replaceChildren(...props.items.map(card));
  watch("items", render);
  render();
};

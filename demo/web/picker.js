// Native radio buttons under the thumbnails, so that arrow keys and screen readers work.
impasto.picker = (root, props, trigger, watch, fixed) => {
  const { make } = impasto;
  const group = `picker-${Math.random()}`;
  const choices = make("div", { className: "choices", role: "radiogroup", "aria-label": fixed.caption });
  root.className = "picker";
  root.append(make("h2", { className: "step" }, fixed.caption), choices);

  const mark = () => choices.querySelectorAll("input").forEach((input) => (input.checked = input.value === (props.value ?? "")));
  function render() {
    const options = [...(fixed.optional ? [{ name: "", title: "None" }] : []), ...props.options];
    choices.replaceChildren(...options.map((option) => {
      const onchange = () => { props.value = option.name; trigger("input"); };
      const input = make("input", { type: "radio", name: group, value: option.name, "data-token": option.token ?? "", onchange });
      const picture = option.token ? impasto.thumbnail(option) : make("i");
      return make("label", { title: option.title }, input, picture, make("span", {}, option.title));
    }));
    mark();
  }
  watch("options", render);
  watch("value", mark);
  render();
};

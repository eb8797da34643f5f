// What all components share. Text only ever enters the page as text nodes or attribute values.
window.impasto = {
  url(path) {
    return new URL(`impasto/${path}`, location.origin + location.pathname.replace(/\/?$/, "/")).href;
  },

  make(tag, properties = {}, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(properties)) {
      if (name.includes("-") || name === "role") node.setAttribute(name, value);
      else node[name] = value;
    }
    node.append(...children.filter(Boolean));
    return node;
  },

  thumbnail(file, alt = "") {
    return impasto.make("img", { src: impasto.url(`thumbnail/${file.token}`), alt, draggable: false });
  },

  save(blob, name) {
    const href = URL.createObjectURL(blob);
    impasto.make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  },

  busy(id) {
    document.querySelector(`#${id} .viewer`)?.classList.add("busy");
  },

  downloadChosen(id) {
    const token = document.querySelector(`#${id} input:checked`)?.dataset.token;
    if (token) impasto.make("a", { href: impasto.url(`file/${token}`), download: "" }).click();
  },

  confirmDeletion(name, ...rest) {
    return [confirm(`Delete the style \u201c${name}\u201d for good?`) ? name : "", ...rest];
  },
};

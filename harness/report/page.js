"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// A figure stays an image, in which no script runs. To hide arms, its bare axes are overlaid with the layer of each arm that is left.
function showLayers(figure, hidden) {
  const shown = figure.dataset.arms.split(" ").map((arm, layer) => hidden.has(arm) ? -1 : layer);
  const [base, ...old] = all("img", figure), address = base.getAttribute("src").split("#")[0];
  const whole = !shown.includes(-1), layers = whole ? [] : shown.filter(layer => layer >= 0);
  figure.hidden = !whole && layers.length === 0;
  base.src = whole ? address : address + "#bare";
  old.forEach(image => image.remove());
  base.after(...layers.map(layer => Object.assign(new Image(), {src: `${address}#arm-${layer}`, alt: ""})));
}

for (const chooser of all(".arms")) {
  const study = `[data-study="${chooser.closest("section").dataset.study}"]`, boxes = all("input", chooser);
  const update = () => {
    const hidden = new Set(boxes.filter(box => !box.checked).map(box => box.value));
    all(`${study} [data-arm]`).forEach(row => row.hidden = hidden.has(row.dataset.arm));
    all(`${study} [data-arms]`).forEach(figure => showLayers(figure, hidden));
    chooser.querySelector("output").value = hidden.size ? `(${hidden.size} hidden)` : "";
  };
  chooser.hidden = false;
  chooser.onchange = update;
  for (const button of all("button", chooser)) {
    button.onclick = () => {
      boxes.forEach(box => box.checked = button.value === "all");
      update();
    };
  }
}

// A cell sorts by its first number. ">125" comes after 125, "<0.001" before 0.001, and "never" after all. NaN stays last either way.
function value(text) {
  const [, side, number] = /^([<>]?)([-+]?[\d.]+(?:e[-+]?\d+)?)/.exec(text) ?? [];
  return text === "never" ? Number.MAX_VALUE : Number(number) * (1 + {"<": -1e-9, "": 0, ">": 1e-9}[side]);
}

const collator = new Intl.Collator("en", {numeric: true});
for (const head of all(".data th")) {
  const button = Object.assign(document.createElement("button"), {type: "button", title: "Sort by this column"});
  button.append(...head.childNodes);
  head.append(button);
  button.onclick = () => {
    const sign = head.ariaSort === "ascending" ? -1 : 1, body = head.closest("table").tBodies[0];
    const text = row => row.cells[head.cellIndex].textContent.trim();
    all("th", head.parentNode).forEach(other => other.ariaSort = null);
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    body.append(...[...body.rows].sort((a, b) => {
      if (!head.classList.contains("n")) return sign * collator.compare(text(a), text(b));
      const x = value(text(a)), y = value(text(b));
      return isNaN(x) - isNaN(y) || sign * (x - y) || 0;
    }));
  };
}

// On a narrow screen a figure fits the width, and a tap enlarges it.
all(".picture").forEach(picture => picture.onclick = () => picture.classList.toggle("enlarged"));
all("nav a").forEach(link => link.onclick = () => document.querySelector(link.hash).open = true);

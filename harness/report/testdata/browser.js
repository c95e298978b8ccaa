// Checks the report in the frame as a reader would see it, and writes the outcome into the <pre>.
onload = async () => {
  const frame = document.querySelector("iframe"), page = frame.contentDocument, faults = [];
  const check = (holds, fault) => holds || faults.push(fault);
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const loaded = image => image.complete || new Promise(done => image.onload = image.onerror = done);

  // pixels counts those of a colour in a figure, with all its layers.
  const pixels = async (figure, [r, g, b]) => {
    const canvas = new OffscreenCanvas(1000, 1000).getContext("2d");
    for (const image of all("img", figure)) {
      await loaded(image);
      canvas.drawImage(image, 0, 0, 1000, 1000);
    }
    const {data} = canvas.getImageData(0, 0, 1000, 600); // the panel, without the legend
    return data.filter((_, i) => i % 4 === 0 && data[i] === r && data[i + 1] === g && data[i + 2] === b).length;
  };

  try {
    check(page.title.startsWith("ctlbench report") && !page.querySelector("img[src=x]"), "a label became markup");
    check(all("img").every(image => image.naturalWidth > 0), "a figure did not load");
    const inView = all("#headlines img").filter(image => image.getBoundingClientRect().bottom <= frame.height);
    check(inView.length >= frame.dataset.headlines, `the first screen has ${inView.length} figures`);
    check(all("nav a").every(link => page.querySelector(link.hash)), "a link in the contents leads nowhere");
    all("details").forEach(details => details.open = true);
    check(page.documentElement.scrollWidth <= frame.width, "the page scrolls sideways");

    const ace = all("label").find(label => label.textContent.trim() === "ace"), study = ace.closest("section");
    const table = study.querySelector("[id^=table] table");
    const top = element => element.getBoundingClientRect().top;
    check(all("figure", study).every(figure => top(figure) < top(table)), "a table comes before a figure");

    const head = all("th", table).find(head => head.textContent === "median");
    const medians = () => all("tbody tr", table).filter(row => row.offsetHeight).map(row => row.cells[head.cellIndex].textContent.split(" ")[0]).join();
    for (const want of ["9,29,29,99,>125", ">125,99,29,29,9"]) {
      head.querySelector("button").click();
      check(medians() === want, `sorted as ${medians()}`);
    }

    const figure = all(`[data-study="${study.dataset.study}"] figure`).find(figure => figure.querySelector("img").alt.startsWith("First success"));
    const green = [0, 0x9e, 0x73], orange = [0xe6, 0x9f, 0];
    const drawn = async () => [await pixels(figure, green) > 200, await pixels(figure, orange) > 200].join();
    check(await drawn() === "true,true", "one of two equal curves cannot be seen");
    ace.click();
    check(medians() === ">125,99,29,9", `with ace hidden, the rows are ${medians()}`);
    check(await drawn() === "false,true", `with ace hidden, the curves of ace and dqn are ${await drawn()}`);
    study.querySelector("button[value=none]").click();
    check(medians() === "" && !figure.offsetHeight, "with no arm, something is left");
    study.querySelector("button[value=all]").click();
    check(await drawn() === "true,true", "the curves did not come back");
  } catch (error) {
    faults.push(error);
  }
  document.querySelector("pre").textContent = faults.join("; ") || "passed";
};

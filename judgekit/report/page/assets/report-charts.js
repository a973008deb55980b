// Saving a chart as a file

// No two charts share a file name, even where letter case does not count.
const fileNames = new Set();

function fileName(wanted) {
  const stem = wanted.replace(/[^\p{L}\p{M}\p{N}._]+/gu, "-").replace(/^[-.]+|[-.]+$/g, "").slice(0, 100);
  let name = stem;
  for (let number = 2; fileNames.has(name.toLowerCase()); number++) name = `${stem}-${number}`;
  fileNames.add(name.toLowerCase());
  return `${name}.svg`;
}

for (const button of document.querySelectorAll(".save")) {
  const download = fileName(button.dataset.name);
  button.onclick = () => {
    const svg = new XMLSerializer().serializeToString(button.closest("figure").querySelector("svg"));
    const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    Object.assign(element("a"), { href, download }).click();
  };
}

for (const panel of document.querySelectorAll(".classes")) {
  const body = panel.querySelector("tbody");
  const rows = [...body.rows];
  const search = panel.querySelector("input");

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [row.cells[0], ...row.querySelectorAll(".words")].map((cell) => cell.textContent);
      row.hidden = !words.every((word) => text.join(" ").toLowerCase().includes(word));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    panel.querySelector("output").value = `${shown} of ${rows.length}`;
  };
  search.addEventListener("input", filter);
  filter();

  for (const button of panel.querySelectorAll("th button")) {
    button.addEventListener("click", () => {
      const header = button.closest("th");
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of header.parentElement.cells) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      const compare = (...pair) => {
        const cells = pair.map((row) => row.cells[header.cellIndex]);
        const [a, b] = cells.map((cell) => cell.dataset.value);
        if (a === undefined) return sign * cells[0].textContent.localeCompare(cells[1].textContent);
        // Classes with no score come last in either direction.
        return a === "" || b === "" ? (a === "") - (b === "") : sign * (a - b);
      };
      body.append(...[...rows].sort(compare));
    });
  }
}

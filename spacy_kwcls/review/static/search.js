// A field that finds a code by its number or its name.

export function setCode(input, code, name) {
  input.value = input.dataset.code = code;
  input.closest(".code").querySelector("output").textContent = name;
  input.dispatchEvent(new Event("coded", {bubbles: true}));
}

export function searchable(input) {
  const list = input.closest(".code").querySelector("ul");
  let found = [], place = 0, latest = Promise.resolve();

  function show(codes) {
    found = codes;
    list.replaceChildren(...codes.map(({code, name}, i) => {
      const item = document.createElement("li");
      item.role = "option";
      item.ariaSelected = i === place;
      item.append(Object.assign(document.createElement("b"), {textContent: code}), ` ${name}`);
      item.onmousedown = event => { event.preventDefault(); choose(i); };
      return item;
    }));
    list.hidden = !codes.length;
    input.ariaExpanded = !list.hidden;
  }

  function choose(i) {
    if (found[i]) setCode(input, found[i].code, found[i].name);
    show([]);
  }

  input.oninput = () => {
    const query = input.value;
    latest = fetch(`/codes?${new URLSearchParams({kind: input.name, q: query.slice(0, 200)})}`)
      .then(response => response.json())
      .then(codes => { if (input.value === query) { place = 0; show(codes); } });
  };

  input.onkeydown = event => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      place = (place + (event.key === "ArrowDown" ? 1 : found.length - 1)) % Math.max(found.length, 1);
      show(found);
    } else if (event.key === "Escape") input.value = input.dataset.code;
  };

  // Leaving the field takes the code that is marked, even if the typist was quicker than the search.
  input.onblur = () => {
    input.settled = latest.catch(() => {}).then(() => input.value === input.dataset.code ? show([]) : choose(place));
  };
}

// A browser finds an option only by its start, which here is its code.
export function byName(select) {
  let typed = "";
  select.onfocus = () => { typed = ""; };
  select.onkeypress = event => {
    typed += event.key.toLowerCase();
    const options = [...select.options];
    const found = options.find(own => own.value.toLowerCase() === typed) ?? options.find(own => own.text.startsWith(typed, 2));
    if (!found) return void (typed = "");
    event.preventDefault();
    select.value = found.value;
    select.dispatchEvent(new Event("change", {bubbles: true}));
  };
}

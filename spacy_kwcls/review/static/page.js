// What every page does: keys, undo and the reviewer's name.

const problem = document.querySelector("#problem");
let busy = false;

export function complain(message) {
  problem.textContent = message;
  problem.hidden = !message;
}

export async function post(path, body = {}) {
  const options = {method: "POST", headers: {"content-type": "application/json"}, body: JSON.stringify(body)};
  const response = await fetch(path, options).catch(() => {
    throw new Error("Not saved: the service does not answer.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(response.status === 401 ? "Not saved: reload, and sign in again." : answer.detail);
  return answer;
}

// `work` gives the address to go to, if any. Until the next page is there, keys do nothing.
export async function act(work) {
  if (busy) return;
  busy = true;
  try {
    const address = await work();
    if (address) return location.assign(address);
  } catch (error) {
    complain(error.message);
  }
  busy = false;
}

document.querySelector("#undo").onclick = () => act(async () => `/reports/${(await post("/undo")).report}${location.search}`);

const reviewer = document.querySelector("#reviewer");
reviewer.onchange = () => {
  document.cookie = `kwcls_reviewer=${encodeURIComponent(reviewer.value)}; path=/; max-age=31536000; samesite=lax`;
};
// Two browsers with no name must not be one reviewer, or each could undo the other's work.
if (!reviewer.disabled && !/(^|; )kwcls_reviewer=[^;]/.test(document.cookie)) {
  reviewer.value += `-${Math.random().toString(36).slice(2, 6)}`;
  reviewer.onchange();
}

// A key presses or enters whatever has it as `data-key`, in the tumour in hand if there are several.
document.addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.type !== "search")) {
      event.preventDefault();
      event.target.blur();
      document.querySelector("#text")?.focus({preventScroll: true});
    }
    return;
  }
  if (event.key === "Enter" && event.target.matches("a, button, summary")) return;
  const key = `[data-key="${CSS.escape(event.key.length > 1 ? event.key : event.key.toLowerCase())}"]`;
  const target = document.querySelector(`.current ${key}`) ?? document.querySelector(key);
  if (!target) return;
  event.preventDefault();
  // A key that is held down must not confirm reports unseen.
  if (event.repeat) return;
  if (target.matches("input, select")) {
    target.focus();
    target.select?.();
  } else target.click();
});

// A page from the browser's history may be out of date.
addEventListener("pageshow", event => event.persisted && location.reload());

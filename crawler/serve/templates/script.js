const POLL_MS = 2000;
const PATIENCE_MS = 8000;

// After Back, a browser puts the later filters above the earlier hits.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of document.forms) form.reset();
});

// Changes only what differs, so that focus, typed text and open folds stay as the reader left them.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element) || shown.nodeName !== fresh.nodeName || shown.id !== fresh.id) {
    return shown.replaceWith(fresh);
  }
  for (const name of shown.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  const before = [...shown.childNodes], after = [...fresh.childNodes];
  after.forEach((node, place) => (before[place] ? update(before[place], node) : shown.append(node)));
  for (const node of before.slice(after.length)) node.remove();
}

function say(text, state) {
  Object.assign(document.getElementById("pulse"), { className: state, textContent: text });
}

async function refresh() {
  // The address may hold a password, which fetch refuses.
  const address = location.origin + location.pathname + location.search;
  const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!reply.ok) return say(`Not updating: the service answers ${reply.status}`, "lost");
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!getSelection().isCollapsed) return say("Paused while text is selected", "paused");
  update(document.querySelector("main"), fresh.querySelector("main"));
}

async function follow() {
  try {
    if (!document.hidden) await refresh();
  } catch {
    say("Not connected", "lost");
  }
  setTimeout(follow, POLL_MS);
}

if (document.getElementById("pulse")) setTimeout(follow, POLL_MS);

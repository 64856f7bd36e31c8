// Swaps in the server's newest overview, but not under a reader who is selecting text.
async function refresh() {
  const reply = await fetch(location.origin + "/");
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!getSelection().isCollapsed || document.querySelector("main :focus-visible")) return;
  for (const { id } of document.querySelectorAll("details[open]")) {
    fresh.getElementById(id)?.setAttribute("open", "");
  }
  document.querySelector("main").replaceWith(fresh.querySelector("main"));
}

async function follow() {
  try {
    if (!document.hidden) await refresh();
  } catch {
    Object.assign(document.getElementById("pulse"), { className: "lost", textContent: "Not connected" });
  }
  setTimeout(follow, 2000);
}

setTimeout(follow, 2000);

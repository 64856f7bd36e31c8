// Runs in each page before the page's own scripts. It tells whether the page is still at work, and reads it out.
(() => {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
    delete window[name];
  }
  window.open = () => null;

  const SHORT_TIMER_MS = 3000;
  const LONGEST_CHAIN = 3; // a timer that keeps setting itself is an animation, not content on its way
  const UNREAD = new Set(["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE"]);
  const { setTimeout, clearTimeout } = window;
  const timers = new Set();
  let chain = 0;

  window.setTimeout = (callback, delay, ...values) => {
    if (typeof callback !== "function") return setTimeout(callback, delay, ...values);
    const depth = chain + 1;
    const id = setTimeout(() => {
      timers.delete(id);
      chain = depth;
      try {
        callback.apply(window, values);
      } finally {
        chain = 0;
      }
    }, delay);
    if (depth <= LONGEST_CHAIN && !(delay > SHORT_TIMER_MS)) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clearTimeout(id);
  };

  // The children that a reader sees: a shadow root stands for its host's, and a slot for what fills it.
  const shownChildren = (node) => {
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
  };

  const textOf = (root) => {
    const pieces = [];
    for (const stack = root ? [root] : []; stack.length; ) {
      const node = stack.pop();
      if (node.nodeType === Node.TEXT_NODE) pieces.push(node.data);
      else if (!UNREAD.has(node.nodeName)) for (const child of shownChildren(node)) stack.push(child);
    }
    return pieces.reverse().join(" ").replace(/\s+/g, " ").trim();
  };

  const isPlaceholder = (text) => !text || (text.length < 60 && /loading|please wait|(\.\.\.|…)$/i.test(text));

  // Nothing is scrolled, so a space kept for a section that loads when it comes into view is told that it has.
  // Links and headings are not told: they are watched to prefetch other pages, or to change the address.
  const MOST_REVEALED = 200;
  const LEAST_SECTION_PX = 16;
  let revealed = 0;
  const awaitsContent = (element) =>
    element.matches("div, section, article, li") &&
    element.querySelector("a, img, iframe, video") === null &&
    element.offsetHeight >= LEAST_SECTION_PX &&
    isPlaceholder(textOf(element));

  window.IntersectionObserver = class extends window.IntersectionObserver {
    #callback;
    #watched = new Set();

    constructor(callback, options) {
      super(callback, options);
      this.#callback = callback;
    }

    observe(target) {
      if (this.#watched.has(target)) return;
      if (revealed >= MOST_REVEALED || !awaitsContent(target)) return super.observe(target);
      revealed += 1;
      this.#watched.add(target);
      const box = target.getBoundingClientRect();
      const entry = {
        target,
        isIntersecting: true,
        intersectionRatio: 1,
        boundingClientRect: box,
        intersectionRect: box,
        rootBounds: box,
        time: performance.now(),
      };
      window.setTimeout(() => this.#watched.has(target) && this.#callback([entry], this));
    }

    unobserve(target) {
      this.#watched.delete(target);
      super.unobserve(target);
    }

    disconnect() {
      this.#watched.clear();
      super.disconnect();
    }
  };

  const measure = () => {
    const text = textOf(document.body);
    const main = document.querySelector("main, [role=main], article");
    const isBlank = isPlaceholder(text) || (main !== null && isPlaceholder(textOf(main)));
    const isBusy = timers.size > 0 || document.querySelector("[aria-busy=true]") !== null;
    return [text.length, isBlank, isBusy, document.readyState === "complete"];
  };

  const flattened = () => {
    // A document with no window runs no constructor and loads nothing.
    const inert = document.implementation.createHTMLDocument("");
    const root = inert.importNode(document.documentElement, false);
    for (const stack = [[document.documentElement, root]]; stack.length; ) {
      const [node, copy] = stack.pop();
      for (const child of shownChildren(node)) {
        if (child.nodeName === "NOSCRIPT") continue;
        const twin = copy.appendChild(inert.importNode(child, false));
        if (child.nodeType === Node.ELEMENT_NODE) stack.push([child, twin]);
      }
    }
    return root;
  };

  // An HTML parser drops the line break that directly follows <pre>, so one that is content needs another.
  const html = () => {
    const root = flattened();
    for (const block of root.querySelectorAll("pre")) {
      if (block.firstChild?.data?.startsWith("\n")) block.prepend("\n");
    }
    return "<!DOCTYPE html>" + root.outerHTML;
  };

  Object.defineProperty(window, "__politeCrawler", {
    value: Object.freeze({
      measure: (afterMs) => new Promise((resolve) => setTimeout(() => resolve(measure()), afterMs)),
      read: (limit) => [location.href, html().slice(0, limit + 1).toWellFormed()],
    }),
  });
})();

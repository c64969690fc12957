"""The script that runs in each page before the page's own, and waits, clicks and scrolls there."""

NAME = "__webant"
AGENT = r"""
(() => {
  const {setTimeout: later, clearTimeout: cancel, requestAnimationFrame: draw, fetch: fetched} = window;
  const {Promise, Map, Set} = window, now = performance.now.bind(performance), send = XMLHttpRequest.prototype.send;
  const sleep = ms => new Promise(done => later(done, ms));
  const frame = () => new Promise(done => { draw(() => later(done)); later(done, 250); });
  const all = css => [...document.querySelectorAll(css)];
  const elements = document.getElementsByTagName("*");

  let changes = 0, changed = 0, grew = 0, size = 0;
  const stir = () => {
    changes++;
    changed = now();
    if (elements.length > size) grew = changed;
    size = elements.length;
  };
  new MutationObserver(stir).observe(document, {subtree: true, childList: true, characterData: true});
  window.fetch = function () { stir(); return fetched.apply(window, arguments); };
  XMLHttpRequest.prototype.send = function () { stir(); return send.apply(this, arguments); };
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) {
    delete window[name];
  }
  window.open = () => null;
  window.print = window.close = () => {};

  // A timer is waited for unless it is a clock: one that ran before the last action, or keeps adding nothing.
  const timers = new Map();
  let rounds = new Map(), clocks = new Set();
  window.setTimeout = function (run, delay, ...rest) {
    if (typeof run !== "function") {
      const code = String(run);
      run = Object.assign(() => (0, eval)(code), {toString: () => code});
    }
    const key = `${+delay} ${String(run).slice(0, 200)}`, size = elements.length, last = rounds.get(key);
    const id = later(() => {
      timers.delete(id);
      const round = rounds.get(key) || {size, idle: 0};
      rounds.set(key, {size: Math.max(size, round.size), idle: size > round.size ? 0 : round.idle + 1});
      run.apply(window, rest);
    }, delay);
    const isClock = clocks.has(key) || (last && last.idle >= 2 && size <= last.size);
    timers.set(id, {key, delay: +delay || 0, isClock});
    return id;
  };
  window.clearTimeout = window.clearInterval = id => { timers.delete(id); cancel(id); };
  const isDue = longest => [...timers.values()].some(one => !one.isClock && one.delay <= longest);
  const begin = () => {
    rounds = new Map();
    clocks = new Set([...timers.values()].map(one => one.key));
    timers.forEach(one => { one.isClock = true; });
  };

  const matches = ([query, marks]) => {
    const marked = marks.map(([name, text]) => {
      const found = all("*").filter(one => one.textContent.replace(/\s+/g, " ").includes(text));
      found.forEach(one => one.setAttribute(name, ""));
      return () => found.forEach(one => one.removeAttribute(name));
    });
    try { return all(query); } finally { marked.forEach(unmark => unmark()); }
  };
  const isOff = one => one && (one.matches(":disabled, [disabled], [aria-disabled=true]")
    || /(^|[\s_-])disabled?($|\s)/i.test(one.getAttribute("class") || ""));
  const isUsable = one => one.getClientRects().length && getComputedStyle(one).visibility === "visible"
    && !isOff(one) && !isOff(one.parentElement);
  const clicked = new Set();

  const scrollers = () => {
    const root = document.scrollingElement || document.documentElement;
    return [root, ...all("body, body *").filter(one => one !== root && one.clientHeight > 30
      && one.scrollHeight > one.clientHeight + 1 && /auto|scroll|overlay/.test(getComputedStyle(one).overflowY)
      && !one.matches("textarea, select"))];
  };
  const move = (box, by) => {
    const from = box.scrollTop;
    box.scrollTo({top: from + by, behavior: "instant"});
    return Math.abs(box.scrollTop - from) >= 1;
  };
  // A loader that watches for the end to come into view needs it to leave the view first.
  const jiggle = async boxes => {
    const lift = {transform: "translateY(-1000000px)"};
    const away = document.documentElement.animate([lift, lift], 10000);
    const moved = boxes.filter(box => move(box, -box.clientHeight));
    await frame(); await frame();
    away.cancel();
    moved.forEach(box => move(box, box.clientHeight));
    boxes.forEach((box, number) => (number ? box : document).dispatchEvent(new Event("scroll", {bubbles: !number})));
    await frame(); await frame();
  };

  Object.defineProperty(window, "NAME", {value: Object.freeze({
    // Text that never stops changing is an animation, and is given a second.
    async calm(least, longest, most) {
      const began = now();
      const isBusy = spent => spent < least || isDue(longest) || now() - (spent < 1000 ? changed : grew) < 30;
      await frame();
      while (now() - began < most && isBusy(now() - began)) await sleep(10);
      return document.readyState !== "loading";
    },
    has: css => matches(css).length > 0,
    // Gives null if there is nothing to click, else whether other matches have yet to have their turn.
    click(css) {
      const usable = matches(css).map((one, number) => [one, `${number} ${one.textContent.slice(0, 50)}`])
        .filter(([one]) => isUsable(one));
      if (!usable.length) return null;
      const fresh = usable.filter(([, key]) => !clicked.has(key)), [element, key] = fresh[0] || usable[0];
      clicked.add(key);
      begin();
      const target = element.matches("a, button") ? element : element.querySelector("a, button") || element;
      const link = target.closest("a[href]");
      if (link && !/^(https?|javascript):/.test(link.protocol)) return fresh.length > 1;
      if (link) link.removeAttribute("target");
      for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        const Kind = type.startsWith("mouse") ? MouseEvent : PointerEvent;
        target.dispatchEvent(new Kind(type, {bubbles: true, cancelable: true, composed: true, view: window}));
      }
      return fresh.length > 1;
    },
    // Less than a screen at a time, so that a list which only holds the rows in view shows them all.
    // Stops when the page stirs. Gives "midway", "end" if it has come to one, or "still" if it was there already.
    async scroll() {
      begin();
      const boxes = scrollers(), before = changes, began = now();
      let place = "still";
      for (const box of boxes) {
        while (move(box, 0.8 * Math.min(box.clientHeight, innerHeight))) {
          place = box.scrollHeight - box.scrollTop - box.clientHeight > 2 ? "midway" : "end";
          await frame();
          if (changes !== before || isDue(3000) || now() - began > 1000) return place;
        }
      }
      if (place === "still") await jiggle(boxes);
      return place;
    },
    state(largest) {
      const html = (document.doctype ? "<!DOCTYPE html>" : "") + document.documentElement.outerHTML;
      return [html.length > largest ? null : html.toWellFormed ? html.toWellFormed() : html, location.href];
    },
  })});
})();
""".replace("NAME", NAME)

// Keeps the end of a list in view as it grows, unless the reader has scrolled away or opened something in it.

const NEAR = 40;

export function follower(scroller) {
  let following;
  let reading; // something that they opened
  let part; // whose end to follow, in place of the whole list's
  let top = 0; // where we last saw or put it

  const bottom = () => scroller.scrollHeight - scroller.clientHeight;
  const below = (node) => node.getBoundingClientRect().bottom - scroller.getBoundingClientRect().bottom;
  const end = () => (part?.isConnected ? Math.max(0, scroller.scrollTop + below(part) + 8) : bottom());

  function set(...state) {
    [following, reading, part] = state;
    // The browser holds a reader's place by scrolling. While we follow, that would pass for their doing.
    scroller.style.overflowAnchor = following && !reading ? "none" : "auto";
  }

  function noticeScroll() {
    const now = scroller.scrollTop;
    if (now === top || !scroller.clientHeight) return;
    const atEnd = bottom() - now < (now > top ? NEAR : 2);
    set(atEnd, reading && !atEnd, null);
    top = now;
  }

  function follow() {
    if (following && !reading) scroller.scrollTop = end();
    top = scroller.scrollTop;
  }

  set(true, false, null);
  scroller.addEventListener("scroll", noticeScroll);
  scroller.addEventListener("click", (event) => {
    const details = event.target.closest("summary")?.parentNode;
    noticeScroll();
    if (details) set(following, !details.open, part); // it is about to open or close
  });
  const observer = new ResizeObserver(follow);
  for (const watched of [scroller, scroller.firstElementChild]) observer.observe(watched);

  return {
    redraw(draw) {
      noticeScroll(); // its event may be yet to come
      draw();
      follow();
    },
    // Scrolls just enough to show a node. That doesn't count as the reader's own scrolling.
    reveal(node) {
      node.scrollIntoView({ block: "nearest" });
      top = scroller.scrollTop;
    },
    resume(only = null) {
      set(true, false, only);
      follow();
    },
  };
}

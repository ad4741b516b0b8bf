// Keeps the end of a list in view as it grows, unless the reader has scrolled away or opened something in it.

const NEAR_END_PIXELS = 40;

export function follower(scroller) {
  let following;
  let reading; // whether the reader has opened something, such as an answer's steps
  let part; // an element whose end to follow, in place of the whole list's end
  let top = 0; // the scroll position that we last saw or set

  const bottom = () => scroller.scrollHeight - scroller.clientHeight;
  const below = (node) => node.getBoundingClientRect().bottom - scroller.getBoundingClientRect().bottom;
  // A thread's last message is shown with the rest of the thread's box, which holds "Reply in thread".
  const withFooter = (node) => (node.matches(".message:last-child") ? node.closest(".thread") : node);
  const end = () => (part?.isConnected ? Math.max(0, scroller.scrollTop + below(withFooter(part)) + 8) : bottom());

  function set(...state) {
    [following, reading, part] = state;
    // The browser's scroll anchoring would look like the reader's own scrolling, so it is off while we follow.
    scroller.style.overflowAnchor = following && !reading ? "none" : "auto";
  }

  function noticeScroll() {
    const now = scroller.scrollTop;
    if (now === top || !scroller.clientHeight) return;
    const atEnd = bottom() - now < (now > top ? NEAR_END_PIXELS : 2);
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
      noticeScroll(); // the scroll event may not have fired yet
      draw();
      follow();
    },
    // Scrolls just enough to show a node. That doesn't count as the reader's own scrolling.
    reveal(node) {
      node.scrollIntoView({ block: "nearest" });
      top = scroller.scrollTop;
    },
    // Follows the end again: that of one element if it is given, and otherwise that of the list.
    resume(only = null) {
      set(true, false, only);
      follow();
    },
  };
}

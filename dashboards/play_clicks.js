// After a click on a move, the table takes no other for a moment. By the time of a double click's second half, the
// next position may already lie under the pointer, and the server could not tell that click from a considered one.
if (!window.sparringGuardsClicks) {
  window.sparringGuardsClicks = true;
  const DOUBLE_CLICK_MS = 500;
  const classes = document.documentElement.classList;
  let lastMove = -Infinity;

  document.addEventListener(
    "click",
    (event) => {
      const path = event.composedPath();
      const isWithin = (selector) => path.some((element) => element.matches?.(selector));
      if (!isWithin(".st-key-table")) return;
      if (DOUBLE_CLICK_MS > event.timeStamp - lastMove) {
        event.stopPropagation();
        event.preventDefault();
      } else if (isWithin(".st-key-moves .stButton, .st-key-moves .stFormSubmitButton, [data-action]")) {
        lastMove = event.timeStamp;
        classes.add("just-moved");
        setTimeout(() => classes.remove("just-moved"), DOUBLE_CLICK_MS);
      }
    },
    { capture: true },
  );
}

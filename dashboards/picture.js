// Shows a game's SVG in the layout that suits its width, and reports a click or a key on any part that has an action.
const LEAST_WIDE_PIXELS = 620;

function drawing(source, layout) {
  const svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  for (const group of svg.querySelectorAll("[data-layout]")) {
    if (group.dataset.layout === layout) {
      group.removeAttribute("display");
      svg.setAttribute("viewBox", group.dataset.viewBox);
      svg.classList.add(layout);
    } else {
      group.remove();
    }
  }
  return svg;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const frame = parentElement.querySelector(".frame");
  let shown = null;

  function show() {
    const layout = frame.clientWidth >= LEAST_WIDE_PIXELS ? "wide" : "narrow";
    if (layout === shown) return;
    shown = layout;
    const svg = drawing(data.svg, layout);
    for (const part of svg.querySelectorAll("[data-action]")) {
      if (!data.clickable) {
        part.removeAttribute("data-action");
        continue;
      }
      part.setAttribute("role", "button");
      part.tabIndex = 0;
      part.onclick = () => setTriggerValue("click", { action: part.dataset.action, position: data.position });
      part.onkeydown = (event) => event.key === "Enter" && part.onclick();
    }
    frame.replaceChildren(svg);
  }

  show();
  frame.observer?.disconnect(); // it would show the picture from before this redraw
  const observer = new ResizeObserver(show);
  frame.observer = observer;
  observer.observe(frame);
  return () => observer.disconnect();
}

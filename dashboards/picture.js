// Shows a game's SVG, and reports a click or a key on any part that has an action.
export default function ({ data, parentElement, setTriggerValue }) {
  parentElement.querySelector("svg")?.remove();
  const svg = new DOMParser().parseFromString(data.svg, "image/svg+xml").documentElement;
  for (const part of svg.querySelectorAll("[data-action]")) {
    if (!data.clickable) {
      part.removeAttribute("data-action");
      continue;
    }
    part.setAttribute("role", "button");
    part.tabIndex = 0;
    part.onclick = () => setTriggerValue("action", part.dataset.action);
    part.onkeydown = (event) => event.key === "Enter" && part.onclick();
  }
  parentElement.appendChild(svg);
}

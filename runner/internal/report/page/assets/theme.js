// Light and dark.

const THEMES = ["auto", "light", "dark"];

/** Styles follow the theme by themselves, but a canvas must be drawn again. */
function repaintCanvases() {
  for (const canvas of document.querySelectorAll("canvas")) canvas.dispatchEvent(new Event("themechange"));
}

/** Applies a theme, and returns the button that changes it. */
function themeButton(initial) {
  let theme = Math.max(0, THEMES.indexOf(initial));
  const apply = () => {
    document.documentElement.dataset.theme = THEMES[theme];
    button.textContent = `Theme: ${THEMES[theme]}`;
    repaintCanvases();
  };
  const next = () => {
    theme = (theme + 1) % THEMES.length;
    address.change({ theme: theme > 0 ? THEMES[theme] : "" });
    apply();
  };
  const button = h("button", { id: "theme", onclick: next });
  apply();
  return button;
}

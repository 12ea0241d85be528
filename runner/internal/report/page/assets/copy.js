// Text to copy: commands and events.

/** How long a button says what it did, in milliseconds. */
const COPIED_FOR = 1500;

/** Copies the text of an element. Where the browser refuses, it leaves the text selected. */
function copyButton(source, what) {
  let timer = 0;
  const copy = async () => {
    const copied = await navigator.clipboard?.writeText(source.textContent).then(() => true, () => false);
    if (!copied) getSelection().selectAllChildren(source);
    button.textContent = copied ? "Copied" : "Selected";
    clearTimeout(timer);
    timer = setTimeout(() => (button.textContent = "Copy"), COPIED_FOR);
  };
  const button = h("button", { class: "copy", title: `Copy ${what}`, "aria-live": "polite", onclick: copy }, "Copy");
  return button;
}

/** purpose is a word on what the command does. A front end may have no command, and then there is no line. */
function commandLine(purpose, command) {
  if (!command) return null;
  const code = h("code", { class: "grow" }, command);
  return h("div", { class: "command row" }, h("span", { class: "purpose" }, purpose), code, copyButton(code, "the command"));
}

// Building elements. Every string enters the page through make, as text.

/** Control characters and those that reorder text, which could make one message pass for another. */
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

function plain(text) {
  return String(text).replace(UNSEEN, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}

/** An attribute named onEVENT is a listener, and style is an object. False and null children are skipped. */
function make(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, plain(value));
  }
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child !== false && child != null) element.append(plain(child));
  }
  return element;
}

function h(tag, attributes, ...children) {
  return make(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return make(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function readData(id) {
  return JSON.parse(document.getElementById(id).textContent);
}

/** Returns the attributes that make part of a picture work as a button does. */
function pressable(label, action) {
  const onkeydown = (e) => {
    if (e.key !== "Enter" && e.key !== " ") return;
    e.preventDefault();
    action();
  };
  return { tabindex: 0, role: "button", "aria-label": label, onclick: action, onkeydown };
}

/** A box that scrolls sideways in a narrow window, and so needs the keyboard's focus. */
function scroller(classes, label, ...content) {
  return h("div", { class: `picture ${classes}`, tabindex: 0, role: "group", "aria-label": label }, content);
}

function badge(tone, text) {
  return h("span", { class: `badge tone-${tone}` }, text);
}

function meter(tone, share) {
  const width = share > 0 ? `max(2px, ${100 * share}%)` : "0";
  return h("div", { class: `meter tone-${tone}`, "aria-hidden": true }, h("span", { style: { width } }));
}

/** A heading that starts with # marks a column of numbers. */
function table(headings, rows) {
  const align = (column) => (headings[column].startsWith("#") ? { class: "number" } : {});
  return h("table", {},
    h("thead", {}, h("tr", {}, headings.map((text, i) => h("th", align(i), text.replace("#", ""))))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell, i) => h("td", align(i), cell))))));
}

"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

// Children are added as nodes or text, never parsed as HTML.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// The direction follows most of the letters: dir="auto" would follow a leading "A:".
function direction(text) {
  const letters = (text.match(/\p{L}/gu) || []).length;
  const rightToLeft = (text.match(/[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Thaana}]/gu) || []).length;
  return 2 * rightToLeft > letters ? "rtl" : "ltr";
}

function passage(text, children = [text]) {
  const node = element("p", "text", ...children);
  node.dir = direction(text);
  if (!text.trim()) node.replaceChildren(element("span", "muted", "(empty)"));
  return node;
}

const field = (name, ...children) =>
  element("div", "field", element("span", "name", name), element("div", "", ...children));

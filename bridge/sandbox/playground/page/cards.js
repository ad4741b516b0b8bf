// Draws cards and their widgets, and sends a click with its card's inputs.

import { act } from "./api.js";
import { element, link } from "./dom.js";
import { isSignIn, signIn } from "./sign-in.js";
import { inline, paragraph } from "./text.js";

// Draws a card. `message` is the name of the message that holds it, which a dialog's card doesn't have.
export function card({ header, sections = [], fixedFooter }, message) {
  const title = header && element("section", {}, element("b", {}, header.title), element("small", {}, header.subtitle));
  // A form keeps its radio buttons apart from those of other cards.
  const form = element("form", { className: "card" }, title, sections.map((each) => section(each, message)));
  const footer = [fixedFooter?.primaryButton, fixedFooter?.secondaryButton].filter(Boolean);
  if (footer.length) form.append(element("section", {}, WIDGETS.buttonList({ buttons: footer }, message)));
  form.onsubmit = (event) => event.preventDefault();
  form.onkeydown = sendOnEnter;
  return form;
}

// Enter in a text box presses the button under it, if that is the row's only or primary one. Shift-Enter adds a line.
function sendOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  const row = event.target.closest(".field")?.nextElementSibling;
  const send = row?.matches(".buttons") && row.querySelector(":scope > button:is(:only-child, .primary)");
  if (!send) return;
  event.preventDefault();
  if (event.target.value.trim() && !event.repeat) send.click();
}

// A collapsible section keeps its header and first widgets in view, and has its control below them.
function section({ header, collapsible, uncollapsibleWidgetsCount = 0, collapseControl, widgets: items }, message) {
  const shown = collapsible ? uncollapsibleWidgetsCount : items.length;
  const made = element("section", {}, header && element("b", {}, inline(header)), widgets(items.slice(0, shown), message));
  if (shown < items.length) {
    const [more, less] = [collapseControl?.expandButton?.text ?? "Show more", collapseControl?.collapseButton?.text ?? "Show less"];
    const control = element("summary", {}, more);
    const hidden = element("details", { className: "collapsed" }, control, widgets(items.slice(shown), message));
    hidden.ontoggle = () => (control.textContent = hidden.open ? less : more);
    made.append(hidden);
  }
  return made;
}

export function widgets(items = [], message) {
  return items.flatMap((widget) =>
    Object.entries(widget)
      .filter(([, value]) => typeof value === "object")
      .map(([kind, value]) => WIDGETS[kind]?.(value, message) ?? element("small", {}, `(${kind}: not drawn here)`)),
  );
}

const WIDGETS = {
  textParagraph: ({ text }) => paragraph(text),
  divider: () => element("hr"),
  decoratedText: ({ topLabel, text, bottomLabel, button: action }, message) =>
    element(
      "div",
      { className: "labelled" },
      topLabel && element("small", {}, inline(topLabel)),
      element("p", {}, inline(text)),
      bottomLabel && element("small", {}, inline(bottomLabel)),
      action && button(action, message),
    ),
  columns: ({ columnItems = [] }, message) =>
    element("div", { className: "buttons" }, columnItems.map((each) => element("div", {}, widgets(each.widgets, message)))),
  buttonList: ({ buttons = [] }, message) =>
    element("div", { className: "buttons" }, buttons.map((each) => button(each, message))),
  textInput: ({ name, label, hintText, value = "", type }) =>
    element(
      "label",
      { className: "field" },
      label && element("small", {}, label),
      element(type === "MULTIPLE_LINE" ? "textarea" : "input", { name, value, rows: 1 }),
      hintText && element("small", {}, hintText),
    ),
  selectionInput({ name, label, type, items = [] }) {
    const kind = ["RADIO_BUTTON", "DROPDOWN"].includes(type) ? "radio" : "checkbox";
    const choice = ({ text, value, selected }) =>
      element("label", {}, element("input", { type: kind, name, value, checked: Boolean(selected) }), text);
    return element("fieldset", {}, label && element("legend", {}, label), items.map(choice));
  },
};

function menu({ text, altText, onClick }, message) {
  const items = onClick.overflowMenu.items.map((each) => button(each, message));
  const opener = element("summary", { ariaLabel: altText ?? text }, text ?? "⋮");
  const made = element("details", { className: "menu" }, opener, element("div", {}, items));
  made.lastChild.addEventListener("click", () => (made.open = false));
  made.addEventListener("focusout", (event) => {
    if (!made.contains(event.relatedTarget) && !made.matches(":hover")) made.open = false;
  });
  made.onkeydown = (event) => {
    if (event.key !== "Escape") return;
    made.open = false;
    opener.focus();
  };
  return made;
}

function button(given, message) {
  const { text, type, disabled, onClick } = given;
  if (onClick.overflowMenu) return menu(given, message);
  const url = onClick.openLink?.url;
  if (url && !isSignIn(url)) return link(url, { className: "button" }, text);
  const made = element("button", { type: "button", disabled: Boolean(disabled) }, text);
  made.dataset.action = onClick.action?.parameters?.find(({ key }) => key === "action")?.value ?? ""; // for the guide
  made.classList.toggle("primary", type === "FILLED");
  made.onclick = () => (url ? signIn(url) : click(made, message));
  return made;
}

function click(pressed, message) {
  const label = pressed.textContent;
  const sameLabel = [...pressed.closest("article, form:is(dialog *)").querySelectorAll("button, .button")].filter(
    (each) => each.textContent === label,
  );
  const form = {};
  for (const input of pressed.form?.querySelectorAll("input, textarea") ?? []) {
    if (!["radio", "checkbox"].includes(input.type)) form[input.name] = input.value;
    else form[input.name] = [...(form[input.name] ?? []), ...(input.checked ? [input.value] : [])];
  }
  act(message ? "click" : "submit", { message, label, nth: sameLabel.indexOf(pressed), form });
}

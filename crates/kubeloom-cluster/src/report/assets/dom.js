// Small parts that every view is made of. Text only ever becomes a text node.

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {{element: HTMLElement, show?: (place: number) => void}} View
 * @typedef {(view: "Timeline" | "Objects", run: Run, place: number) => void} Go Opens a step or an object.
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, ...children);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {Child[]} children
 */
function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @param {string} className
 * @param {() => void} act
 * @param {Child[]} children
 */
function button(className, act, ...children) {
  return Object.assign(el("button", className, ...children), { type: "button", onclick: act });
}

/**
 * A button that puts `key` into `chosen`, or takes it out.
 * @template Key
 * @param {Set<Key>} chosen
 * @param {Key} key
 * @param {() => void} changed
 * @param {Child[]} children
 */
function toggle(chosen, key, changed, ...children) {
  const flip = () => {
    if (!chosen.delete(key)) chosen.add(key);
    element.ariaPressed = String(chosen.has(key));
    changed();
  };
  const element = button("toggle", flip, ...children);
  element.ariaPressed = String(chosen.has(key));
  return element;
}

/**
 * @param {string} label
 * @param {() => void} changed
 */
function searchBox(label, changed) {
  return Object.assign(el("input", "search"), {
    type: "search",
    placeholder: label,
    ariaLabel: label,
    oninput: changed,
  });
}

/** @param {number} number */
function count(number) {
  return el("span", "count", number.toLocaleString("en"));
}

/**
 * @param {number} number
 * @param {string} noun
 */
function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * A sentence, with what it has in backticks as code.
 * @param {string} sentence
 */
function prose(sentence) {
  const parts = sentence.split(/`([^`]+)`/);
  return parts.map((part, place) => (place % 2 ? el("code", "", part) : part));
}

/** @param {string} content */
function copyButton(content) {
  /** @param {string} outcome */
  const say = (outcome) => {
    fill(element, outcome);
    setTimeout(() => fill(element, "Copy"), 1500);
  };
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(content);
      say("Copied");
    } catch {
      say("Not allowed");
    }
  };
  const element = button("plain", copy, "Copy");
  return element;
}

/**
 * The time since a run began.
 * @param {number} milliseconds
 */
function elapsed(milliseconds) {
  const seconds = Math.floor(milliseconds / 1000);
  /** @param {number} number */
  const two = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  if (seconds < 60) return `${(milliseconds / 1000).toFixed(3)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds)}s`;
  return `${Math.floor(seconds / 3600)}h${two(seconds / 60)}m`;
}

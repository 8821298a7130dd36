// Comforts only: every page and form works without this file.
"use strict";

const language = document.documentElement.lang;
const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
const dates = (options) => new Intl.DateTimeFormat(locale, { hourCycle: "h23", ...options });
const forms = {
  full: dates({ dateStyle: "medium", timeStyle: "medium" }),
  zoned: dates({ dateStyle: "medium", timeStyle: "long" }),
  clock: dates({ timeStyle: "short" }),
  day: dates({ month: "short", day: "numeric" }),
};
const relative = new Intl.RelativeTimeFormat(locale, { style: "short", numeric: "auto" });

function inWords(milliseconds) {
  const seconds = milliseconds / 1000;
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= 2 * size) ?? ["second", 1];
  return relative.format(Math.trunc(seconds / size), unit);
}

// Distances are measured from the server's clock, as the viewer's may be off.
function showLocalTimes(main) {
  const now = new Date(main.dataset.now);
  for (const time of main.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const form = time.dataset.form ?? "full";
    time.title = forms.zoned.format(at);
    const distance = { ago: Math.min(at - now, 0), soon: Math.max(at - now, 0) }[form];
    time.textContent = distance === undefined ? forms[form].format(at) : inWords(distance);
  }
  for (const tip of main.querySelectorAll("title[data-at]")) {
    tip.textContent = `${forms.full.format(new Date(tip.dataset.at))} · ${tip.textContent}`;
  }
}

// Time fields arrive in UTC, are typed in the viewer's zone, and leave as instants.
function typeLocalTimes(form) {
  const fields = form.querySelectorAll("input[type=datetime-local]");
  for (const field of fields) {
    if (field.defaultValue) {
      const at = new Date(field.defaultValue + "Z");
      field.defaultValue = new Date(at - at.getTimezoneOffset() * 60000).toISOString().slice(0, 19);
    }
  }
  for (const zone of form.querySelectorAll("[data-zone]")) {
    zone.textContent = forms.full.resolvedOptions().timeZone;
  }
  form.addEventListener("formdata", ({ formData }) => {
    for (const field of fields) {
      if (field.value) formData.set(field.name, new Date(field.value).toISOString());
    }
    for (const [name, value] of [...formData]) {
      if (value === "") formData.delete(name);
    }
  });
}

function followTicks(form) {
  const all = form.querySelector("[data-tick-all]");
  const boxes = [...form.querySelectorAll("input[name=id]")];
  const update = (event) => {
    if (event?.target === all) boxes.forEach((box) => (box.checked = all.checked));
    const ticked = boxes.filter((box) => box.checked).length;
    all.checked = ticked === boxes.length;
    all.indeterminate = ticked > 0 && !all.checked;
    form.querySelector("output").value = ticked;
    form.querySelectorAll("button").forEach((button) => (button.disabled = ticked === 0));
  };
  all.hidden = false;
  form.addEventListener("change", update);
  addEventListener("pageshow", () => update());
}

// A browser cannot show the server's refusal of an upload that it is still sending.
function checkSize(input) {
  const limit = document.getElementById(input.getAttribute("aria-describedby")).textContent;
  input.addEventListener("change", () => input.setCustomValidity(input.files[0]?.size > input.dataset.maxBytes ? limit : ""));
}

// patch changes only what differs, so focus, selection and typed text stay where they are.
function patch(shown, fresh) {
  if (shown.nodeName !== fresh.nodeName) return shown.replaceWith(fresh);
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  // A control that now means something else is replaced, so that no key press lands on it by mistake.
  if (["id", "name", "value", "action"].some((name) => shown.getAttribute(name) !== fresh.getAttribute(name))) {
    return shown.replaceWith(fresh);
  }
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  const [before, after] = [[...shown.childNodes], [...fresh.childNodes]];
  after.forEach((child, i) => (before[i] ? patch(before[i], child) : shown.append(child)));
  before.slice(after.length).forEach((child) => child.remove());
}

async function keepFresh(main) {
  while (main.dataset.refresh) {
    await new Promise((resolve) => setTimeout(resolve, main.dataset.refresh * 1000));
    if (document.hidden) continue;
    const stale = document.getElementById("stale");
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
      if (response.redirected) return location.reload(); // The session has ended.
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.querySelector("main[data-now]");
      showLocalTimes(fresh);
      patch(main, fresh);
      document.title = page.title;
      stale.hidden = true;
    } catch {
      stale.hidden = false;
    }
  }
}

addEventListener("keydown", (event) => {
  const search = document.getElementById("find");
  if (search && event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

const main = document.querySelector("main");
showLocalTimes(main);
document.querySelectorAll("form.filter").forEach(typeLocalTimes);
document.querySelectorAll("form:has([data-tick-all])").forEach(followTicks);
document.querySelectorAll("[data-max-bytes]").forEach(checkSize);
const current = document.querySelector(".side [aria-current]");
if (current) current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 3;
keepFresh(main);

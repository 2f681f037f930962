// Keeps a page live by fetching its address again, and patching the parts marked data-live. It never builds markup.
"use strict";

const main = document.getElementById("main");
const connection = document.getElementById("connection");
const pause = document.getElementById("pause");
const RETRY_SECONDS = 2;
const PREVIEW_DELAY_MS = 250;
const RESEND_AFTER_MS = 5000;
const REACTION_MS = 1000;
let paused = false;
let timer;
let rowsMovedAt = -Infinity;

function ago(moment) {
  const seconds = (Date.now() - moment) / 1000;
  if (seconds < 10) return "just now";
  if (seconds < 60) return `${Math.floor(seconds)} s ago`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ago`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)} h ago`;
  return `${Math.floor(seconds / 86400)} d ago`;
}

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const hours = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    time.title = clock.format(moment);
    const text = "ago" in time.dataset ? ago(moment) : time.title;
    if (time.textContent !== text) time.textContent = text;
  }
  for (const bar of root.querySelectorAll("[data-hour]")) {
    bar.textContent = bar.textContent.replace(/\S+ UTC$/, hours.format(new Date(bar.dataset.hour)));
  }
}

// An address holds a time in UTC, so that it means the same to everyone. Its field holds it in the reader's zone.
function filterInLocalTime(field) {
  field.labels[0].querySelector(".zone").textContent = clock.resolvedOptions().timeZone;
  if (field.defaultValue) {
    const moment = new Date(`${field.defaultValue}Z`);
    field.defaultValue = new Date(moment - moment.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
  }
  field.form.addEventListener("formdata", ({ formData }) => {
    if (field.value) formData.set(field.name, `${new Date(field.value).toISOString().slice(0, 16)}Z`);
  });
}

// The server never sees the part of an address after #, so the login is told of it here.
function keepPlaceThroughLogin() {
  for (const field of main.querySelectorAll("[name=next]")) field.value += location.hash;
  const sso = document.getElementById("sso");
  if (sso) sso.href += encodeURIComponent(location.hash);
}

// A form's own id property gives way to a field named "id".
const idOf = (node) => node.getAttribute?.("id") ?? null;

// patch changes only what differs, so that focus, selections, typed text and open folds survive.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

function patchChildren(old, fresh) {
  const kindOf = (node) => `${node.nodeName}#${idOf(node)}`;
  const spare = Map.groupBy(old.childNodes, kindOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(kindOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  pairs.forEach(([kept, node], place) => {
    if (!kept) return old.insertBefore(node, old.childNodes[place] ?? null);
    patch(kept, node);
    if (kept.nodeType === Node.TEXT_NODE && old.childNodes[place] !== kept) old.insertBefore(kept, old.childNodes[place]);
    // Moving an element takes its focus away, so what stands before it moves instead.
    while (old.childNodes[place] !== kept) old.append(old.childNodes[place]);
  });
}

// XMLHttpRequest parses the page itself, so the content policy can forbid every way of turning text into markup.
function fetchPage(address, form) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(form ? "POST" : "GET", address);
    request.setRequestHeader("X-Requested-With", "brine");
    request.responseType = "document";
    request.timeout = 15000;
    request.onloadend = () => resolve(request.status < 500 && request.response?.getElementById("main") ? request.response : null);
    request.send(form);
  });
}

function show(page) {
  connection.hidden = Boolean(page);
  if (!page) {
    connection.textContent ||= `The connection to the server was lost at ${new Date().toLocaleTimeString()}. This page will catch up when it is back.`;
    return;
  }
  connection.textContent = "";
  const fresh = page.getElementById("main");
  // The session has ended, or a job has become a run.
  if (fresh.dataset.page !== main.dataset.page) {
    location.reload();
    return;
  }
  main.dataset.refresh = fresh.dataset.refresh;
  showLocalTimes(fresh);
  const placeOf = (form) => form.getBoundingClientRect().top;
  const places = [...main.querySelectorAll("tr form")].map((form) => [form, placeOf(form)]);
  for (const part of fresh.querySelectorAll("[data-live]")) patch(document.getElementById(idOf(part)), part);
  if (places.some(([form, place]) => placeOf(form) !== place)) rowsMovedAt = performance.now();
}

function refreshIn(seconds) {
  clearTimeout(timer);
  if (Number(main.dataset.refresh) > 0) timer = setTimeout(refresh, seconds * 1000);
}

async function refresh() {
  if (paused || document.hidden) return;
  const page = await fetchPage(location.href);
  if (paused) return;
  show(page);
  refreshIn(page ? main.dataset.refresh : RETRY_SECONDS);
}

function previewAsTyped(form) {
  let waiting;
  let latest;
  form.addEventListener("input", () => {
    document.getElementById("send")?.setAttribute("disabled", "");
    const typed = (latest = new URLSearchParams(new FormData(form)));
    clearTimeout(waiting);
    waiting = setTimeout(async function preview() {
      const page = await fetchPage(form.action, typed);
      if (typed !== latest) return;
      // An address reaches the browser's history and proxies' logs, and arguments may hold a password.
      const shareable = [...typed].filter(([name]) => name !== "arguments" && name !== "form_key");
      history.replaceState(null, "", `?${new URLSearchParams(shareable)}`);
      show(page);
      if (!page) waiting = setTimeout(preview, RETRY_SECONDS * 1000);
    }, PREVIEW_DELAY_MS);
  });
}

if (pause) {
  pause.hidden = false;
  pause.addEventListener("click", () => {
    paused = !paused;
    pause.setAttribute("aria-pressed", paused);
    pause.textContent = paused ? "Resume" : "Pause";
    refreshIn(0);
  });
}

// One click starts one job: a second is ignored while the first is on its way.
let sentAt = -Infinity;
document.addEventListener("submit", (event) => {
  let question = event.target.dataset.confirm;
  // A key that arrives as someone clicks must not be accepted in place of the one that they had checked.
  if (event.timeStamp - rowsMovedAt < REACTION_MS) question = `The list has just changed. ${event.submitter?.ariaLabel}?`;
  if ((event.submitter?.formMethod || event.target.method) !== "post") return;
  if (event.timeStamp - sentAt < RESEND_AFTER_MS || (question && !confirm(question))) event.preventDefault();
  else sentAt = event.timeStamp;
});

document.addEventListener("keydown", (event) => {
  const search = main.querySelector("[role=search] input:not([type]), [data-preview] input:not([type])");
  if (event.key === "/" && search && !event.target.closest("input, select")) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

document.addEventListener("visibilitychange", () => refreshIn(0));
document.querySelectorAll("form[data-preview]").forEach(previewAsTyped);
document.querySelectorAll("[role=search] [type=datetime-local]").forEach(filterInLocalTime);
if (main.dataset.page === "login") keepPlaceThroughLogin();
showLocalTimes(main);
setInterval(() => showLocalTimes(main), 5000);
refreshIn(main.dataset.refresh);

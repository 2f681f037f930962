// Follows every link from the overview, then presses every button, and leaves in `crawled` what was refused.
window.crawled = null;
(async () => {
  const get = (address, form) => new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(form ? "POST" : "GET", address);
    request.responseType = "document";
    request.onloadend = () => resolve(request);
    request.send(form);
  });
  const links = new Map([[location.href, "the start"]]);
  const buttons = new Map();
  const refused = [];
  for (const [address, from] of links) {
    const { status, response: page } = await get(address);
    const problem = page?.querySelector("#preview .banner.bad");
    if (status !== 200 || problem) refused.push(`${status} ${problem?.textContent ?? ""} ${address} from ${from}`);
    for (const link of page?.querySelectorAll("a[href]") ?? []) {
      const to = link.href.split("#")[0];
      if (!links.has(to)) links.set(to, address);
    }
    for (const button of page?.querySelectorAll("main form[method=post] button:enabled") ?? []) {
      const to = button.getAttribute("formaction") ?? button.form.getAttribute("action");
      const form = new URLSearchParams(new FormData(button.form, button));
      buttons.set(`${to} ${form}`, [to, form]);
    }
  }
  for (const [to, form] of buttons.values()) {
    if ((await get(to, form)).status === 403) refused.push(`403 for the button of ${to}`);
  }
  window.crawled = { Links: [...links.keys()], Buttons: [...buttons.keys()], Refused: refused };
})();

const basket = new Map();
const turns = { lists: 0, search: 0 };
let server, nextUser = 0;

const nameOf = (entry) => entry.title ?? entry.item;
const tag = (text) => element("span", { className: "tag" }, text);

function row(entry, detail, ...tags) {
  const position = entry.position && element("span", { className: "position" }, entry.position);
  const about = element("div", { title: `Item ${entry.item}` }, nameOf(entry), element("small", {}, detail));
  return element("li", {}, position, about, ...tags);
}

function fill(id, title, subtitle, rows, otherwise) {
  const heading = element("h2", {}, `${title} `, element("span", {}, subtitle));
  const content = rows.length ? element("ol", {}, ...rows) : element("p", { className: "empty" }, otherwise);
  byId(id).replaceChildren(heading, content);
}

function showHistory(user, entries) {
  const rows = entries.map((entry) => {
    const opinion = entry.rating != null ? `rated ${+entry.rating.toFixed(2)}` : !entry.liked && "not liked";
    return row(entry, entry.timestamp?.slice(0, 10), opinion && tag(opinion));
  });
  const otherwise = user ? "Nothing is known of this user." : "Pick a user, or fill a visitor's basket.";
  fill("history", "History", rows.length ? "latest first" : "", rows, otherwise);
}

function showList(alias, answer, other) {
  byId(alias).hidden = !answer;
  if (!answer) return;
  const theirs = new Set(other?.items?.map((slot) => slot.item));
  const rows = (answer.items ?? []).map((slot) =>
    row(slot, slot.reason, slot.source !== "model" && tag(slot.source), theirs.size > 0 && !theirs.has(slot.item) && tag("only here")));
  const { version, model } = server.versions[alias];
  const title = alias[0].toUpperCase() + alias.slice(1);
  fill(alias, title, `version ${version}, ${model}`, rows, answer.message ?? "No item may be offered.");
}

async function loadStatus() {
  server = await ask("v1/status");
  byId("name").textContent = server.name === "reco" ? "" : server.name;
  const test = server.test && `Versions ${server.test.join(" and ")} are in a live test, so users may get other lists than these.`;
  warn(server.problem, test, server.lost_lists && `${server.lost_lists} served lists could not be logged.`);
}

async function refresh() {
  const turn = ++turns.lists, user = byId("user").value.trim() || null;
  const request = { user, history: [...basket.keys()], placement: byId("placement").value, explain: true };
  const preview = (alias) => server.versions[alias] && ask("v1/preview", { ...request, alias }).catch((error) => error);
  try {
    await loadStatus();
    const [history, champion, challenger] = await Promise.all([
      user ? ask(`v1/history?k=12&user=${encodeURIComponent(user)}`) : { items: [] },
      preview("champion"),
      preview("challenger"),
    ]);
    if (turn !== turns.lists) return;
    showHistory(user, history.items);
    showList("champion", champion, challenger);
    showList("challenger", challenger, champion);
  } catch (error) {
    warn(error.message);
  }
}

function showBasket() {
  byId("basket").replaceChildren(...[...basket].map(([item, name]) => {
    const onclick = () => { basket.delete(item); showBasket(); };
    return element("button", { onclick, ariaLabel: `Remove ${name}` }, `${name} \u00d7`);
  }));
  refresh();
}

async function search() {
  const turn = ++turns.search, text = byId("search").value.trim();
  const { items } = text ? await ask(`v1/search?k=8&q=${encodeURIComponent(text.slice(0, 256))}`) : { items: [] };
  if (turn !== turns.search) return;
  const choices = items.map((entry) => {
    const onclick = () => {
      basket.set(entry.item, nameOf(entry));
      byId("search").value = "";
      search();
      showBasket();
    };
    return element("button", { onclick }, nameOf(entry), element("small", {}, `Item ${entry.item}`));
  });
  byId("found").replaceChildren(...(text && !items.length ? [element("small", {}, "No item fits.")] : choices));
}

function anotherUser() {
  byId("user").value = server.users[nextUser++ % server.users.length] ?? "";
  return refresh();
}

byId("user").oninput = byId("placement").onchange = refresh;
byId("another").onclick = anotherUser;
byId("search").oninput = search;
byId("search").onkeydown = (event) => event.key === "Enter" && byId("found").querySelector("button")?.click();

begin(async () => {
  await loadStatus();
  byId("placement").replaceChildren(...Object.keys(server.placements).map((name) => element("option", {}, name)));
  await anotherUser();
});

"use strict";
const byId = (id) => document.getElementById(id);

// Children are nodes or text, so nothing from the data is ever read as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

function warn(...messages) {
  byId("problem").textContent = messages.filter(Boolean).join("\n");
  byId("problem").hidden = !byId("problem").textContent;
}

function send(path, body) {
  const key = sessionStorage.getItem("key");
  const headers = { "Content-Type": "application/json" };
  // A header holds bytes, and the server compares those of UTF-8.
  if (key) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  return fetch(path, { method: body === undefined ? "GET" : "POST", headers, body });
}

async function ask(path, body) {
  const response = await send(path, body && JSON.stringify(body));
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

// Shows the page once `load` succeeds, and asks for the key if the server wants one.
function begin(load) {
  async function attempt() {
    try {
      await load();
      byId("unlock").hidden = true;
      document.querySelector("main").hidden = false;
    } catch (error) {
      byId("unlock").hidden = error.status !== 401;
      if (error.status === 401) return warn(sessionStorage.getItem("key") && "That key is wrong.");
      warn(error.message);
      setTimeout(attempt, 2000);
    }
  }
  byId("unlock").onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("key", byId("key").value.trim());
    attempt();
  };
  attempt();
}

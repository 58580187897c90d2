// Loads what lies under site/, and asks the server of `review`. Data come as scripts that call
// `Files.receive`, since a page that is opened from disk may not fetch.
"use strict";

const Files = (() => {
  const FORBIDDEN = 403;
  const received = new Map();
  let renewToken = null;

  // The query of the page's own address holds the token, which every request to `review` needs.
  function runOnce(name) {
    return new Promise((resolve, reject) => {
      const script = Dom.make("script", { src: `site/${name}${location.search}` });
      script.onload = () => {
        script.remove();
        resolve();
      };
      script.onerror = () => reject(new Error(`site/${name} could not be loaded`));
      document.head.append(script);
    });
  }

  async function runScript(name) {
    try {
      await runOnce(name);
    } catch (error) {
      if (!renewToken) throw error;
      await renewToken().catch(() => null);
      await runOnce(name);
    }
  }

  // Fetches with the page's token, and with a new one if the server has restarted.
  async function request(path, parameters = {}, options = {}) {
    function attempt() {
      const query = new URLSearchParams(location.search);
      for (const [name, value] of Object.entries(parameters)) query.set(name, value);
      return fetch(`${path}?${query}`, options);
    }
    const reply = await attempt();
    if (reply.status !== FORBIDDEN || !renewToken) return reply;
    await renewToken();
    return attempt();
  }

  function onRefusal(renew) {
    renewToken = renew;
  }

  function receive(name, content) {
    received.set(name, content);
  }

  async function load(name) {
    await runScript(name);
    const content = received.get(name);
    received.delete(name);
    if (content === undefined) throw new Error(`site/${name} is damaged`);
    return content;
  }

  async function askServer(path, parameters = {}) {
    const reply = await request(path, parameters);
    if (!reply.ok) throw new Error(`the server answered ${reply.status}`);
    return reply.json();
  }

  // Returns the promise that `cache` has for `key`, or starts it. One that fails is tried anew.
  function once(cache, key, start) {
    if (!cache.has(key)) {
      const promise = start();
      cache.set(key, promise);
      promise.catch(() => cache.delete(key));
    }
    return cache.get(key);
  }

  return { runScript, receive, load, request, onRefusal, askServer, once };
})();

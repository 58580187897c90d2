// Gets a new token for an open tab after the server has restarted.
//
// The page holds a secret that it never sends, since a stranger may have taken the port meanwhile.
// It signs the new server's challenge with it, which is of no use with any other start.
"use strict";

Files.onRefusal(async () => {
  const encoder = new TextEncoder();
  const secret = encoder.encode(Dom.byId("vetting").dataset.resumeSecret);
  const key = await crypto.subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const { challenge } = await (await fetch("/resume")).json();
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", key, encoder.encode(challenge)));
  const proof = Array.from(signature, (byte) => byte.toString(16).padStart(2, "0")).join("");
  const reply = await fetch("/resume", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ proof }),
  });
  if (!reply.ok) return;
  const { token } = await reply.json();
  history.replaceState(null, "", `?token=${token}${location.hash}`);
});

import pad from "./pad.js";

const status = document.querySelector("[role=status]");

async function send(_, { ink }) {
  status.textContent = "";
  try {
    const response = await fetch("sign", { method: "POST", body: ink, signal: AbortSignal.timeout(25000) });
    status.textContent = `${response.ok ? "✓" : "✕"} ${await response.text()}`;
    return response.ok;
  } catch {
    status.textContent = "✕ Not sent. The code has expired, or the network is down.";
    return false;
  }
}

pad({ parentElement: document.body, data: { id: "guest", action: "Send" }, setTriggerValue: send });
document.querySelector("canvas").addEventListener("pointerdown", () => (status.textContent = ""));

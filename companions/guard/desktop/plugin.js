// Hermes Desktop's pane, chip and toast, on the routes of ../dashboard/plugin_api.py.
import { host } from "@hermes/plugin-sdk";
import { createElement as h, useState, useSyncExternalStore } from "react";

const POLL_MS = 4000;
const ALARMING = ["refused", "changed", "repaired", "warned"];
const RECENT_SECONDS = 3600;
const BUTTON = { border: "1px solid", borderRadius: 4, padding: "1px 8px", marginRight: 6 };

export default {
  id: "offcuts-guard",
  name: "Guard",
  register(ctx) {
    let state = null;
    const listeners = new Set();
    const subscribe = (listener) => (listeners.add(listener), () => listeners.delete(listener));
    const useGuard = () => useSyncExternalStore(subscribe, () => state);

    async function load() {
      const next = await ctx.rest("/overview").catch(() => null);
      const seen = state && (state.events[0]?.id ?? 0);
      const news = state && next?.events.find((event) => event.id > seen && ALARMING.includes(event.kind));
      if (news) host.notify({ kind: "warning", message: news.text });
      state = next;
      listeners.forEach((listener) => listener());
    }

    async function act(path) {
      const answer = await ctx.rest(path, { method: "POST" }).catch((error) => ({ text: error.message }));
      host.notify({ kind: answer.ok ? "info" : "error", message: answer.text });
      await load();
      return answer;
    }

    function EventRow({ event }) {
      const [files, setFiles] = useState(null);
      const toggle = async () => setFiles(files ? null : (await ctx.rest(`/events/${event.id}/diff`)).files);
      const [canForce, setCanForce] = useState(false);
      const undo = async (force) => setCanForce((await act(`/events/${event.id}/undo?force=${force}`)).can_force);
      return h("li", { style: { marginTop: 12 } },
        h("p", null, `[${event.id}] ${event.text}`),
        event.can_undo && h("button", { style: BUTTON, onClick: toggle }, "Show the change"),
        event.can_undo && h("button", { style: BUTTON, onClick: () => undo(false), disabled: event.is_undone }, event.is_undone ? "Undone" : "Undo"),
        canForce && h("button", { style: BUTTON, onClick: () => undo(true) }, "Replace the later changes too"),
        files?.map(({ path, diff }) => h("pre", { key: path, style: { whiteSpace: "pre-wrap" } }, `${path}\n${diff}`)));
    }

    function Pane() {
      const guard = useGuard();
      if (!guard) return h("p", null, "The guard is not answering. Is it enabled in this profile?");
      const minutes = guard.allowed_minutes;
      return h("div", { style: { padding: 12, overflow: "auto", height: "100%" } },
        h("p", null, minutes ? `The guard is lifted for ${minutes} min.` : "The guard is on."),
        h("button", { style: BUTTON, onClick: () => act(minutes ? "/lock" : "/allow/10") },
          minutes ? "Put it back now" : "Lift it for 10 minutes"),
        guard.warnings.map((text) => h("p", { key: text }, text)),
        h("ol", null, guard.events.map((event) => h(EventRow, { key: event.id, event }))));
    }

    function Chip() {
      const guard = useGuard();
      const isRecent = (event) => Date.now() / 1000 - event.at < RECENT_SECONDS;
      const alarm = guard?.events.find((event) => ALARMING.includes(event.kind) && !event.is_undone && isRecent(event));
      const [word, color] = !guard ? ["off", "gray"] : guard.allowed_minutes ? ["lifted", "orange"] : alarm ? [alarm.kind, "tomato"] : ["on", "green"];
      return h("span", { title: alarm?.text, style: { padding: "0 6px" } }, h("span", { style: { color } }, "● "), `guard: ${word}`);
    }

    ctx.register({ id: "pane", area: "panes", title: "Guard", data: { placement: "right" }, render: () => h(Pane) });
    ctx.register({ id: "chip", area: "statusBar.right", render: () => h(Chip) });
    const timer = setInterval(load, POLL_MS);
    ctx.onDispose(() => clearInterval(timer));
    load();
  },
};

// The dashboard's tab. React escapes every text, so no file's name or content becomes markup.
(() => {
  const { React, fetchJSON } = window.__HERMES_PLUGIN_SDK__;
  const h = React.createElement;
  const POLL_MS = 4000;
  const ask = (path, method = "GET") => fetchJSON(`/api/plugins/offcuts-guard${path}`, { method });
  const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", { key: at }, part) : part));
  const LINE_KINDS = { "+": "added", "-": "removed", "@": "place" };

  function Diff({ id }) {
    const [found, setFound] = React.useState(null);
    React.useEffect(() => {
      ask(`/events/${id}/diff`).then(setFound, (error) => setFound({ files: [], problem: error.message }));
    }, [id]);
    if (!found) return h("p", null, "Loading…");
    const file = ({ path, diff }) =>
      h("figure", { key: path },
        h("figcaption", null, h("code", null, path)),
        h("pre", null, diff.split("\n").map((line, at) => h("div", { key: at, className: LINE_KINDS[line[0]] }, line))));
    return h("div", null,
      found.files.map(file),
      found.more > 0 && h("p", null, `And ${found.more} more files.`),
      !found.files.length && h("p", null, found.problem || "No file was changed."));
  }

  function EventRow({ event, act, isBusy }) {
    const [isOpen, setOpen] = React.useState(false);
    const [canForce, setCanForce] = React.useState(false);
    const undo = (force) => act(`/events/${event.id}/undo?force=${force}`).then((answer) => setCanForce(answer?.can_force));
    return h("li", { className: event.kind },
      h("small", null, `${event.id} · ${event.kind} · ${new Date(event.at * 1000).toLocaleString()}`),
      h("p", null, withCode(event.text)),
      event.can_undo && h("button", { onClick: () => setOpen(!isOpen), "aria-expanded": isOpen }, "Show the change"),
      event.can_undo && h("button", { onClick: () => undo(false), disabled: isBusy || event.is_undone }, event.is_undone ? "Undone" : "Undo"),
      canForce && h("button", { onClick: () => undo(true), disabled: isBusy }, "Replace the later changes too"),
      isOpen && h(Diff, { id: event.id }));
  }

  function Pane() {
    const [state, setState] = React.useState(null);
    const [said, setSaid] = React.useState("");
    const [isBusy, setBusy] = React.useState(false);
    const fail = (error) => setSaid(error.message);
    const load = () => ask("/overview").then(setState, fail);
    React.useEffect(() => {
      load();
      const timer = setInterval(load, POLL_MS);
      return () => clearInterval(timer);
    }, []);
    const act = (path) => {
      setBusy(true);
      const show = (answer) => (setSaid(answer.text), answer);
      return ask(path, "POST").then(show, fail).finally(load).finally(() => setBusy(false));
    };
    const notice = h("p", { role: "status" }, withCode(said));
    if (!state) return h("div", { className: "offcuts-guard" }, notice);
    const minutes = state.allowed_minutes;
    const verdicts = Object.entries(state.protections);
    const proved = verdicts.filter(([, verdict]) => verdict === "works").length;
    return h("div", { className: "offcuts-guard" },
      h("header", null,
        h("h2", null, minutes ? `The guard is lifted for ${minutes} min` : "The guard is on"),
        h("button", { disabled: isBusy, onClick: () => act(minutes ? "/lock" : "/allow/10") },
          minutes ? "Put it back now" : "Lift it for 10 minutes")),
      h("details", null,
        h("summary", null, `${proved} protections were proved on Hermes ${state.version}. The store holds ${(state.store_bytes / 1e6).toFixed(1)} MB.`),
        verdicts.map(([claim, verdict]) => h("p", { key: claim }, `${verdict === "works" ? "Proved" : "Not proved"}: ${claim}.`))),
      state.warnings.map((text) => h("p", { key: text, className: "warning" }, withCode(text))),
      notice,
      !state.events.length && h("p", null, "Nothing has happened yet."),
      h("ol", null, state.events.map((event) => h(EventRow, { key: event.id, event, act, isBusy }))));
  }

  window.__HERMES_PLUGINS__.register("offcuts-guard", Pane);
})();

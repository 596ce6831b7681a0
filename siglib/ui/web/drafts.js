const PAUSE = 500; // ms without a key, after which a text is sent
const drafts = (window.siglibDrafts ??= { texts: {}, edits: 0, sent: 0, entered: 0, at: 0, timer: null, click: null });

export default function ({ data, setStateValue }) {
  function send() {
    clearTimeout(drafts.timer);
    if (drafts.sent === drafts.edits) return;
    drafts.sent = drafts.edits;
    setStateValue("typed", { texts: { ...drafts.texts }, edits: drafts.edits, entered: drafts.entered });
  }

  // The key of the watched field that `element` lies in.
  const keyOf = (element) => element.closest?.("[class*='st-key-draft-']")?.className.match(/st-key-(draft-\S+)/)[1];

  function record({ target, timeStamp }) {
    if (!keyOf(target)) return;
    drafts.texts[keyOf(target)] = [++drafts.edits, target.value];
    clearTimeout(drafts.timer);
    // The first edit after a pause may be the only one, as a paste is.
    if (timeStamp - drafts.at > PAUSE) send();
    else drafts.timer = setTimeout(send, PAUSE);
    drafts.at = timeStamp;
  }

  function pressed({ key, target }) {
    if (key === "Enter" && target.tagName === "INPUT" && keyOf(target)) drafts.entered = ++drafts.edits;
    if (["Enter", "F5", "Control", "Meta", "Alt"].includes(key)) send(); // the others reload or close the tab, or go back
  }

  // A download is made outside the page's script, so it waits until what was typed has been saved.
  function hold(event) {
    const button = event.target.closest?.("[data-testid=stDownloadButton] button");
    if (!button || data.saved >= drafts.edits) return;
    event.stopPropagation();
    drafts.click = button;
    send();
  }

  drafts.listening?.abort();
  drafts.listening = new AbortController();
  const listeners = { input: record, keydown: pressed, focusout: send, beforeunload: send, click: hold };
  for (const [type, listener] of Object.entries(listeners)) {
    window.addEventListener(type, listener, { capture: true, signal: drafts.listening.signal });
  }
  if (data.saved >= drafts.edits) {
    drafts.click?.click();
    drafts.click = null;
  }
}

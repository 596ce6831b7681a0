// Positions are in units of 1/600 of the pad's width, so that turning a phone does not distort a drawing.
const WIDTH = 600;
const HEIGHT = 300;
const PATIENCE = 8000; // ms to wait for word that a drawing has arrived
// Kept outside the element, so that an unfinished drawing outlives a rerun or a visit to another page.
const drawings = (window.siglibDrawings ??= new Map());

const prevent = (event) => event.preventDefault();

// In whole milliseconds: browsers blur what is finer at random, so one movement would never give the same ink twice.
function inkFile({ pointer, strokes }) {
  const timed = strokes.map((stroke) => ({ ...stroke, t: stroke.t.map((t) => Math.round(t - strokes[0].t[0])) }));
  return JSON.stringify({ format: "siglib-ink", version: 1, pointer, strokes: timed });
}

export default function ({ parentElement, data, setTriggerValue }) {
  const canvas = parentElement.querySelector("canvas");
  const [undo, clear, done] = parentElement.querySelectorAll("button");
  const status = parentElement.querySelector(".pad .hint");
  if (!drawings.has(data.id)) drawings.set(data.id, { strokes: [], pointer: null, active: null, sent: null });
  const drawing = drawings.get(data.id);
  const context = canvas.getContext("2d");
  const sharpness = 2;
  Object.assign(canvas, { width: WIDTH * sharpness, height: HEIGHT * sharpness });
  context.scale(sharpness, sharpness);
  context.lineCap = "round";
  done.textContent = data.action;

  function paintPoint({ x, y, pressure }, i) {
    const from = Math.max(i - 1, 0);
    context.lineWidth = drawing.pointer === "pen" ? 1 + 3 * pressure[i] : 2.5;
    context.beginPath();
    context.moveTo(x[from], y[from]);
    context.lineTo(x[i] + 0.01, y[i]);
    context.stroke();
  }

  // Strokes on their way stay, faintly, so that the next signature can be begun over them.
  const onItsWay = () => (drawing.sent?.awaited ? drawing.sent.strokes : []);
  const inHand = () => drawing.strokes.filter((stroke) => !onItsWay().includes(stroke));

  function repaint() {
    context.clearRect(0, 0, WIDTH, HEIGHT);
    for (const [colour, strokes] of [["#d5d9e2", onItsWay()], ["#16224a", inHand()]]) {
      context.strokeStyle = colour;
      for (const stroke of strokes) stroke.x.forEach((_, i) => paintPoint(stroke, i));
    }
    const awaited = drawing.sent?.awaited;
    for (const button of [undo, clear, done]) button.disabled = awaited || drawing.strokes.length === 0;
    status.textContent = !drawing.sent ? "" : awaited ? "Sending…" : "It has not arrived. Try again.";
  }
  drawing.repaint = repaint; // a timer may outlive this element

  function record(event) {
    const box = canvas.getBoundingClientRect();
    const stroke = drawing.strokes.at(-1);
    stroke.x.push(((event.clientX - box.left) * WIDTH) / box.width);
    stroke.y.push(((event.clientY - box.top) * WIDTH) / box.width);
    stroke.t.push(event.timeStamp);
    stroke.pressure.push(event.pressure);
    stroke.tilt_x.push(event.tiltX);
    stroke.tilt_y.push(event.tiltY);
    paintPoint(stroke, stroke.x.length - 1);
  }

  canvas.onpointerdown = (event) => {
    // A palm rests on the screen before and while a pen writes: the pen replaces its marks, and it adds no more.
    if (event.pointerType === "pen" && drawing.pointer === "touch") Object.assign(drawing, { strokes: [], active: null });
    const palm = event.pointerType === "touch" && drawing.pointer === "pen" && drawing.strokes.length > 0;
    if (palm || drawing.active !== null || event.button !== 0) return;
    event.preventDefault();
    canvas.setPointerCapture(event.pointerId);
    if (inHand().length === 0) drawing.pointer = event.pointerType;
    drawing.active = event.pointerId;
    drawing.strokes.push({ x: [], y: [], t: [], pressure: [], tilt_x: [], tilt_y: [] });
    record(event);
    repaint();
  };
  canvas.onpointermove = (event) => {
    if (event.pointerId !== drawing.active) return;
    // A move event comes once a frame; the device's own points ride inside it.
    const points = event.getCoalescedEvents?.() ?? [];
    (points.length ? points : [event]).forEach(record);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (event.pointerId === drawing.active) drawing.active = null;
  };
  canvas.oncontextmenu = prevent;
  // Without this, an iPad's Scribble takes quick pen strokes for handwriting and swallows them.
  canvas.addEventListener("touchmove", prevent, { passive: false });

  function keep(strokes) {
    Object.assign(drawing, { strokes, active: null });
    if (strokes.length === 0) drawing.sent = null;
    repaint();
  }
  undo.onclick = () => keep(drawing.strokes.slice(0, -1));
  clear.onclick = () => keep([]);

  function conclude(sent, arrived) {
    sent.awaited = false;
    if (arrived) Object.assign(drawing, { strokes: drawing.strokes.filter((one) => !sent.strokes.includes(one)), sent: null });
    drawing.repaint();
  }
  done.onclick = async () => {
    const ink = inkFile(drawing);
    // Sent again, it has the same receipt, and so counts once.
    const receipt = ink === drawing.sent?.ink ? drawing.sent.receipt : crypto.randomUUID();
    const sent = (drawing.sent = { ink, receipt, strokes: [...drawing.strokes], awaited: true });
    drawing.active = null;
    repaint();
    // The guest's page answers whether it arrived. The dashboard draws the pad anew, with the receipt.
    const arrived = await setTriggerValue("signed", { ink, receipt });
    if (arrived === undefined) setTimeout(conclude, PATIENCE, sent, false);
    else conclude(sent, arrived);
  };
  if (drawing.sent && drawing.sent.receipt === data.receipt) conclude(drawing.sent, true);
  repaint();
}

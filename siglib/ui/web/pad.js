// Positions are in units of 1/600 of the pad's width, so that turning a phone does not distort a drawing.
const WIDTH = 600;
const HEIGHT = 300;
// Kept outside the element, so that an unfinished drawing outlives a rerun or a visit to another page.
const drawings = (window.siglibDrawings ??= new Map());

export default function ({ parentElement, data, setTriggerValue }) {
  const canvas = parentElement.querySelector("canvas");
  const [undo, clear, done] = parentElement.querySelectorAll("button");
  if (!drawings.has(data.id)) drawings.set(data.id, { strokes: [], pointer: null, active: null });
  const drawing = drawings.get(data.id);
  const context = canvas.getContext("2d");
  const sharpness = 2;
  Object.assign(canvas, { width: WIDTH * sharpness, height: HEIGHT * sharpness });
  context.scale(sharpness, sharpness);
  Object.assign(context, { lineCap: "round", strokeStyle: "#16224a" });
  done.textContent = data.action;

  function paintPoint({ x, y, pressure }, i) {
    const from = Math.max(i - 1, 0);
    context.lineWidth = drawing.pointer === "pen" ? 1 + 3 * pressure[i] : 2.5;
    context.beginPath();
    context.moveTo(x[from], y[from]);
    context.lineTo(x[i] + 0.01, y[i]);
    context.stroke();
  }

  function repaint() {
    context.clearRect(0, 0, WIDTH, HEIGHT);
    for (const stroke of drawing.strokes) stroke.x.forEach((_, i) => paintPoint(stroke, i));
    for (const button of [undo, clear, done]) button.disabled = drawing.strokes.length === 0;
  }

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
    if (drawing.strokes.length === 0) drawing.pointer = event.pointerType;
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
  canvas.oncontextmenu = (event) => event.preventDefault();

  function keep(strokes) {
    Object.assign(drawing, { strokes, active: null });
    repaint();
  }
  undo.onclick = () => keep(drawing.strokes.slice(0, -1));
  clear.onclick = () => keep([]);
  done.onclick = async () => {
    const { pointer, strokes } = drawing;
    done.disabled = true;
    // The guest's page answers false if the drawing did not arrive.
    const taken = await setTriggerValue("signed", JSON.stringify({ format: "siglib-ink", version: 1, pointer, strokes }));
    keep(taken === false ? drawing.strokes : []);
  };
  repaint();
}

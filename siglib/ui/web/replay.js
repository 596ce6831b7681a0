const WIDTH = 960;
const HEIGHT = 400;
const MARGIN = 30;

function paint(canvas, { x, y, t, stroke, weight }, now) {
  const context = canvas.getContext("2d");
  const [width, height] = [x, y].map((axis) => axis.reduce((a, b) => Math.max(a, b)));
  const zoom = Math.min((WIDTH - 2 * MARGIN) / width, (HEIGHT - 2 * MARGIN) / height);
  const place = (i) => [(x[i] - width / 2) * zoom + WIDTH / 2, (y[i] - height / 2) * zoom + HEIGHT / 2];
  context.clearRect(0, 0, WIDTH, HEIGHT);
  context.lineCap = "round";
  // What is still to come is drawn first and faintly, so that the pen is seen to follow it.
  for (const written of [false, true]) {
    context.strokeStyle = written ? "#16224a" : "#e3e6ee";
    const paths = new Map(); // one for each width, since a stroke for each point is slow
    for (let i = 0; i < x.length; i++) {
      if (t[i] <= now !== written) continue;
      const width = 2 + Math.round(8 * weight[i]) / 2;
      if (!paths.has(width)) paths.set(width, new Path2D());
      paths.get(width).moveTo(...place(stroke[i] === stroke[i - 1] ? i - 1 : i));
      paths.get(width).lineTo(...place(i));
    }
    for (const [lineWidth, path] of paths) Object.assign(context, { lineWidth }).stroke(path);
  }
  const tip = t.findLastIndex((time) => time <= now);
  if (now < t.at(-1) && stroke[tip] === stroke[tip + 1]) {
    context.fillStyle = "#d55e00";
    context.beginPath();
    context.arc(...place(tip), 10, 0, 2 * Math.PI);
    context.fill();
  }
}

export default function ({ parentElement, data: { inks, at_once } }) {
  const [pair, button, template] = [".pair", "button", "template"].map((part) => parentElement.querySelector(part));
  const fresh = pair.children.length === 0;
  pair.replaceChildren(...inks.map(() => template.content.cloneNode(true)));
  const longest = Math.max(...inks.map((ink) => ink.t.at(-1)));
  let frame;

  function show(now) {
    inks.forEach((ink, index) => {
      const [canvas, caption] = pair.children[index].children;
      paint(canvas, ink, now);
      canvas.ariaLabel = ink.label;
      caption.textContent = `${ink.label}: ${Math.min(now, ink.t.at(-1)).toFixed(1)} s`;
    });
  }

  function play() {
    cancelAnimationFrame(frame);
    const start = performance.now();
    (function step() {
      const now = (performance.now() - start) / 1000;
      show(now);
      if (now < longest) frame = requestAnimationFrame(step);
    })();
  }

  button.textContent = inks.length > 1 ? "▶ Replay both in real time" : "▶ Replay in real time";
  button.onclick = play;
  for (const canvas of pair.querySelectorAll("canvas")) Object.assign(canvas, { width: WIDTH, height: HEIGHT });
  if (at_once && fresh && !matchMedia("(prefers-reduced-motion)").matches) play();
  else show(longest);
  return () => cancelAnimationFrame(frame);
}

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
    for (let i = 0; i < x.length; i++) {
      if (t[i] <= now !== written) continue;
      context.lineWidth = 2 + 4 * weight[i];
      context.beginPath();
      context.moveTo(...place(stroke[i] === stroke[i - 1] ? i - 1 : i));
      context.lineTo(...place(i));
      context.stroke();
    }
  }
}

export default function ({ parentElement, data }) {
  const figures = [...parentElement.querySelectorAll("figure")];
  const longest = Math.max(...data.map((ink) => ink.t.at(-1)));
  let frame;

  function show(now) {
    data.forEach((ink, index) => {
      paint(figures[index].querySelector("canvas"), ink, now);
      const seconds = Math.min(now, ink.t.at(-1));
      figures[index].querySelector("figcaption").textContent = `${ink.label}: ${seconds.toFixed(1)} s`;
    });
  }

  parentElement.querySelector("button").onclick = () => {
    cancelAnimationFrame(frame);
    const start = performance.now();
    (function step() {
      const now = (performance.now() - start) / 1000;
      show(now);
      if (now < longest) frame = requestAnimationFrame(step);
    })();
  };
  for (const canvas of parentElement.querySelectorAll("canvas")) Object.assign(canvas, { width: WIDTH, height: HEIGHT });
  show(longest);
  return () => cancelAnimationFrame(frame);
}

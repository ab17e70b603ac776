// The timeline: the cores in use, and below them each step as a box. Times are in seconds.

const AXIS = 22, LOAD = 46, GAP = 8, MAX_LANE = 22, MAX_HEIGHT = 520, SHORTEST_VIEW = 0.001;

// `describe` gives the lines of a step's tip, and `pick` is called for a step that is clicked.
// Returns a function that fades the steps which fail a test.
function timeline({ steps, wall, load, cores, colourOf, describe, pick }) {
  const canvas = byId("timeline"), tip = byId("tip"), pen = canvas.getContext("2d");
  const lanes = [];
  for (const step of steps) if (step.lane !== null) (lanes[step.lane] ??= []).push(step);
  const laneHeight = Math.min(MAX_LANE, MAX_HEIGHT / Math.max(lanes.length, 1));
  const top = AXIS + LOAD + GAP, height = Math.ceil(top + lanes.length * laneHeight + GAP);
  const fullLoad = cores ?? load.reduce((a, b) => Math.max(a, b), 1);
  const whole = Math.max(wall, SHORTEST_VIEW);
  let from = 0, length = whole, width = 1, passes = () => true, isPending = false, drag = null;
  const xOf = (time) => ((time - from) / length) * width;
  const timeAt = (x) => from + (x / width) * length;
  canvas.style.height = `${height}px`;

  function drawAxis(colour) {
    const rough = (length * 110) / width, power = 10 ** Math.floor(Math.log10(rough));
    const usual = rough > 10 ? [15, 30, 60, 120, 300, 600, 1800, 3600] : [];
    const gap = [...usual, power, 2 * power, 5 * power, 10 * power].find((it) => it >= rough);
    const digits = Math.max(0, -Math.floor(Math.log10(gap)));
    for (let tick = Math.ceil(from / gap); tick * gap < from + length; tick++) {
      const time = tick * gap, x = Math.round(xOf(time));
      pen.fillStyle = colour("line");
      pen.fillRect(x, 0, 1, height);
      pen.fillStyle = colour("faint");
      pen.fillText(gap >= 60 ? `${time / 60} min` : `${time.toFixed(digits)} s`, x + 4, AXIS / 2);
    }
  }

  function drawLoad(colour) {
    const sampleAt = (x) => Math.min(load.length - 1, Math.floor((timeAt(x) / whole) * load.length));
    pen.fillStyle = colour("bar");
    pen.globalAlpha = 0.45;
    for (let x = 0; x < width; x++) {
      const samples = load.slice(sampleAt(x), sampleAt(x + 1) + 1);
      const level = (LOAD * samples.reduce((a, b) => a + b, 0)) / (samples.length || 1) / fullLoad;
      pen.fillRect(x, AXIS + LOAD - level, 1, level);
    }
    pen.globalAlpha = 1;
    pen.fillStyle = colour("line");
    pen.fillRect(0, AXIS, width, 1);
    const caption = cores ? `cores in use, of ${cores}` : `cores in use, up to ${fullLoad.toFixed(1)}`;
    pen.fillStyle = colour("panel");
    pen.fillRect(2, AXIS + 3, pen.measureText(caption).width + 8, 15);
    pen.fillStyle = colour("faint");
    pen.fillText(caption, 6, AXIS + 11);
  }

  function drawLane(lane, index, colour) {
    const y = top + index * laneHeight, tall = laneHeight > 4 ? laneHeight - 1 : laneHeight;
    if (lane[0].isRemote) {
      pen.fillStyle = colour("farm");
      pen.fillRect(0, y, width, laneHeight);
    }
    let drawnUpTo = -1;
    for (const step of lane) {
      if (step.start > from + length) break;
      const left = Math.max(xOf(step.start), -2), right = Math.min(xOf(step.start + step.wall), width + 2);
      // Of the many steps that may share a pixel, one is drawn.
      if (right < 0 || (right < drawnUpTo + 1 && !step.failed)) continue;
      drawnUpTo = right;
      const wide = Math.max(right - left - (right - left > 4 ? 1 : 0), 1);
      pen.globalAlpha = passes(step) ? 1 : 0.15;
      pen.fillStyle = colourOf(step);
      pen.fillRect(left, y, wide, tall);
      if (step.isCritical && wide > 4) {
        pen.strokeStyle = colour("ink");
        pen.strokeRect(left + 1, y + 1, Math.max(wide - 2, 0), Math.max(tall - 2, 0));
      }
      const letters = Math.floor((wide - 8) / 6.7);
      if (tall >= 13 && letters >= 5) {
        pen.fillStyle = "#10141a";
        const full = `${step.file.short} ${step.target}`.trimEnd(), name = full.length > letters ? step.file.short : full;
        pen.fillText(name.length > letters ? `${name.slice(0, letters - 1)}\u2026` : name, left + 4, y + tall / 2 + 1, wide - 8);
      }
    }
    pen.globalAlpha = 1;
  }

  function draw() {
    isPending = false;
    const style = getComputedStyle(canvas), colour = (name) => style.getPropertyValue(`--${name}`);
    width = Math.max(canvas.clientWidth, 1);
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "middle", lineWidth: 2 });
    drawAxis(colour);
    drawLoad(colour);
    lanes.forEach((lane, index) => drawLane(lane, index, colour));
  }

  function redraw() {
    if (!isPending) requestAnimationFrame(draw);
    isPending = true;
  }

  function view(start, seconds) {
    length = seconds;
    from = Math.min(Math.max(start, 0), whole - length);
    redraw();
  }

  function zoom(factor, x = width / 2) {
    const seconds = Math.min(Math.max(length * factor, SHORTEST_VIEW), whole);
    view(timeAt(x) - (x / width) * seconds, seconds);
  }

  function stepAt({ offsetX, offsetY }) {
    const lane = lanes[Math.floor((offsetY - top) / laneHeight)] ?? [];
    const within = (slack) => lane.find((it) => xOf(it.start) - slack <= offsetX && offsetX <= xOf(it.start + it.wall) + slack);
    return within(0) ?? within(1);
  }

  function showTip(event) {
    const step = stepAt(event);
    tip.hidden = !step;
    if (!step) return;
    tip.replaceChildren(...describe(step).map((line) => element("div", "", line)));
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
  }

  canvas.onpointerdown = (event) => {
    drag = { x: event.clientX, from, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!drag) return showTip(event);
    tip.hidden = true;
    drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 3;
    view(drag.from - ((event.clientX - drag.x) / width) * length, length);
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.hasMoved) pick(stepAt(event));
    drag = null;
  };
  canvas.onpointercancel = () => { drag = null; };
  canvas.onpointerleave = () => { tip.hidden = true; };
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY > 0 ? 1.25 : 0.8, event.offsetX);
  }, { passive: false });
  byId("zoom-in").onclick = () => zoom(0.5);
  byId("zoom-out").onclick = () => zoom(2);
  byId("zoom-all").onclick = () => view(0, whole);
  new ResizeObserver(redraw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
  draw();
  return (test) => { passes = test; redraw(); };
}

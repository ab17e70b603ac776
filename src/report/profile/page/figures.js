// Figures as text, as on the terminal, and elements. Text from a trace is only ever a text node.

function duration(seconds) {
  const two = (number) => String(number).padStart(2, "0");
  const whole = Math.round(seconds), minutes = Math.round(seconds / 60);
  if (seconds < 0.9995) return `${Math.round(seconds * 1e3)} ms`;
  if (seconds < 99.95) return `${seconds.toFixed(1)} s`;
  if (seconds < 3599.5) return `${Math.floor(whole / 60)} min ${two(whole % 60)} s`;
  return `${Math.floor(minutes / 60)} h ${two(minutes % 60)} min`;
}

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${" KMGT"[power]}iB` : `${bytes} B`;
}

const count = (number) => number.toLocaleString("en");
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// A small square in front of a name, with these styles.
function swatch(style) {
  const square = element("span", "swatch");
  Object.assign(square.style, style);
  return square;
}

// Latency over time: one dot a request at its start, on a log scale.

function setUpPlot() {
  const canvas = byId('plot'), ctx = canvas.getContext('2d');
  const margin = {left: 54, right: 12, top: 10, bottom: 24};
  const pad = (timeOf(report.end) - timeOf(report.start)) * 0.015 + 1e3;
  const whole = [timeOf(report.start) - pad, timeOf(report.end) + pad];
  const low = Math.log(Math.max(rows.duration[rowCount - 1], 100) / 1.3), high = Math.log(Math.max(rows.duration[0], 100) * 1.3);
  let width = 0, height = 0, dots = [];

  const view = () => state.range ?? whole;
  const inner = () => width - margin.left - margin.right;
  const xOf = (t) => margin.left + ((t - view()[0]) / (view()[1] - view()[0])) * inner();
  const timeAt = (x) => view()[0] + clamp((x - margin.left) / inner(), 0, 1) * (view()[1] - view()[0]);
  const yOf = (us) => margin.top + (1 - (Math.log(Math.max(us, 100)) - low) / (high - low)) * (height - margin.top - margin.bottom);

  function drawLatencyAxis(color) {
    ctx.textAlign = 'right';
    const factors = high - low > 7 ? [1] : high - low > 1.6 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
    for (let decade = 100; Math.log(decade) < high; decade *= 10) {
      for (const us of factors.map((f) => f * decade).filter((v) => Math.log(v) >= low && Math.log(v) <= high)) {
        ctx.fillStyle = color('--line');
        ctx.fillRect(margin.left, Math.round(yOf(us)), inner(), 1);
        ctx.fillStyle = color('--soft');
        ctx.fillText(us < 1e6 ? `${us / 1e3}ms` : `${us / 1e6}s`, margin.left - 8, yOf(us) + 4);
      }
    }
  }

  function drawTimeAxis(color) {
    const [from, to] = view(), wanted = (to - from) / 1e3 / Math.max(2, inner() / 110), day = 864e5;
    const steps = [1, 5, 20, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5, 72e5, 216e5, 432e5];
    const step = steps.find((ms) => ms >= wanted) ?? Math.ceil(wanted / day) * day;
    const cut = step >= day ? [0, 10] : to - from > day * 500 ? [5, 16] : step >= 6e4 ? [11, 16] : step >= 1e3 ? [11, 19] : [11, 23];
    ctx.textAlign = 'center';
    ctx.fillStyle = color('--soft');
    for (let ms = Math.ceil((data.origin + from / 1e3) / step) * step; (ms - data.origin) * 1e3 <= to; ms += step) {
      const t = (ms - data.origin) * 1e3, label = stamp(t).slice(...cut);
      ctx.fillRect(Math.round(xOf(t)), height - margin.bottom, 1, 4);
      if (xOf(t) + ctx.measureText(label).width / 2 < width) ctx.fillText(label, xOf(t), height - 7);
    }
  }

  function drawIncidents(color) {
    for (const incident of report.incidents) {
      const [left, right] = [incident.start, incident.end].map((t) => xOf(timeOf(t)));
      if (right < margin.left || left > width - margin.right) continue;
      const x = Math.max(left, margin.left), w = Math.max(3, Math.min(right, width - margin.right) - x);
      ctx.fillStyle = color('--band');
      ctx.fillRect(x, margin.top, w, height - margin.top - margin.bottom);
      ctx.fillStyle = color('--c4');
      ctx.fillRect(x, margin.top - 2, w, 2);
    }
  }

  // Of the requests with one cause that fall on one spot, only one is drawn.
  function drawDots(color) {
    const radius = shown.length > 5000 ? 1.5 : shown.length > 500 ? 2.5 : 3.5;
    const colors = causeColors.map(color), taken = new Set();
    dots = [];
    for (const row of shown) {
      const x = xOf(rows.start[row]), y = yOf(rows.duration[row]), cause = rows.cause[row];
      const spot = ((x >> 1) * 512 + (y >> 1)) * 32 + cause;
      if (taken.has(spot)) continue;
      taken.add(spot);
      dots.push({x, y, row});
      ctx.fillStyle = colors[cause];
      if (radius < 2) {
        ctx.fillRect(x - 1, y - 1, 2, 2);
        continue;
      }
      ctx.beginPath();
      ctx.arc(x, y, radius, 0, 2 * Math.PI);
      ctx.fill();
    }
  }

  function draw() {
    ({clientWidth: width, clientHeight: height} = canvas);
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    ctx.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas), color = (name) => style.getPropertyValue(name);
    ctx.font = `11px ${style.fontFamily}`;
    drawIncidents(color);
    drawLatencyAxis(color);
    drawTimeAxis(color);
    ctx.globalAlpha = 0.8;
    drawDots(color);
  }

  function nearest({offsetX, offsetY}) {
    let best = null, distance = 9;
    for (const dot of dots) {
      const d = Math.abs(dot.x - offsetX) + Math.abs(dot.y - offsetY);
      if (d < distance) [best, distance] = [dot, d];
    }
    return best;
  }

  function zoomTo(from, to) {
    const length = clamp(to - from, 5e3, whole[1] - whole[0]), start = clamp(from, whole[0], whole[1] - length);
    update({range: length < whole[1] - whole[0] ? [start, start + length] : null});
  }

  const brush = byId('brush'), tip = byId('tip');
  let anchor = null;
  const endDrag = () => {
    anchor = null;
    brush.hidden = tip.hidden = true;
  };
  canvas.addEventListener('pointerdown', (e) => {
    if (e.button !== 0) return;
    anchor = e.offsetX;
    canvas.setPointerCapture(e.pointerId);
  });
  canvas.addEventListener('pointermove', (e) => {
    const dot = anchor === null && nearest(e);
    tip.hidden = !dot;
    if (dot) {
      tip.textContent = `${duration(rows.duration[dot.row])} ${nameOf(dot.row)} · ${causeLabel(rows.cause[dot.row])}`;
      Object.assign(tip.style, {left: `${clamp(dot.x + 8, 0, width - tip.offsetWidth)}px`, top: `${dot.y - 30}px`});
    } else if (anchor !== null) {
      const x = clamp(e.offsetX, 0, width);
      brush.hidden = false;
      Object.assign(brush.style, {left: `${Math.min(anchor, x)}px`, width: `${Math.abs(x - anchor)}px`});
    }
  });
  canvas.addEventListener('pointerup', (e) => {
    const from = anchor, dot = nearest(e);
    endDrag();
    if (from === null) return;
    if (Math.abs(e.offsetX - from) > 4) zoomTo(timeAt(Math.min(from, e.offsetX)), timeAt(Math.max(from, e.offsetX)));
    else if (dot) openDetail(dot.row);
  });
  canvas.addEventListener('pointercancel', endDrag);
  canvas.addEventListener('pointerleave', () => { tip.hidden = true; });
  canvas.addEventListener('keydown', (e) => {
    const [from, to] = view(), q = (to - from) / 4;
    const move = {'+': [q, -q], '=': [q, -q], '-': [-2 * q, 2 * q], ArrowLeft: [-q, -q], ArrowRight: [q, q]}[e.key];
    if (e.key === 'Escape') update({range: null});
    if (!move || e.ctrlKey || e.metaKey || e.altKey) return;
    e.preventDefault();
    zoomTo(from + move[0], to + move[1]);
  });
  new ResizeObserver(() => canvas.clientWidth !== width && draw()).observe(canvas);
  views.push(draw);
}

// Measures the live stream, and decides how large its frames are and how many may be under way.
impasto.Pace = class {
  static WIDTHS = [1920, 1280, 960, 800, 640, 560, 480, 416, 352, 288, 240, 192, 160, 128, 96];
  static WANTED_FPS = 26;

  constructor() {
    this.history = []; // one summary for each half second
    this.width = 640;
    this.frames = [];
    this.cameraFrames = 0;
    this.since = performance.now();
    this.travel = 0;
    this.tooWide = { width: Infinity, until: 0 };
    this.settled = 0; // summaries since the width changed
  }

  // Two frames are painted while the next is sent; a distant server needs the wire filled too.
  get inFlight() {
    return Math.min(12, 3 + Math.floor(this.travel / 33));
  }

  record(frame) {
    this.frames.push(frame);
  }

  summarize() {
    const median = (name) => this.frames.map((frame) => frame[name]).sort((a, b) => a - b)[this.frames.length >> 1];
    const seconds = (performance.now() - this.since) / 1000;
    if (this.frames.length < 2) return null;
    const summary = {
      fps: this.frames.length / seconds,
      cameraFps: this.cameraFrames / seconds,
      inference: median("inference"),
      work: median("work"),
      roundTrip: median("roundTrip"),
    };
    this.history = [...this.history.slice(-119), summary];
    Object.assign(this, { frames: [], cameraFrames: 0, since: performance.now(), settled: this.settled + 1 });
    return summary;
  }

  adapt(widest) {
    const { WIDTHS, WANTED_FPS } = impasto.Pace;
    if (this.settled < 3) return; // the first summary at a new size includes the change itself
    const [fps, cameraFps, work] = ["fps", "cameraFps", "work"].map((name) => (this.history.at(-1)[name] + this.history.at(-2)[name]) / 2);
    const wanted = Math.min(WANTED_FPS, 0.9 * cameraFps);
    const wider = WIDTHS.findLast((width) => width > this.width && width <= widest);
    let width = Math.min(this.width, widest);
    if (fps < wanted || (fps < WANTED_FPS && work > 1000 / WANTED_FPS)) {
      this.tooWide = { width, until: performance.now() + 30000 };
      const fitting = width * Math.sqrt(fps / WANTED_FPS);
      width = WIDTHS.find((each) => each < width && each <= fitting * 1.05) ?? WIDTHS.at(-1);
    } else if (wider && work * (wider / width) ** 2 < 27 && (wider < this.tooWide.width || performance.now() > this.tooWide.until)) {
      width = wider;
    }
    if (width !== this.width) Object.assign(this, { width, settled: 0 });
  }

  draw(canvas) {
    const context = canvas.getContext("2d");
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.lineWidth = 3;
    const slowest = Math.max(50, ...this.history.map((summary) => summary.roundTrip));
    for (const [name, top, colour] of [["fps", 35, "#3f9d6b"], ["roundTrip", slowest, "#5b8bd6"], ["inference", slowest, "#d9662b"]]) {
      context.beginPath();
      this.history.forEach((summary, n) => context.lineTo((n / 119) * canvas.width, 3 + (1 - Math.min(1, summary[name] / top)) * (canvas.height - 6)));
      context.strokeStyle = colour;
      context.stroke();
    }
  }
};

// The camera's side of Live. demo/live.py describes the messages.
impasto.liveSettings = { style: "starry-night" };
impasto.setLive = (settings) => {
  impasto.liveSettings = settings;
  window.dispatchEvent(new Event("impasto-settings"));
};

impasto.cameraAdvice = (error) => ({
  NotAllowedError: "The camera was refused. Allow it for this page (the icon beside the address) and in the system's privacy settings, then start again.",
  NotFoundError: "No camera was found. Plug one in, then start again.",
  OverconstrainedError: "That camera is gone. Choose another, then start again.",
  NotReadableError: "The camera is in use. Close the other program that has it, then start again.",
})[error.name] ?? (navigator.mediaDevices
  ? `The camera could not be started (${error.message}). Check that one is plugged in and allowed, then start again.`
  : "Browsers offer the camera only on https:// pages and on localhost. Open Impasto at such an address.");

impasto.live = (root) => {
  const find = (selector) => root.querySelector(selector);
  const control = (name) => find(`[name=${name}]`);
  const canvas = find(".painted"), problem = find(".note");
  const video = impasto.make("video", { muted: true, playsInline: true });
  const outgoing = new OffscreenCanvas(1, 1);
  const sameMachine = ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
  const stamp = () => new Date().toISOString().slice(0, 19).replace(/\D/g, "-");
  let run = null, recorder = null;

  async function start() {
    stop();
    const mine = (run = { pace: new impasto.Pace(), sent: new Map(), number: 0, drawn: 0, mostPixels: 0 });
    control("power").textContent = "Stop camera";
    const [width, height] = control("resolution").value === "1280" ? [1280, 720] : [640, 480];
    const deviceId = control("camera").value ? { exact: control("camera").value } : undefined;
    try {
      mine.stream = await navigator.mediaDevices.getUserMedia({ video: { width, height, deviceId, frameRate: 30 } });
      if (run !== mine) return mine.stream.getTracks().forEach((track) => track.stop());
      video.srcObject = mine.stream;
      await video.play();
    } catch (error) {
      return run === mine && stop(impasto.cameraAdvice(error));
    }
    if (run !== mine) return;
    mine.stream.getVideoTracks()[0].onended = () => stop("The camera was disconnected. Plug it in, then start again.");
    listCameras(mine.stream);
    connect(mine);
    const capture = (now, frame) => {
      if (run !== mine) return;
      video.requestVideoFrameCallback(capture);
      mine.pace.cameraFrames++;
      if (mine.mostPixels && mine.sent.size < mine.pace.inFlight) send(mine, frame.captureTime ?? now);
    };
    video.requestVideoFrameCallback(capture);
    mine.timer = setInterval(() => report(mine), 500);
  }

  function stop(message = "") {
    problem.textContent = message;
    if (recorder?.state === "recording") recorder.stop();
    clearInterval(run?.timer);
    run?.stream?.getTracks().forEach((track) => track.stop());
    run?.socket?.close();
    run = null;
    control("power").textContent = "Start camera";
    show(false);
  }

  function show(on) {
    canvas.hidden = control("snapshot").disabled = control("record").disabled = !on;
    find(".stage p").hidden = on;
  }

  async function listCameras(stream) {
    const cameras = (await navigator.mediaDevices.enumerateDevices()).filter((device) => device.kind === "videoinput");
    control("camera").replaceChildren(...cameras.map((camera, n) => new Option(camera.label || `Camera ${n + 1}`, camera.deviceId)));
    control("camera").value = stream.getVideoTracks()[0].getSettings().deviceId;
  }

  function connect(mine) {
    const socket = (mine.socket = new WebSocket(impasto.url("live").replace(/^http/, "ws")));
    socket.binaryType = "arraybuffer";
    socket.onopen = sendSettings;
    socket.onclose = () => run === mine && stop("The connection to Impasto was lost. Check that it is running, then start again.");
    socket.onmessage = ({ data }) => {
      if (run !== mine) return;
      if (typeof data !== "string") return receive(mine, data);
      const message = JSON.parse(data);
      if (message.error) return stop(message.error);
      mine.mostPixels = message.most_pixels;
      if (message.echo) mine.pace.travel = performance.now() - message.echo;
    };
  }

  function sendSettings() {
    if (run?.socket?.readyState !== WebSocket.OPEN) return;
    run.socket.send(JSON.stringify({ ...impasto.liveSettings, steady: control("steady").checked, mirror: control("mirror").checked }));
    run.socket.send(JSON.stringify({ echo: performance.now() }));
  }

  // Widths are those of a landscape frame; an upright phone camera gets the same number of pixels.
  const longEdge = () => Math.max(video.videoWidth, video.videoHeight);
  const widest = (mine) => longEdge() * Math.min(1, Math.sqrt(mine.mostPixels / (video.videoWidth * video.videoHeight)));

  async function send(mine, captured) {
    const scale = Math.min(widest(mine), Number(control("resolution").value) || mine.pace.width) / longEdge();
    const [width, height] = [video.videoWidth, video.videoHeight].map((edge) => Math.floor((edge * scale) / 8) * 8);
    const number = ++mine.number;
    mine.sent.set(number, captured);
    const message = (await unencoded(width, height)) ?? (await encoded(width, height));
    new DataView(message.buffer).setUint32(0, number);
    if (run === mine) mine.socket.send(message);
  }

  // On one machine, handing over the camera's own bytes takes a fraction of the time of making a JPEG.
  async function unencoded(width, height) {
    if (!sameMachine || !window.VideoFrame || width !== video.videoWidth || height !== video.videoHeight) return null;
    const frame = new VideoFrame(video);
    try {
      const { format, colorSpace, visibleRect, rotation, flip } = frame;
      const plain = !rotation && !flip && visibleRect.width === width && visibleRect.height === height;
      const usualColours = !colorSpace.fullRange && [null, "smpte170m", "bt470bg"].includes(colorSpace.matrix);
      if (!["I420", "NV12"].includes(format) || !plain || !usualColours) return null;
      const message = new Uint8Array(10 + frame.allocationSize());
      message.set(new TextEncoder().encode(format), 4);
      new DataView(message.buffer).setUint16(8, width);
      await frame.copyTo(message.subarray(10));
      return message;
    } finally {
      frame.close();
    }
  }

  async function encoded(width, height) {
    if (outgoing.width !== width || outgoing.height !== height) Object.assign(outgoing, { width, height });
    outgoing.getContext("2d", { alpha: false, willReadFrequently: true }).drawImage(video, 0, 0, width, height);
    const jpeg = await outgoing.convertToBlob({ type: "image/jpeg", quality: 0.85 });
    const message = new Uint8Array(4 + jpeg.size);
    message.set(new Uint8Array(await jpeg.arrayBuffer()), 4);
    return message;
  }

  async function receive(mine, data) {
    const header = new DataView(data), number = header.getUint32(0);
    const captured = mine.sent.get(number);
    mine.sent.delete(number);
    if (data.byteLength === 4) return;
    const [inference, work] = [header.getFloat32(4), header.getFloat32(8)];
    const picture = await createImageBitmap(new Blob([new Uint8Array(data, 12)], { type: "image/jpeg" }));
    const { width, height } = picture;
    if (run === mine && number > mine.drawn) {
      // A recording must keep its size, so while one runs the frames are scaled to fit it.
      if (!recorder && (canvas.width !== width || canvas.height !== height)) Object.assign(canvas, { width, height });
      canvas.getContext("2d", { alpha: false }).drawImage(picture, 0, 0, canvas.width, canvas.height);
      if (!mine.drawn) show(true);
      Object.assign(mine, { drawn: number, size: `${width} \u00d7 ${height}` });
      const frame = { number, width, height, inference, work, roundTrip: performance.now() - captured };
      mine.pace.record(frame);
      window.dispatchEvent(new CustomEvent("impasto-frame", { detail: frame }));
    }
    picture.close();
  }

  function report(mine) {
    if (!root.offsetParent) return stop(); // the camera must not stay on behind another tab
    const summary = mine.pace.summarize();
    if (!summary) return;
    for (const name of ["fps", "inference", "roundTrip"]) find(`.${name} b`).textContent = summary[name].toFixed(0);
    find(".size b").textContent = mine.size;
    mine.pace.draw(find(".history"));
    if (control("resolution").value === "auto") mine.pace.adapt(widest(mine));
    if (mine.pace.history.length % 10 === 4) sendSettings(); // measures the distance again
  }

  function record() {
    if (recorder) return recorder.stop();
    const mimeType = ["video/mp4;codecs=avc1", "video/mp4", "video/webm"].find((type) => MediaRecorder.isTypeSupported(type));
    const pieces = [];
    recorder = new MediaRecorder(canvas.captureStream(), { mimeType, videoBitsPerSecond: 8e6 });
    recorder.ondataavailable = ({ data }) => pieces.push(data);
    recorder.onstop = () => {
      impasto.save(new Blob(pieces, { type: mimeType }), `impasto-${stamp()}.${mimeType.includes("mp4") ? "mp4" : "webm"}`);
      recorder = null;
      control("record").textContent = "Record a clip";
    };
    recorder.start();
    control("record").textContent = "Stop and save the clip";
  }

  control("power").onclick = () => (run ? stop() : start());
  control("snapshot").onclick = () => canvas.toBlob((blob) => impasto.save(blob, `impasto-${stamp()}.png`));
  control("record").onclick = record;
  control("camera").onchange = control("resolution").onchange = () => run && start();
  control("steady").onchange = control("mirror").onchange = sendSettings;
  window.addEventListener("impasto-settings", sendSettings);
};

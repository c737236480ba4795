// What the two canvases share: the timeline, and the boxes over the video.

/** Clears a canvas and returns its context, which draws in CSS pixels and is sharp on any screen. */
export function clearedContext(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) {
    canvas.width = width;
    canvas.height = height;
  }
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  context.font = "500 12px Inter, system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/** Returns a function that asks for `draw` to be called, which then happens at most once a frame. */
export function oncePerFrame(draw) {
  let isRequested = false;
  return () => {
    if (isRequested) return;
    isRequested = true;
    requestAnimationFrame(() => {
      isRequested = false;
      draw();
    });
  };
}

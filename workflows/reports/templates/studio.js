// Served with viser's page, so that the server hears all that the user does, and in that order.
(() => {
  // Runs a callback as soon as the event is over. One that keeps asking again is made to wait.
  let depth = 0;
  const hasten = (name, applies) => {
    const wait = window[name];
    window[name] = (run, ...values) => {
      if (depth > 2 || !applies(...values)) return wait(run, ...values);
      const next = depth + 1;
      queueMicrotask(() => {
        depth = next;
        try { run(performance.now()); } finally { depth = 0; }
      });
      return 0;
    };
  };

  // viser sends a panel's messages 50 ms apart, and of those that wait it keeps only the last. So a
  // click would erase the end of a drag, and a drag would erase Pause.
  hasten("setTimeout", (delay) => delay === 50);

  // A slider reports in the next frame, which on a busy page comes after the next click.
  let isDragging = false;
  hasten("requestAnimationFrame", () => isDragging && /^(mouse|touch)/.test(window.event?.type));

  // The server never writes to a control until it hears that the control was let go.
  const letGo = () => document.querySelector("div:has(> #let-go) + div button")?.click();
  addEventListener("pointerdown", (event) => {
    isDragging = Boolean(event.target.closest?.(".mantine-Slider-root"));
  }, true);
  addEventListener("pointerup", () => {
    if (isDragging) letGo();
    isDragging = false;
  }, true);
  addEventListener("focusout", (event) => event.target.matches?.("input") && letGo());
  addEventListener("keyup", (event) => (event.key === "Enter" || event.target.role === "slider") && letGo());

  // The second click of a double click does nothing, except on a button that draws again.
  addEventListener("click", (event) => {
    const button = event.target.closest?.("button.mantine-Button-root");
    if (button && event.detail > 1 && !/^(Ano|O)ther /.test(button.textContent)) event.stopPropagation();
  }, true);
})();
